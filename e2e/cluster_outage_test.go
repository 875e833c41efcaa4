//go:build unix

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
)

// clusterServerVariable turns the test binary into a server of a cluster.
const clusterServerVariable = "QDESK_TEST_CLUSTER_SERVER"

func init() {
	file := os.Getenv(clusterServerVariable)
	if file == "" {
		return
	}
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		panic(err)
	}
	server.New(options).Start()          //nolint:staticcheck // A failure ends the process either way.
	_, _ = io.Copy(io.Discard, os.Stdin) // ends with the test, however that ends
	os.Exit(0)
}

// threeServers is a cluster of processes, and a home whose context "cluster" names it.
type threeServers struct {
	*testing.T
	home    string
	js      jetstream.JetStream
	running map[string]*exec.Cmd
	// depths has every queue, and holders the server of each that has one replica.
	depths  map[string]int
	holders map[string]string
}

var serverNames = []string{"a", "b", "c"}

func startThreeServers(t *testing.T) *threeServers {
	c := &threeServers{T: t, home: t.TempDir(), running: map[string]*exec.Cmd{}, depths: map[string]int{}, holders: map[string]string{}}
	t.Cleanup(func() { _ = engine.Stop(config.InHome(c.home).Engine()) })
	addresses := loopbackAddresses(t, 6)
	for i, name := range serverNames {
		// With equal room, the servers take new streams in turn.
		settings := fmt.Sprintf(`server_name: %s, listen: %q, jetstream: {store_dir: %q, max_file_store: 100MB}
			cluster: {name: test, listen: %q, routes: ["nats://%s", "nats://%s"]}`,
			name, addresses[i], filepath.Join(c.home, name), addresses[3+i], addresses[3+(i+1)%3], addresses[3+(i+2)%3])
		must(t, os.WriteFile(filepath.Join(c.home, name+".conf"), []byte(settings), 0o600))
		c.start(name)
	}
	urls := "nats://" + strings.Join(addresses[:3], ",nats://")
	settings := fmt.Sprintf("contexts:\n  cluster: {type: nats, url: %[1]q}\n  single: {type: nats, url: %[1]q, replicas: 1}\n", urls)
	must(t, os.WriteFile(filepath.Join(c.home, "config.yaml"), []byte(settings), 0o600))
	nc, err := nats.Connect(urls, nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	must(t, err)
	t.Cleanup(nc.Close)
	c.js, err = jetstream.New(nc)
	must(t, err)
	c.eventually("the cluster to form", func(ctx context.Context) bool {
		_, err := c.js.CreateStream(ctx, jetstream.StreamConfig{Name: "EVENTS", Replicas: 3})
		return err == nil
	})
	c.depths["stream:EVENTS"] = 0
	return c
}

func loopbackAddresses(t *testing.T, n int) (addresses []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

func (c *threeServers) eventually(what string, holds func(context.Context) bool) {
	backendtest.Eventually(c.T, what, func() bool {
		ctx, cancel := context.WithTimeout(c.Context(), time.Second)
		defer cancel()
		return holds(ctx)
	})
}

func (c *threeServers) start(name string) {
	program, err := os.Executable()
	must(c, err)
	command := exec.Command(program)
	command.Env, command.Stderr = append(os.Environ(), clusterServerVariable+"="+filepath.Join(c.home, name+".conf")), os.Stderr
	_, err = command.StdinPipe()
	must(c, err, command.Start())
	c.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	c.running[name] = command
}

func (c *threeServers) qdesk(args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	command := commandIn(c.home, "qdesk", args...)
	command.Stdout, command.Stderr = &out, &errs
	must(c, command.Start())
	hung := time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() })
	defer hung.Stop()
	_ = command.Wait()
	return command.ProcessState.ExitCode(), out.String(), errs.String()
}

// fill makes a queue, and returns the server that leads it.
func (c *threeServers) fill(context, queue string, depth int) string {
	if code, _, stderr := c.qdesk("queue", "create", queue, "-c", context); code != 0 {
		c.Fatal(stderr)
	}
	var ack *jetstream.PubAck
	for range depth {
		var err error
		ack, err = c.js.Publish(c.Context(), "qdesk.queue."+queue, []byte("body"))
		must(c, err)
	}
	stream, err := c.js.Stream(c.Context(), ack.Stream)
	must(c, err)
	c.depths[queue] = depth
	return stream.CachedInfo().Cluster.Leader
}

// awaitWhole returns once every replica of every stream is up to date, so that any server may go.
func (c *threeServers) awaitWhole() {
	c.eventually("every replica", func(ctx context.Context) bool {
		whole, lister := 0, c.js.ListStreams(ctx)
		for info := range lister.Info() {
			behind := func(peer *jetstream.PeerInfo) bool { return !peer.Current }
			if info.Cluster.Leader != "" && !slices.ContainsFunc(info.Cluster.Replicas, behind) {
				whole++
			}
		}
		return whole == len(c.depths)
	})
}

// checkList wants each queue once: unavailable if only the server that is down has it, and otherwise with its depth.
func (c *threeServers) checkList(down string) {
	code, stdout, stderr := c.qdesk("queue", "list", "-c", "cluster", "-o", "json")
	var rows []struct {
		Name     string
		Depth    *int
		InFlight *int `json:"in_flight"`
		Error    string
	}
	if err := json.Unmarshal([]byte(stdout), &rows); err != nil || len(rows) != len(c.depths) || (code == 7) != (down != "") {
		c.Fatalf("with %q down: exit code %d and %d of %d rows\n%s%s", down, code, len(rows), len(c.depths), stdout, stderr)
	}
	seen := map[string]bool{}
	for _, row := range rows {
		depth, known := c.depths[row.Name]
		right := row.Error == "" && row.Depth != nil && *row.Depth == depth
		if down != "" && c.holders[row.Name] == down {
			right = strings.Contains(row.Error, "unavailable") && row.Depth == nil && row.InFlight == nil
		}
		if !known || seen[row.Name] || !right {
			c.Errorf("with %q down, %s is listed wrongly (%s):\n%s", down, row.Name, row.Error, stdout)
		}
		seen[row.Name] = true
	}
}

// checkFinding wants the queues of the server that is down in the findings.
func (c *threeServers) checkFinding(down string) {
	code, stdout, stderr := c.qdesk("check", "-c", "cluster")
	for queue, holder := range c.holders {
		if holder == down && (code != 8 || !strings.Contains(stdout, queue)) {
			c.Errorf("with %s down, check exits %d, and should exit 8 naming %s:\n%s%s", down, code, queue, stdout, stderr)
		}
	}
}

func TestEachServerOfAClusterGoesDownInTurn(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"stopped": syscall.SIGTERM, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startThreeServers(t)
			for placed := map[string]bool{}; len(placed) < len(serverNames); {
				queue := fmt.Sprint("single-", len(c.holders))
				c.holders[queue] = c.fill("single", queue, 50+len(c.holders))
				placed[c.holders[queue]] = true
				if len(c.holders) > 20 {
					t.Fatalf("a server gets no queue: %v", c.holders)
				}
			}
			c.fill("cluster", "replicated", 7)
			c.awaitWhole()
			for _, down := range serverNames {
				must(t, c.running[down].Process.Signal(signal))
				_ = c.running[down].Wait()
				c.checkList(down)
				c.checkFinding(down)
				c.start(down)
				c.awaitWhole()
			}
			c.checkList("")
		})
	}
}
