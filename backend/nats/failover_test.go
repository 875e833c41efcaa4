package nats_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
)

// serverConfigVariable turns the test binary into a server that can be killed.
const serverConfigVariable = "QDESK_TEST_SERVER_CONFIG"

func TestMain(m *testing.M) {
	if file := os.Getenv(serverConfigVariable); file != "" {
		options, err := server.ProcessConfigFile(file)
		if err != nil {
			panic(err)
		}
		server.New(options).Start()          //nolint:staticcheck // A failure ends the process either way.
		_, _ = io.Copy(io.Discard, os.Stdin) // ends with the test, however that ends
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type serverProcess struct {
	url string
	*os.Process
}

// startProcesses runs three servers on loopback, and returns them by name with all their URLs.
func startProcesses(t *testing.T) (servers map[string]serverProcess, urls string) {
	servers = map[string]serverProcess{}
	routes := []int{freePort(t), freePort(t), freePort(t)}
	for i, route := range routes {
		name, port, dir := fmt.Sprint("server", i), freePort(t), t.TempDir()
		config := fmt.Sprintf(`server_name: %s, server_tags: [%[1]s], listen: "127.0.0.1:%d", jetstream: {store_dir: %q}
			cluster: {name: test, listen: "127.0.0.1:%d", routes: ["nats://127.0.0.1:%d", "nats://127.0.0.1:%d"]}`,
			name, port, dir, route, routes[(i+1)%3], routes[(i+2)%3])
		file := filepath.Join(dir, "server.conf")
		backendtest.Must(t, os.WriteFile(file, []byte(config), 0o600))
		command := exec.CommandContext(context.WithoutCancel(t.Context()), must(os.Executable())) // the nodes stop first
		command.Env, command.Stderr = append(os.Environ(), serverConfigVariable+"="+file), os.Stderr
		must(command.StdinPipe())
		backendtest.Must(t, command.Start())
		t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
		servers[name] = serverProcess{fmt.Sprint("nats://127.0.0.1:", port), command.Process}
		urls += "," + servers[name].url
	}
	return servers, urls[1:]
}

// openCluster connects to any one of the servers, so the kill may take the connection too.
func openCluster(t *testing.T, url string, replicas int) (cluster nats.Cluster) {
	backendtest.Eventually(t, "a connection", func() bool {
		conn, err := (&nats.Settings{URL: url, Replicas: replicas}).Open(t.Context(), slog.New(slog.DiscardHandler))
		cluster, _ = conn.(nats.Cluster)
		return err == nil
	})
	t.Cleanup(func() { _ = cluster.Close() })
	return cluster
}

func startNode(t *testing.T, conn backend.Conn, name string, settings node.Settings) *host.Node {
	process := host.Host{Engine: conn, Contexts: func(context.Context, string) (backend.Conn, error) { return conn, nil }}
	hosted := must(process.Start(t.Context(), name, settings))
	t.Cleanup(func() { _ = hosted.Stop() })
	return hosted
}

// traffic sends numbered bodies through the node "out" without a pause, and keeps what was acknowledged.
type traffic struct {
	acknowledged map[string]string
	failures     []error
	count        atomic.Int64
	stop         atomic.Bool
}

func (tr *traffic) run(ctx context.Context, nodes *node.Client) {
	for next := 0; !tr.stop.Load() && ctx.Err() == nil; {
		batch := make([]backend.Message, 20)
		for i := range batch {
			batch[i].Body, next = []byte(fmt.Sprint("body ", next)), next+1
		}
		for i, sent := range nodes.Send(ctx, "out", "ORDERS.NEW", batch) {
			if sent.Err != nil {
				tr.failures = append(tr.failures, sent.Err)
				time.Sleep(50 * time.Millisecond)
				break
			}
			tr.acknowledged[string(batch[i].Body)] = sent.Sequence
			tr.count.Add(1)
		}
	}
}

func (tr *traffic) await(t *testing.T, more int64) {
	goal := tr.count.Load() + more
	backendtest.Eventually(t, "acknowledgements", func() bool { return tr.count.Load() >= goal })
}

func TestKillingTheLedgersLeaderLosesNothing(t *testing.T) {
	t.Parallel()
	servers, urls := startProcesses(t)
	console := openCluster(t, urls, 3)
	backendtest.Eventually(t, "the cluster to form", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := console.CreateQueue(ctx, "billing", nil)
		return err == nil
	})
	hosted := []*host.Node{
		startNode(t, openCluster(t, urls, defaultReplicas), "out", node.Settings{
			Kind: node.Output, Subject: "ORDERS.NEW", Delivery: node.Certified, CMName: "OUT", AddListeners: []string{"IN"},
		}),
		startNode(t, openCluster(t, urls, defaultReplicas), "in", node.Settings{
			Kind: node.Input, Subject: "ORDERS.>", Delivery: node.Certified, CMName: "IN", To: &node.Destination{Queue: "billing"},
		}),
	}
	nodes, sending := must(node.NewClient(console, nil)), &traffic{acknowledged: map[string]string{}}
	var sender sync.WaitGroup
	sender.Go(func() { sending.run(t.Context(), nodes) })
	var elected atomic.Value
	go func() {
		for entry := range console.Events(t.Context()) {
			if strings.HasPrefix(entry.Name, "STREAM.LEADER_ELECTED.QDESK_LEDGER_OUT") {
				elected.Store(entry.Fields.Get("leader").String())
			}
		}
	}()
	sending.await(t, 300)

	leader, killedAt := ledgerLeader(t, urls), time.Now()
	backendtest.Must(t, servers[leader].Kill())
	sending.await(t, 300)
	sending.stop.Store(true)
	sender.Wait()
	t.Logf("300 more were acknowledged %s after the kill; failed sends: %v", time.Since(killedAt), sending.failures)

	var row struct{ last, held uint64 }
	backendtest.Eventually(t, "the listener to confirm everything", func() bool {
		ledger, err := nodes.Review(t.Context(), "out", "")
		if err != nil || len(ledger.Rows) != 1 {
			return false
		}
		row.last, row.held = ledger.Rows[0].SeqnoLastSent, ledger.Rows[0].TotalMsgs
		return row.held == 0
	})
	t.Logf("all were confirmed %s after the kill", time.Since(killedAt))
	backendtest.Eventually(t, "the advisory of a new leader", func() bool {
		name, _ := elected.Load().(string)
		return name != leader && servers[name].Process != nil
	})
	checkDelivered(t, console, sending.acknowledged, row.last)
	for _, n := range hosted {
		select {
		case <-n.Done():
			t.Errorf("a node ended: %v", n.Wait())
		default:
		}
	}
}

// A stream answers no direct get while it changes leader, and none while they are switched off.
func TestBrowseWaitsForAStreamThatIsDeaf(t *testing.T) {
	t.Parallel()
	url := startLoopbackServer(t, &server.Options{}).ClientURL()
	u, nc := queueUser{t, openCluster(t, url, 1).Conn}, must(client.Connect(url))
	defer nc.Close()
	u.create("q", nil, "one")
	js := must(jetstream.New(nc))
	config := must(js.Stream(t.Context(), <-js.StreamNames(t.Context()).Name())).CachedInfo().Config
	config.AllowDirect = false
	must(js.UpdateStream(t.Context(), config))
	lookups := must(nc.SubscribeSync("$JS.API.STREAM.INFO.*"))
	u.must(nc.Flush())
	go func() {
		for range 2 { // the browse finds the stream, and then asks why it is silent
			_, _ = lookups.NextMsg(time.Minute)
		}
		config.AllowDirect = true
		_, _ = js.UpdateStream(t.Context(), config) // the browse fails if this does
	}()
	next, stop := iter.Pull2(u.conn.Browse(t.Context(), "q"))
	defer stop()
	if message, err, _ := next(); string(message.Body) != "one" {
		t.Fatalf("browsed %q, with the error %v", message.Body, err)
	}
}

func ledgerLeader(t *testing.T, urls string) string {
	nc := must(client.Connect(urls))
	defer nc.Close()
	js := must(jetstream.New(nc))
	cluster := must(js.Stream(t.Context(), must(js.StreamNameBySubject(t.Context(), "cm.OUT.>")))).CachedInfo().Cluster
	if len(cluster.Replicas) != 2 {
		t.Fatalf("the ledger has %d followers, want 2", len(cluster.Replicas))
	}
	return cluster.Leader
}

// checkDelivered wants the numbers 1 to last, in order and each with one body of its own. A delivery may be repeated.
func checkDelivered(t *testing.T, conn backend.Browser, acknowledged map[string]string, last uint64) {
	numbers := map[string]string{}
	for message, err := range conn.Browse(t.Context(), "billing") {
		must(0, err)
		var number string
		for _, attribute := range message.Attributes {
			if attribute.Name == node.SeqnoAttribute {
				number = string(attribute.Value)
			}
		}
		want, repeated := numbers[string(message.Body)]
		if !repeated {
			want = strconv.Itoa(len(numbers) + 1)
		}
		if number != want {
			t.Fatalf("%s has the number %q, want %s", message.Body, number, want)
		}
		numbers[string(message.Body)] = number
	}
	if uint64(len(numbers)) != last {
		t.Errorf("%d messages were delivered, and the last number is %d", len(numbers), last)
	}
	for body, number := range acknowledged {
		if numbers[body] != number {
			t.Fatalf("%s was acknowledged as %s and delivered as %q", body, number, numbers[body])
		}
	}
}
