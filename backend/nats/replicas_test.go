package nats_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/store"
)

var defaultReplicas = nats.Driver.NewSettings().(*nats.Settings).Replicas

// sharedJetStream lets all of JetStream's subjects cross a leaf link, if both ends have it.
var sharedJetStream = map[string]string{server.DEFAULT_GLOBAL_ACCOUNT: ""}

// startServers runs a cluster that has formed, or a single server, each with a port for leaf nodes.
func startServers(t *testing.T, count int) (servers []*server.Server, leafURL string) {
	ports, routes := make([]int, count), make([]string, count)
	for i := range ports {
		ports[i] = freePort(t)
		routes[i] = fmt.Sprintf("nats://127.0.0.1:%d", ports[i])
	}
	for i, port := range ports {
		options := &server.Options{ServerName: fmt.Sprint("server", i), LeafNode: server.LeafNodeOpts{Host: "127.0.0.1", Port: freePort(t)}}
		options.JsAccDefaultDomain = sharedJetStream
		if count > 1 {
			options.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port}
			options.Routes = server.RoutesFromStr(strings.Join(routes, ","))
		}
		leafURL = fmt.Sprint("nats://127.0.0.1:", options.LeafNode.Port)
		servers = append(servers, startLoopbackServer(t, options))
	}
	createEventually(t, openCluster(t, servers[0].ClientURL(), count), "formed")
	return servers, leafURL
}

func createEventually(t *testing.T, conn backend.QueueAdmin, name string) (queue backend.Queue) {
	backendtest.Eventually(t, "the queue "+name, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		var err error
		queue, err = conn.CreateQueue(ctx, name, nil)
		return err == nil
	})
	return queue
}

func jetStreamAt(t *testing.T, url string) jetstream.JetStream {
	nc := must(client.Connect(url))
	t.Cleanup(nc.Close)
	return must(jetstream.New(nc))
}

// makeEveryStream returns the replicas of each kind of stream that qdesk makes, by the stream's name.
func makeEveryStream(t *testing.T, url string) map[string]int {
	conn, ctx := openCluster(t, url, defaultReplicas), t.Context()
	createEventually(t, conn, "jobs")
	ledger := conn.Ledger("OUT")
	must(0, ledger.Create(ctx, store.LedgerConfig{}))
	must(0, ledger.Write(ctx, []store.LedgerRecord{{Key: "k", Value: []byte("v")}}))
	must(0, conn.EndNode(ctx, "n", store.NodeEnding{}))
	must(conn.CreateTopic(ctx, "T", nil))
	replicas := map[string]int{}
	for stream := range jetStreamAt(t, url).ListStreams(ctx).Info() {
		replicas[stream.Config.Name] = stream.Config.Replicas
	}
	return replicas
}

func wantReplicas(t *testing.T, streams map[string]int, want int) {
	t.Helper()
	if len(streams) < 6 {
		t.Errorf("only these streams were made: %v", streams)
	}
	for name, replicas := range streams {
		if replicas != want {
			t.Errorf("%s has %d replicas, want %d", name, replicas, want)
		}
	}
}

func TestStreamsGetAReplicaOnEachOfUpToThreeServers(t *testing.T) {
	t.Parallel()
	for count := 1; count <= 3; count++ {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			t.Parallel()
			servers, _ := startServers(t, count)
			wantReplicas(t, makeEveryStream(t, servers[0].ClientURL()), count)
		})
	}
}

func TestALeafNodeWithoutJetStreamGetsTheClustersReplicas(t *testing.T) {
	t.Parallel()
	_, hub := startServers(t, 3)
	leaf := must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true,
		LeafNode:           server.LeafNodeOpts{Remotes: []*server.RemoteLeafOpts{{URLs: []*url.URL{must(url.Parse(hub))}}}},
		JsAccDefaultDomain: sharedJetStream,
	}))
	leaf.Start()
	t.Cleanup(leaf.Shutdown)
	backendtest.Eventually(t, "the leaf's link", func() bool { return leaf.NumLeafNodes() == 1 })
	wantReplicas(t, makeEveryStream(t, leaf.ClientURL()), 3)
}

func TestAServerThatIsDownCostsNoReplica(t *testing.T) {
	t.Parallel()
	servers, _ := startServers(t, 3)
	servers[2].Shutdown()
	queue := createEventually(t, openCluster(t, servers[0].ClientURL(), defaultReplicas), "jobs")
	if got := queue.Details.Get("replicas").String(); got != "3" {
		t.Errorf("the queue has %s replicas", got)
	}
}

func TestStreamsOfOneReplicaKeepWorking(t *testing.T) {
	t.Parallel()
	servers, _ := startServers(t, 3)
	ctx := t.Context()
	for i, replicas := range []int{1, defaultReplicas} {
		conn := openCluster(t, servers[0].ClientURL(), replicas)
		must(conn.CreateQueue(ctx, "jobs", nil))
		must(conn.CreateTopic(ctx, "T", nil))
		must(0, conn.Ledger("OUT").Create(ctx, store.LedgerConfig{MaxBytes: int64(i+1) << 20}))
		must(0, must(conn.Send(ctx, "jobs", make([]backend.Message, 1)))[0].Err)
		queue := must(conn.SetQueue(ctx, "jobs", backend.Options{"max-depth": {"9"}}))
		if got := queue.Details.Get("replicas").String(); got != "1" || queue.Depth.N != int64(i+1) {
			t.Errorf("the queue has %s replicas and %d messages", got, queue.Depth.N)
		}
	}
}

// refusingCluster answers every request for a stream of several replicas with one refusal, and accepts the rest.
func refusingCluster(t *testing.T, code int, description string) nats.Cluster {
	s := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true}))
	s.Start()
	t.Cleanup(s.Shutdown)
	backendtest.Eventually(t, "the server", func() bool { return s.Addr() != nil })
	conn := openCluster(t, s.ClientURL(), defaultReplicas)
	nc := jetStreamAt(t, s.ClientURL()).Conn()
	must(nc.Subscribe("$JS.API.STREAM.>", func(request *client.Msg) {
		answer := fmt.Sprintf(`{"error": {"code": 400, "err_code": %d, "description": %q}}`, code, description)
		if strings.Contains(request.Subject, ".INFO.") {
			answer = `{"error": {"code": 404, "err_code": 10059}}`
		} else if strings.Contains(string(request.Data), `"num_replicas":1`) {
			answer = fmt.Sprintf(`{"config": %s}`, request.Data)
		}
		must(0, request.Respond([]byte(answer)))
	}))
	must(0, nc.Flush())
	return conn
}

func TestOnlyAClustersSizeOrTheAccountsTierLowersTheReplicas(t *testing.T) {
	t.Parallel()
	down := refusingCluster(t, 10005, "no suitable peers for placement, peer offline")
	err := down.Ledger("OUT").Create(t.Context(), store.LedgerConfig{})
	if err == nil || !strings.Contains(err.Error(), "peer offline") || !strings.Contains(backend.Describe(err).Hint, "replicas") {
		t.Errorf("with a server down: %v", err)
	}
	tiered := refusingCluster(t, 10120, "no JetStream default or applicable tiered limit present")
	if err := tiered.Ledger("OUT").Create(t.Context(), store.LedgerConfig{}); err != nil {
		t.Errorf("on an account with one tier: %v", err)
	}
}
