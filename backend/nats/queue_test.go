package nats_test

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/natstest"
)

// queueUser calls the driver, and fails the test on any error.
type queueUser struct {
	*testing.T
	conn *nats.Conn
}

func newQueueUser(t *testing.T) queueUser {
	t.Parallel()
	return queueUser{t, natstest.Start(t)}
}

func (u queueUser) must(errs ...error) {
	u.Helper()
	backendtest.Must(u, errs...)
}

func (u queueUser) refused(err error, kind backend.Kind, words string) {
	u.Helper()
	if backend.KindOf(err) != kind || !strings.Contains(err.Error(), words) {
		u.Errorf("got %v (%s), want %s with %q", err, backend.KindOf(err), kind, words)
	}
}

func (u queueUser) create(name string, options backend.Options, bodies ...string) []backend.Sent {
	u.Helper()
	_, err := u.conn.CreateQueue(u.Context(), name, options)
	u.must(err)
	messages := make([]backend.Message, len(bodies))
	for i, body := range bodies {
		messages[i].Body = []byte(body)
	}
	return u.send(name, messages...)
}

func (u queueUser) send(name string, messages ...backend.Message) []backend.Sent {
	u.Helper()
	sent, err := u.conn.Send(u.Context(), name, messages)
	u.must(err)
	return sent
}

func (u queueUser) receive(name string, n int) []backend.Message {
	u.Helper()
	messages, err := u.conn.Receive(u.Context(), name, backend.ReceiveOptions{Max: n, Hold: time.Hour})
	u.must(err)
	if len(messages) == 0 {
		u.Fatalf("nothing to receive from %s", name)
	}
	return messages
}

func (u queueUser) holds(name string, want ...string) {
	u.Helper()
	var got []string
	for message, err := range u.conn.Browse(u.Context(), name) {
		u.must(err)
		got = append(got, string(message.Body))
	}
	if !slices.Equal(got, want) {
		u.Errorf("%s holds %d messages, %.20q; want %d", name, len(got), got[:min(len(got), 5)], len(want))
	}
}

func TestFullQueueRefusesAndKeepsWhatItHas(t *testing.T) {
	u := newQueueUser(t)
	sent := u.create("q", backend.Options{"max-depth": {"2"}}, "a", "b", "c")
	u.must(sent[0].Err, sent[1].Err)
	u.refused(sent[2].Err, backend.Failed, "is full")
	_, err := u.conn.SetQueue(t.Context(), "q", backend.Options{"max-depth": {"1"}})
	u.refused(err, backend.Invalid, "holds 2 messages")
	u.holds("q", "a", "b")

	_, err = u.conn.SetQueue(t.Context(), "q", backend.Options{"max-depth": {"0"}})
	u.must(err, u.send("q", backend.Message{Body: []byte("c")})[0].Err)
}

func TestQueueOptions(t *testing.T) {
	u := newQueueUser(t)
	u.create("q", backend.Options{"retention": {"1h"}, "visibility": {"5s"}, "max-depth": {"7"}})
	queue, err := u.conn.SetQueue(t.Context(), "q", backend.Options{"retention": {"1m"}, "visibility": {"9s"}, "max-message-size": {"100"}})
	u.must(err)
	got := []int64{queue.RetentionSeconds.N, queue.MaxDepth.N, queue.MaxMessageSize.N}
	if !slices.Equal(got, []int64{60, 7, 100}) || queue.Details.Get("visibility_seconds") != backend.Int(9) {
		t.Errorf("got %+v", queue)
	}
	for retention, want := range map[string]backend.Danger{"59s": backend.Destroy, "1m": backend.Read, "0s": backend.Read} {
		if cost := u.conn.SetQueueCost(queue, backend.Options{"retention": {retention}}); cost.Danger != want {
			t.Errorf("retention %s: %s, want %s", retention, cost.Danger, want)
		}
	}
	_, err = u.conn.CreateQueue(t.Context(), "q", backend.Options{"max-depth": {"8"}})
	u.refused(err, backend.Invalid, "other options")
	for name, value := range map[string]string{"max-depth": "-1", "max-message-size": "9999999999", "visibility": "0s", "retention": "1ms"} {
		_, err = u.conn.CreateQueue(t.Context(), "bad", backend.Options{name: {value}})
		u.refused(err, backend.Invalid, name)
	}
}

func TestMessageSizes(t *testing.T) {
	u := newQueueUser(t)
	largest := strings.Repeat("x", 16<<20)
	sent := u.create("q", nil, largest, largest+largest, largest, largest)
	u.must(sent[0].Err, sent[2].Err, sent[3].Err)
	u.refused(sent[1].Err, backend.Invalid, "too large")
	u.holds("q", largest, largest, largest)
	if got := u.receive("q", 10); string(got[0].Body) != largest {
		t.Error("the body changed")
	}

	u.refused(u.create("small", backend.Options{"max-message-size": {"4"}}, "12345")[0].Err, backend.Invalid, "too large")
	heavy := backend.Message{Attributes: []backend.Attribute{{Name: "a", Type: "Binary", Value: bytes.Repeat([]byte{0}, 30<<10)}}}
	u.refused(u.send("q", heavy)[0].Err, backend.Invalid, "attributes")
}

func TestBrowseCrossesPagesAndHoles(t *testing.T) {
	u := newQueueUser(t)
	bodies := slices.Repeat([]string{"a", "b", "c"}, 700)
	u.create("q", nil, bodies...)
	u.must(u.conn.Remove(t.Context(), "q", []backend.Message{{ID: "1"}, {ID: "2100"}})...)
	u.holds("q", bodies[1:2099]...)
	errs := u.conn.Remove(t.Context(), "q", []backend.Message{{ID: "0"}, {ID: "x"}, {ID: "1"}, {ID: "9999"}})
	u.refused(errs[0], backend.Invalid, "not a message id")
	u.refused(errs[1], backend.Invalid, "not a message id")
	u.refused(errs[2], backend.NotFound, "is not on")
	u.refused(errs[3], backend.NotFound, "is not on")
}

func TestAttributesStayData(t *testing.T) {
	u := newQueueUser(t)
	u.create("q", nil, "first")
	message := backend.Message{
		Body: []byte("second"), DedupID: "same", Details: backend.Fields{{Name: "trace", Value: backend.Text("a b")}},
		Attributes: []backend.Attribute{
			backend.TextAttribute("Nats-Expected-Last-Sequence", "99"),
			backend.TextAttribute("a:b\r\n", " \r\nNats-Rollup: all"),
			backend.TextAttribute("twice", "2"), backend.TextAttribute("twice", "1"),
		},
	}
	sent := u.send("q", message, message)
	u.must(sent[0].Err, sent[1].Err)
	u.holds("q", "first", "second", "second")
	got := u.receive("q", 3)[2]
	if !reflect.DeepEqual(got.Attributes, message.Attributes) || !reflect.DeepEqual(got.Details, message.Details) {
		t.Errorf("got %+v, want %+v", got, message)
	}
}

func TestReceiptWorksOnItsOwnQueueOnly(t *testing.T) {
	u := newQueueUser(t)
	u.create("a", nil, "1", "2")
	u.create("b", nil, "1")
	receipt := u.receive("a", 2)[0].Receipt
	u.receive("b", 1)
	confirm := func(queue, receipt string) error { return u.conn.Confirm(t.Context(), queue, []string{receipt})[0] }

	u.refused(confirm("b", receipt), backend.Invalid, "not a receipt")
	for _, wrong := range []string{"2" + receipt[1:], receipt + ".x", "rv.ORDERS", ""} {
		u.refused(confirm("a", wrong), backend.Invalid, "not a receipt")
	}
	u.holds("a", "1", "2")
	u.holds("b", "1")

	u.must(u.conn.DeleteQueue(t.Context(), "a"))
	u.create("a", nil, "new")
	u.receive("a", 1)
	u.refused(confirm("a", receipt), backend.Invalid, "not a receipt")
	u.holds("a", "new")
}

func TestReceiptSurvivesARestart(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	u := queueUser{t, engine.Connect()}
	u.create("q", nil, "1", "2")
	held := u.receive("q", 1)
	engine.Restart()
	u.conn = engine.Connect()
	u.must(u.conn.Confirm(t.Context(), "q", []string{held[0].Receipt})...)
	u.holds("q", "2")
}

func TestListShowsQueuesOnly(t *testing.T) {
	u := newQueueUser(t)
	names := []string{"ORDERS", "a.b *>", "orders", "é/../=41", strings.Repeat("ü", 38)}
	for _, name := range names {
		u.create(name, nil, name, name, name)
		first := u.receive(name, 1)[0]
		u.receive(name, 1)
		u.must(u.conn.Release(t.Context(), name, []string{first.Receipt})...)
	}
	_, err := u.conn.CreateTopic(t.Context(), "T", nil)
	u.must(err, u.conn.AppendLog(t.Context(), []backend.Entry{{Source: backend.SourceAdmin}, {}}))

	queues, err := u.conn.ListQueues(t.Context())
	u.must(err)
	var got []string
	for _, queue := range queues {
		got = append(got, queue.Name)
		if queue.Depth.N != 2 || queue.InFlight.N != 1 {
			t.Errorf("%s: depth %d with %d in flight, want 2 with 1", queue.Name, queue.Depth.N, queue.InFlight.N)
		}
	}
	if !slices.Equal(got, names) {
		t.Errorf("listed %q, want %q", got, names)
	}
	for _, name := range []string{"", " a", "a\n", "\xff", strings.Repeat("a", 231)} {
		_, err := u.conn.CreateQueue(t.Context(), name, nil)
		u.refused(err, backend.Invalid, "name")
	}
}

// The server's purge up to a sequence, after one that left only deleted messages behind, takes later messages too.
func TestAClaimOnTheHeadOfAQueueRemovesNoOtherMessage(t *testing.T) {
	u := newQueueUser(t)
	ctx := t.Context()
	browse := func() (messages []backend.Message) {
		for message, err := range u.conn.Browse(ctx, "q") {
			u.must(err)
			messages = append(messages, message)
		}
		return messages
	}
	take := func(messages []backend.Message) {
		u.must(must(u.conn.Claim(ctx, "q", messages, backend.ClaimOptions{})).Settle(ctx, messages)...)
	}
	u.create("q", nil, "1", "2", "3", "4")
	take(browse()[3:])
	take(browse())
	must(u.conn.Send(ctx, "q", []backend.Message{{Body: []byte("5")}, {Body: []byte("6")}, {Body: []byte("7")}, {Body: []byte("8")}}))
	take(browse()[:2])
	u.holds("q", "7", "8")
}
