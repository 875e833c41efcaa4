package nats_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/store"
)

// startLeaf returns a user of a leaf node without JetStream, and the hub's URL.
func startLeaf(t *testing.T, maxPayload int32) (u queueUser, hubURL string) {
	port := freePort(t)
	hub := startLoopbackServer(t, &server.Options{MaxPayload: maxPayload, JetStreamDomain: "hub", LeafNode: server.LeafNodeOpts{Host: "127.0.0.1", Port: port}})
	return joinAsLeaf(t, fmt.Sprint("nats://127.0.0.1:", port), "hub", maxPayload), hub.ClientURL()
}

// joinAsLeaf fails the test if the leaf's link was ever closed.
func joinAsLeaf(t *testing.T, hub, domain string, maxPayload int32) queueUser {
	leaf := must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, MaxPayload: maxPayload,
		LeafNode:           server.LeafNodeOpts{Remotes: []*server.RemoteLeafOpts{{URLs: []*url.URL{must(url.Parse(hub))}}}},
		JsAccDefaultDomain: map[string]string{"$G": domain},
	}))
	leaf.Start()
	t.Cleanup(leaf.Shutdown)
	backendtest.Eventually(t, "the link", func() bool { return leaf.ReadyForConnections(time.Second) && leaf.NumLeafNodes() == 1 })
	u := userOf(t, nats.Settings{URL: leaf.ClientURL()})
	backendtest.Eventually(t, "JetStream", func() bool { return second(u.conn.ListQueues(t.Context())) == nil })
	link := must(leaf.Leafz(nil)).Leafs[0].ID
	t.Cleanup(func() {
		if links := must(leaf.Leafz(nil)).Leafs; len(links) != 1 || links[0].ID != link {
			t.Error("the leaf's link was closed")
		}
	})
	return u
}

// sizes browses a queue. A message that is unreadable counts as -1.
func (u queueUser) sizes(queue string, want ...int) {
	u.Helper()
	var got []int
	for message, err := range u.conn.Browse(u.Context(), queue) {
		u.must(err)
		got = append(got, len(message.Body))
		if message.Unreadable != nil {
			got[len(got)-1] = -1
			if reason := message.Details.Get("unreadable").String(); !strings.Contains(reason, "max_payload") {
				u.Errorf("message %s is unreadable for the reason %q", message.ID, reason)
			}
		}
		if message.ID != fmt.Sprint(len(got)) {
			u.Errorf("message %d of %s has the id %s", len(got), queue, message.ID)
		}
	}
	if !slices.Equal(got, want) {
		u.Errorf("%s has the sizes %v, want %v", queue, got, want)
	}
}

func TestALookLeavesALeafsLinkUp(t *testing.T) {
	t.Parallel()
	const limit, large = 1 << 20, 850_000
	u, hub := startLeaf(t, limit)
	js := otherProgram(t, hub)
	u.create("q", nil)
	for _, config := range []jetstream.StreamConfig{
		{Name: "PLAIN"}, {Name: "DIRECT", AllowDirect: true}, {Name: "WORK", Retention: jetstream.WorkQueuePolicy},
	} {
		must(js.CreateStream(t.Context(), config))
	}
	for _, subject := range []string{"PLAIN", "DIRECT", "WORK", "qdesk.queue.q"} {
		for _, size := range []int{1, large, 0, limit - 10, 2} {
			must(js.Publish(t.Context(), subject, make([]byte, size)))
		}
	}
	u.sizes("stream:PLAIN", 1, -1, 0, -1, 2)
	u.sizes("stream:DIRECT", 1, large, 0, -1, 2)
	u.sizes("q", 1, large, 0, -1, 2)
	for _, err := range u.conn.Browse(t.Context(), "stream:WORK") {
		u.refused(err, backend.Unsupported, "leaf node")
	}
	if left := must(js.Stream(t.Context(), "PLAIN")).CachedInfo().State.Consumers; left != 0 {
		t.Errorf("%d consumers were left", left)
	}
	userOf(t, nats.Settings{URL: hub}).sizes("stream:WORK", 1, large, 0, limit-10, 2)

	ledger := u.conn.Ledger("OUT")
	u.must(ledger.Create(t.Context(), store.LedgerConfig{}))
	must(ledger.Append(t.Context(), 0, []store.LedgerMessage{{Subject: "A", Message: backend.Message{Body: make([]byte, large)}}}))
	if last := must(ledger.Last(t.Context(), "A")); len(last.Message.Body) != large || last.Subject != "A" {
		t.Errorf("the ledger's last message has %d bytes on %q", len(last.Message.Body), last.Subject)
	}
}

func TestLongListsLeaveALeafsLinkUp(t *testing.T) {
	t.Parallel()
	const many = 4000
	u, hub := startLeaf(t, 16<<10)
	js := otherProgram(t, hub)
	for i := range 8 {
		must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: fmt.Sprint("S", i), Description: strings.Repeat("x", 4000)}))
	}
	if queues := must(u.conn.ListQueues(t.Context())); len(queues) != 8 {
		t.Errorf("%d streams are listed, want 8", len(queues))
	}
	for i := range 100 {
		must(u.conn.CreateTopic(t.Context(), fmt.Sprint(strings.Repeat("T.", 90), strings.Repeat("T", 50), i), nil))
	}
	if topics := must(u.conn.ListTopics(t.Context())); len(topics) != 100 {
		t.Errorf("%d topics are listed, want 100", len(topics))
	}

	var messages []backend.Message
	for _, sent := range u.create("q", nil, make([]string, many)...) {
		messages = append(messages, backend.Message{ID: sent.ID, SentAt: time.Now()})
	}
	u.must(u.conn.Remove(t.Context(), "q", messages[1:many-1])...)
	claim := must(u.conn.Claim(t.Context(), "q", messages[many-2:], backend.ClaimOptions{}))
	u.refused(claim.Refusals()[0], backend.NotFound, "no longer")
	u.must(claim.Refusals()[1])
	u.must(claim.Settle(t.Context(), messages[many-1:])...)
	u.holds("q", "")
}

func TestAClaimOnReplicasLeavesALeafsLinkUp(t *testing.T) {
	t.Parallel()
	const many = 2000
	servers, hub := startServers(t, 3)
	near := userOf(t, nats.Settings{URL: servers[0].ClientURL()})
	near.create("q", nil, make([]string, many)...)
	var messages []backend.Message
	for id := range many {
		messages = append(messages, backend.Message{ID: fmt.Sprint(id + 1), SentAt: time.Now()})
	}
	near.must(near.conn.Remove(t.Context(), "q", messages[1:many-1])...)

	u := joinAsLeaf(t, hub, "", 8<<10)
	claim := must(u.conn.Claim(t.Context(), "q", messages[:1], backend.ClaimOptions{}))
	u.must(claim.Refusals()...)
	u.must(claim.Settle(t.Context(), messages[:1])...)
}

func TestAWorkQueueOfManySubjectsLeavesALeafsLinkUp(t *testing.T) {
	t.Parallel()
	u, hub := startLeaf(t, 16<<10)
	js, ctx := otherProgram(t, hub), t.Context()
	stream := must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "WORK", Subjects: []string{"work.*"}, Retention: jetstream.WorkQueuePolicy}))
	for i := range 100 {
		must(js.Publish(ctx, fmt.Sprintf("work.%0200d", i), nil))
	}
	consumer := must(stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "once", FilterSubject: "work.*", MaxDeliver: 1, AckWait: time.Millisecond}))
	must(consumer.Next())
	// Messages that are out of deliveries are looked for once the oldest is two seconds old.
	backendtest.Eventually(t, "the messages to age", func() bool {
		queues, err := u.conn.ListQueues(ctx)
		u.must(err)
		return queues[0].OldestSeconds.N >= 2
	})
}
