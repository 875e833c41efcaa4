package host_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
	"qdesk/messages/content"
	"qdesk/messages/trash"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
)

// rig hosts nodes on a real engine.
type rig struct {
	*testing.T
	conn  *nats.Conn
	nodes *node.Client
	// down makes the queue "to" unreachable. It always refuses the body "poison".
	down atomic.Bool
	// trash is that of the nodes that the rig hosts. With nil they keep none.
	trash *trash.Trash
	// formats are those of the nodes that start hosts.
	formats []*content.Format
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, conn: natstest.Start(t), trash: trash.New(t.TempDir(), trash.Limits{})}
	var err error
	r.nodes, err = node.NewClient(r.conn, nil)
	r.check(err)
	return r
}

type faultyQueues struct {
	*nats.Conn
	down *atomic.Bool
}

func (f faultyQueues) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	switch {
	case queue == "to" && f.down.Load():
		return nil, backend.Errorf(backend.Unreachable, "the queue is away")
	case queue == "to" && string(messages[0].Body) == "poison":
		return []backend.Sent{{Err: backend.Errorf(backend.Invalid, "the queue refuses it")}}, nil
	}
	return f.Conn.Send(ctx, queue, messages)
}

func (f faultyQueues) SendBatch(ctx context.Context, queue string, messages []backend.Message) (int, error) {
	isPoison := func(m backend.Message) bool { return string(m.Body) == "poison" }
	if queue == "to" && (f.down.Load() || slices.ContainsFunc(messages, isPoison)) {
		return 0, nil
	}
	return f.Conn.SendBatch(ctx, queue, messages)
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start(name string, settings node.Settings) *host.Node {
	r.Helper()
	process := host.Host{Engine: r.conn, Contexts: func(context.Context, string) (backend.Conn, error) { return faultyQueues{r.conn, &r.down}, nil }}
	process.OpenBin = r.openBin
	process.Reader = func(place content.Place) content.Reader { return content.Reader{Formats: r.formats, Place: place} }
	hosted, err := process.Start(r.Context(), name, settings)
	r.check(err)
	r.Cleanup(func() { r.check(hosted.Stop()) })
	return hosted
}

func sender() node.Settings {
	return node.Settings{Kind: node.Output, Subject: "A.X", Delivery: node.Certified, CMName: "OUT", AddListeners: []string{"IN"}}
}

// listener delivers to the queue "to", and to the failure queue if one is named.
func listener(mode node.ConfirmMode, failure string) node.Settings {
	settings := node.Settings{Kind: node.Input, Subject: "A.>", Delivery: node.Certified, CMName: "IN", Confirm: mode, To: &node.Destination{Queue: "to"}}
	if failure != "" {
		settings.Failure = &node.Destination{Queue: failure}
	}
	return settings
}

func messagesOf(bodies ...string) []backend.Message {
	messages := make([]backend.Message, len(bodies))
	for i, body := range bodies {
		messages[i].Body = []byte(body)
	}
	return messages
}

func (r *rig) send(bodies ...string) {
	r.Helper()
	for _, sent := range r.nodes.Send(r.Context(), "out", "A.X", messagesOf(bodies...)) {
		r.check(sent.Err)
	}
}

func (r *rig) browse(queue string) (messages []backend.Message) {
	for message, err := range r.conn.Browse(r.Context(), queue) {
		r.check(err)
		messages = append(messages, message)
	}
	return messages
}

func (r *rig) awaitQueue(queue string, want ...string) {
	r.Helper()
	backendtest.Eventually(r, queue+" to hold "+strings.Join(want, ", "), func() bool {
		return slices.EqualFunc(r.browse(queue), want, func(m backend.Message, body string) bool { return string(m.Body) == body })
	})
}

func (r *rig) status(name string) node.Status {
	status, err := r.nodes.Status(r.Context(), name)
	r.check(err)
	return status
}

func (r *rig) awaitHeld(want int64) {
	r.Helper()
	backendtest.Eventually(r, "the ledger's count", func() bool { return r.status("out").Counter(node.CounterHeld) == backend.CountOf(want) })
}

func (r *rig) awaitRetries(least int64) {
	r.Helper()
	backendtest.Eventually(r, "retries", func() bool { return r.status("in").Counter(node.CounterRetries).N >= least })
}

func (r *rig) awaitEntry(class backend.Class, name string) {
	r.Helper()
	backendtest.Eventually(r, "the log entry "+name, func() bool {
		for batch, err := range r.conn.ReadLog(r.Context(), store.LogQuery{}) {
			r.check(err)
			if slices.ContainsFunc(batch.Entries, func(e backend.Entry) bool { return e.Name == name && e.Class == class }) {
				return true
			}
		}
		return false
	})
}
