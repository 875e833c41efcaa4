package host_test

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/rv/rvtest"
	"qdesk/backend/store"
	"qdesk/codec/mq"
	"qdesk/nodes/certified"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
)

const traceHeader = "Root=1-5759e988-bd862e3fe1be46a994272793"

// whole is a message with every part.
func whole(body string) backend.Message {
	descriptor := mq.NewDescriptor()
	descriptor.Format, descriptor.Priority = mq.FormatString, 7
	return backend.Message{
		Body: []byte(body), GroupID: "tenant", Attributes: []backend.Attribute{backend.TextAttribute("region", "eu")},
		Details: backend.Fields{
			{Name: backend.TraceHeaderDetail, Value: backend.Text(traceHeader)},
			{Name: backend.DescriptorDetail, Value: backend.Text(hex.EncodeToString(descriptor.Bytes()))},
			{Name: "format", Value: backend.Text(mq.FormatString)},
		},
	}
}

func (r *rig) put(conn backend.Conn, queue string, message backend.Message) {
	r.Helper()
	sender, err := backend.As[backend.Sender](conn, "put")
	r.check(err)
	sent, err := sender.Send(r.Context(), queue, []backend.Message{message})
	r.check(err)
	r.check(sent[0].Err)
}

func (r *rig) awaitDropped(want string) {
	r.Helper()
	backendtest.Eventually(r, "the log to say "+want, func() bool {
		for batch, err := range r.conn.ReadLog(r.Context(), store.LogQuery{}) {
			r.check(err)
			if slices.ContainsFunc(batch.Entries, func(e backend.Entry) bool { return e.Name == "ATTRIBUTES.DROPPED" && strings.Contains(e.Summary, want) }) {
				return true
			}
		}
		return false
	})
}

// spy notes what is sent through it, of which it fails the first so many, with an outcome that is unknown.
type spy struct {
	*nats.Conn
	keepsNothing error

	mu    sync.Mutex
	fails int
	sent  []backend.Message
}

func (*spy) Features() backend.Features { return backend.Features{FIFOSuffix: ".fifo"} }

func (s *spy) InquireQueue(context.Context, string) (backend.Queue, error) {
	return backend.Queue{KeepsNothing: s.keepsNothing}, nil
}

func (s *spy) Send(_ context.Context, _ string, messages []backend.Message) ([]backend.Sent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sent = append(s.sent, messages...); len(s.sent) <= s.fails {
		return nil, backend.Errorf(backend.Unknown, "the reply was lost")
	}
	return make([]backend.Sent, len(messages)), nil
}

func (s *spy) Publish(ctx context.Context, topic string, message backend.Message) (string, error) {
	_, err := s.Send(ctx, topic, []backend.Message{message})
	return "", err
}

func (s *spy) await(r *rig, count int) (sent []backend.Message) {
	r.Helper()
	backendtest.Eventually(r, "the sends", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		sent = slices.Clone(s.sent)
		return len(sent) >= count
	})
	return sent
}

// outputFor reads the queue "from", and sends as the listener needs.
func outputFor(in node.Settings) node.Settings {
	out := sender()
	if in.CMName == "" {
		out = node.Settings{Kind: node.Output, Subject: "A.X"}
	}
	out.From = &node.FromQueue{Queue: "from"}
	return out
}

func TestEveryPartGoesThroughAnOutputAndAnInputNode(t *testing.T) {
	for kind, in := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			far := &spy{Conn: r.conn}
			in.To.Context = "far"
			r.start("out", outputFor(in))
			r.startOn(far, "in", in)
			r.put(r.conn, "from", whole("x"))
			got := far.await(r, 1)[0]
			if region, _ := got.Attribute("region"); region != "eu" || got.GroupID != "tenant" || !slices.Equal(got.Details, whole("x").Details) {
				t.Errorf("it arrived as %+v", got)
			}
			if got.Durable != (kind != "reliable") || got.DedupID != "" {
				t.Errorf("durable: %t, deduplication id %q", got.Durable, got.DedupID)
			}
		})
	}
}

func TestSQSKeepsItsTraceHeaderThroughNodesAndSaysWhatItDrops(t *testing.T) {
	r := newRig(t)
	server, conn, out := r.fromSQS()
	server.CreateQueue("to", nil)
	r.startOn(conn, "out", out)
	in := listener("", "")
	in.To.Context = "far"
	r.startOn(conn, "in", in)
	r.startOn(conn, "receive", node.Settings{Kind: node.Receive, From: &node.FromQueue{Queue: "from"}, To: &node.Destination{Context: "far", Queue: "orders"}})
	r.put(r.conn, "from", whole("x"))
	r.awaitDropped("messages for queue orders on far go without their MQ descriptor: AWS")
	backendtest.Eventually(t, "the message", func() bool { return len(server.Bodies("to")) == 1 })
	receiver, err := backend.As[backend.Receiver](conn, "get")
	r.check(err)
	got, err := receiver.Receive(t.Context(), "to", backend.ReceiveOptions{Max: 1})
	r.check(err)
	if got[0].Parts() != backend.AllParts&^backend.DescriptorPart || got[0].Details.Get(backend.TraceHeaderDetail).String() != traceHeader {
		t.Errorf("it arrived as %+v", got[0])
	}
}

func TestAnMQDescriptorGoesThroughNodes(t *testing.T) {
	r := newSinkRig(t)
	r.manager.Must(t, "DEFINE QLOCAL(IN)")
	r.manager.Must(t, "DEFINE QLOCAL(OUT)")
	conn, err := r.host.Contexts(t.Context(), "mq")
	r.check(err)
	in, out := listener("", ""), sender()
	in.To, out.From = &node.Destination{Context: "far", Queue: "OUT"}, &node.FromQueue{Context: "far", Queue: "IN"}
	r.startOn(conn, "out", out)
	r.startOn(conn, "in", in)
	r.put(conn, "IN", whole("x"))
	r.awaitCounter(node.CounterDelivered, 1)
	receiver, err := backend.As[backend.Receiver](conn, "get")
	r.check(err)
	got, err := receiver.Receive(t.Context(), "OUT", backend.ReceiveOptions{Max: 1})
	r.check(err)
	if region, _ := got[0].Attribute("region"); region != "eu" || got[0].Details.Get("priority") != backend.Int(7) {
		t.Errorf("it arrived as %+v", got[0])
	}
}

func TestAnExchangeDropsOnlyTheDescriptorAndSaysSo(t *testing.T) {
	r := newRig(t)
	in := reliableListener()
	out := outputFor(in)
	out.Exchange, out.Field = node.BLOBToRVBinary, "D"
	r.start("in", in)
	r.start("out", out)
	r.put(r.conn, "from", whole("x"))
	r.awaitDropped("that the node converts go without their MQ descriptor")
	r.awaitCounter(node.CounterDelivered, 1)
	if got := r.browse("to")[0]; got.Parts() != backend.AllParts&^backend.DescriptorPart || got.Details.Get("format").Known() {
		t.Errorf("it arrived as %+v", got)
	}
}

func TestEachPlaceSaysWhatItDrops(t *testing.T) {
	const all = "attributes, group, trace header and MQ descriptor"
	from := &node.FromQueue{Queue: "from"}
	for want, settings := range map[string]node.Settings{
		"sent on far go without their " + all:          {Kind: node.Output, From: from, Context: "far", Subject: "A.X"},
		"for topic B on far go without their " + all:   {Kind: node.Receive, From: from, To: &node.Destination{Context: "far", Topic: "B"}},
		"for program sh go without their group, trace": {Kind: node.Receive, From: from, To: &node.Destination{Exec: []string{"sh", "-c", ":"}}},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.startOn(rvtest.Start(t).Connect(t), "in", settings)
			r.put(r.conn, "from", whole(r.encoded()))
			r.awaitDropped(want)
		})
	}
	t.Run("sink", func(t *testing.T) {
		r := newSinkRig(t)
		r.startSink()
		r.put(r.conn, "from", whole("1,ann"))
		r.awaitDropped("that become rows go without their " + all)
	})
}

func TestWhatCameFromAQueueIsSentDurable(t *testing.T) {
	from := &node.FromQueue{Queue: "from"}
	for _, settings := range []node.Settings{
		{Kind: node.Output, From: from, Context: "far", Subject: "A.X"},
		{Kind: node.Receive, From: from, To: &node.Destination{Context: "far", Queue: "to"}},
	} {
		t.Run(string(settings.Kind), func(t *testing.T) {
			r := newRig(t)
			far := &spy{Conn: r.conn}
			r.startOn(far, "in", settings)
			r.feed("x")
			if !far.await(r, 1)[0].Durable {
				t.Error("it is not durable")
			}
		})
	}
}

func TestANodeRefusesADestinationThatKeepsNothing(t *testing.T) {
	r := newSinkRig(t)
	far := &spy{Conn: r.conn, keepsNothing: backend.Errorf(backend.Invalid, "it is a model queue")}
	process := host.Host{Engine: r.conn, Contexts: func(context.Context, string) (backend.Conn, error) { return far, nil }}
	model := &node.Destination{Context: "far", Queue: "MODEL"}
	sink := r.settings
	sink.Context, sink.To = "", model
	for name, settings := range map[string]node.Settings{
		"to":      {Kind: node.Input, Subject: "A", To: model},
		"catch":   {Kind: node.Input, Subject: "A", To: &node.Destination{Queue: "to"}, Catch: model},
		"receive": {Kind: node.Receive, From: &node.FromQueue{Queue: "from"}, To: model},
		"output":  {Kind: node.Output, Subject: "A", From: &node.FromQueue{Queue: "from"}, Failure: model},
		"sink":    sink,
	} {
		if _, err := process.Start(t.Context(), name, settings); !errors.Is(err, far.keepsNothing) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFIFOQueueTakesEveryMessageOfAnInputNode(t *testing.T) {
	for kind, in := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			server, conn, _ := r.fromSQS()
			server.CreateQueue("to.fifo", map[string]string{"FifoQueue": "true"})
			in.To = &node.Destination{Context: "far", Queue: "to.fifo"}
			r.startOn(conn, "in", in)
			r.publish("same", "same")
			backendtest.Eventually(t, "both messages", func() bool { return len(server.Bodies("to.fifo")) == 2 })
		})
	}
}

func TestADeduplicationIDIsOneMessagesAlone(t *testing.T) {
	for kind, in := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			far := &spy{Conn: r.conn, fails: 4} // enough for a member to give its task back
			in.To = &node.Destination{Context: "far", Queue: "to.fifo"}
			r.start("out", sender())
			r.startOn(far, "in", in)
			r.send("same")
			far.await(r, 5)
			_, err := r.nodes.Apply(t.Context(), "out", certified.Command{Op: certified.OpRemoveSendState, Subject: "A.X", Force: true})
			r.check(err)
			r.send("same")
			sent := far.await(r, 6)
			for i, message := range sent {
				if message.GroupID != "A.X" || message.DedupID == "" || (message.DedupID == sent[0].DedupID) != (i < 5) {
					t.Errorf("send %d has group %q and id %q; the first had %q", i, message.GroupID, message.DedupID, sent[0].DedupID)
				}
			}
		})
	}
}

func TestAFIFOFailureTakesBadRowsAndUnsendableMessages(t *testing.T) {
	r := newSinkRig(t)
	server, conn, out := r.fromSQS("<broken", "<broken")
	server.CreateQueue("bad.fifo", map[string]string{"FifoQueue": "true"})
	failure := &node.Destination{Context: "far", Queue: "bad.fifo"}
	out.Exchange, out.Field, out.Failure = node.BLOBToRVXML, "D", failure
	r.startOn(conn, "out", out)
	r.settings.Context, r.settings.To, r.settings.Failure = "", &node.Destination{Queue: "to"}, failure
	r.startOn(conn, "in", r.settings)
	r.feed("300,bob\n300,bob")
	backendtest.Eventually(t, "all four", func() bool { return len(server.Bodies("bad.fifo")) == 4 })
}
