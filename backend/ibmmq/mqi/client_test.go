package mqi_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/retry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a client of a queue manager with the queues A and B.
type rig struct {
	*testing.T
	*mqi.Client
	qm *mqtest.QueueManager
}

func newRig(t *testing.T, config mqi.Config) rig {
	qm := mqtest.New(t)
	qm.Must(t, "DEFINE QLOCAL(A) DEFPSIST(YES)", "DEFINE QLOCAL(B) DEFPSIST(YES)")
	return rig{t, newClient(t, qm.Connect, config), qm}
}

func newClient(t *testing.T, connect verbs.Connect, config mqi.Config) *mqi.Client {
	config.QueueManager, config.Channel, config.Connection = mqtest.Name, "OPS", "127.0.0.1(1414)"
	config.Retry.Period = time.Millisecond
	client := mqi.New(connect, config)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func (r rig) wantKind(want backend.Kind, errs ...error) {
	r.Helper()
	for _, err := range errs {
		if got := backend.KindOf(err); got != want {
			r.Fatalf("error %v of kind %q, want %q", err, got, want)
		}
	}
}

func (r rig) must(errs ...error) { r.Helper(); r.wantKind("", errs...) }

func (r rig) wantBodies(queue string, want ...string) {
	r.Helper()
	if got := r.qm.Bodies(r.T, queue); !slices.Equal(got, want) {
		r.Fatalf("%s has %.40q, want %.40q", queue, got, want)
	}
}

func (r rig) browseA() (messages []backend.Message) {
	r.Helper()
	for message, err := range r.Browse(r.Context(), "A") {
		r.must(err)
		messages = append(messages, message)
	}
	return messages
}

// send returns each message's outcome.
func (r rig) send(queue string, messages ...backend.Message) (errs []error) {
	sent, err := r.Send(r.Context(), queue, messages)
	if err != nil {
		return slices.Repeat([]error{err}, len(messages))
	}
	for _, outcome := range sent {
		errs = append(errs, outcome.Err)
	}
	return errs
}

func (r rig) receive(queue string) backend.Message {
	r.Helper()
	got, err := r.Receive(r.Context(), queue, backend.ReceiveOptions{Max: 1})
	if err != nil || len(got) != 1 {
		r.Fatalf("received %d messages: %v", len(got), err)
	}
	return got[0]
}

func texts(bodies ...string) (messages []backend.Message) {
	for _, body := range bodies {
		messages = append(messages, backend.Message{Body: []byte(body)})
	}
	return messages
}

func TestReconnectionPolicies(t *testing.T) {
	for _, c := range []struct {
		policy             retry.Policy
		refusals, connects int
		want               backend.Kind
	}{
		{retry.Policy{Mode: retry.NoRetry}, 1, 1, backend.Unreachable},
		{retry.Policy{Mode: retry.BoundedRetry, Bound: 3}, 2, 3, ""},
		{retry.Policy{Mode: retry.BoundedRetry, Bound: 3}, 3, 3, backend.Unreachable},
		{retry.Policy{Mode: retry.InfiniteRetry}, 20, 21, ""},
	} {
		t.Run(fmt.Sprint(c.policy.Mode, c.refusals), func(t *testing.T) {
			r := newRig(t, mqi.Config{Retry: c.policy})
			r.qm.Inject(mqtest.Fault{Verb: mqtest.VerbConnect, Times: c.refusals, Reason: 2538})
			r.wantKind(c.want, r.send("A", texts("a")...)...)
			if got := r.qm.Calls(mqtest.VerbConnect); got != c.connects {
				t.Errorf("%d connects, want %d", got, c.connects)
			}
		})
	}
}

func TestWrongPasswordIsNotTriedAgain(t *testing.T) {
	r := newRig(t, mqi.Config{User: "ops", Password: backend.Secret{Literal: "wrong"}, Retry: retry.Policy{Mode: retry.InfiniteRetry}})
	r.qm.RequireLogin("ops", "right")
	r.wantKind(backend.Denied, r.send("A", texts("a")...)...)
}

func TestIdleConnectionThatBrokeCostsNoAttempt(t *testing.T) {
	r := newRig(t, mqi.Config{Retry: retry.Policy{Mode: retry.NoRetry}})
	r.must(r.send("A", texts("a")...)...)
	r.qm.BreakConnections()
	r.must(r.send("A", texts("b")...)...)
	r.wantBodies("A", "a", "b")
}

func TestPoolStaysSmall(t *testing.T) {
	r := newRig(t, mqi.Config{})
	var senders sync.WaitGroup
	for range 40 {
		senders.Go(func() { r.send("A", texts("a")...) })
	}
	senders.Wait()
	if connects, stored := r.qm.Calls(mqtest.VerbConnect), len(r.qm.Bodies(t, "A")); connects > 4 || stored != 40 {
		t.Errorf("%d connections stored %d messages", connects, stored)
	}
}

// slowCommit is a connection whose commit hangs.
type slowCommit struct {
	verbs.Conn
	hang func()
}

func (c slowCommit) Commit() error { c.hang(); return c.Conn.Commit() }

func TestAbandonedCommitIsUnknown(t *testing.T) {
	r := newRig(t, mqi.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	resume := make(chan struct{})
	client := newClient(t, func(target verbs.Target) (verbs.Conn, error) {
		conn, err := r.qm.Connect(target)
		return slowCommit{conn, func() { cancel(); <-resume }}, err
	}, mqi.Config{})
	sent, err := client.Send(ctx, "A", texts("a"))
	close(resume)
	r.must(err)
	r.wantKind(backend.Unknown, sent[0].Err)
	backendtest.Eventually(t, "the connection to end", func() bool { return r.qm.Connections() == 0 })
	r.wantBodies("A", "a")
}

func TestCommands(t *testing.T) {
	r := newRig(t, mqi.Config{})
	reply, err := r.RunText(t.Context(), "DISPLAY QLOCAL(NONE)")
	r.must(err)
	r.wantKind(backend.NotFound, reply.Err("display"))

	r.qm.Inject(mqtest.Fault{Verb: mqtest.VerbGet})
	reply, err = r.RunText(t.Context(), "dis qlocal(A) all")
	r.must(err)
	if len(reply.Rows) != 1 || reply.Rows[0].Get("queue").String() != "A" || len(reply.Text) == 0 {
		t.Errorf("a display across an outage gave %+v", reply)
	}

	for _, fault := range []mqtest.Fault{{Verb: mqtest.VerbGet}, {Verb: mqtest.VerbPut, After: true}} {
		before := len(r.qm.Commands())
		r.qm.Inject(fault)
		_, err = r.RunText(t.Context(), "CLEAR QLOCAL(A)")
		r.wantKind(backend.Unknown, err)
		if len(r.qm.Commands()) != before+1 {
			t.Errorf("after a lost %s the commands are %q", fault.Verb, r.qm.Commands())
		}
	}
}

func TestConfigValidate(t *testing.T) {
	for want, config := range map[string]mqi.Config{
		"both channel and connection": {Channel: "OPS"},
		"would be ignored":            {CCDT: "table.json", Cipher: "ANY_TLS13"},
		"there is no TLS":             {Channel: "OPS", Connection: "h(1)", KeyRepository: "keys"},
	} {
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestSlowTailDropsAndCounts(t *testing.T) {
	r := newRig(t, mqi.Config{})
	tail, err := r.Tail(t.Context(), "news")
	r.must(err)
	defer func() { r.must(tail.Close()) }()
	for range 1024 + 6 {
		_, err := r.Publish(t.Context(), "news", texts("old")[0])
		r.must(err)
	}
	backendtest.Eventually(t, "six drops", func() bool { return tail.Dropped() == 6 })
	for range 1024 {
		_, err := tail.Next(t.Context())
		r.must(err)
	}

	r.qm.BreakConnections()
	backendtest.Eventually(t, "a publication after the outage", func() bool {
		_, err := r.Publish(t.Context(), "news", texts("new")[0])
		r.must(err)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		got, _ := tail.Next(ctx)
		return string(got.Body) == "new"
	})
}
