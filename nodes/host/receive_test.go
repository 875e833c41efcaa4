package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
)

// relay reads the queue "from", and delivers to "to".
func relay(change func(*node.Settings)) node.Settings {
	settings := node.Settings{Kind: node.Receive, From: &node.FromQueue{Queue: "from"}, To: &node.Destination{Queue: "to"}}
	change(&settings)
	return settings
}

func (r *rig) feed(bodies ...string) {
	r.Helper()
	_, err := r.conn.Send(r.Context(), "from", messagesOf(bodies...))
	r.check(err)
}

func (r *rig) awaitCounter(name string, want int64) {
	r.Helper()
	backendtest.Eventually(r, fmt.Sprint(name, " = ", want), func() bool { return r.status("in").Counter(name).N == want })
}

// gatedQueues holds each send until the gate opens, and counts those at it.
type gatedQueues struct {
	*nats.Conn
	gate    chan struct{}
	sending *atomic.Int64
}

func (g gatedQueues) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	g.sending.Add(1)
	<-g.gate
	return g.Conn.Send(ctx, queue, messages)
}

func TestJobsRunInOrderForEachKeyAndTogetherUpToTheWorkers(t *testing.T) {
	r := newRig(t)
	gated := gatedQueues{r.conn, make(chan struct{}), new(atomic.Int64)}
	process := host.Host{Engine: r.conn, Contexts: func(context.Context, string) (backend.Conn, error) { return gated, nil }}
	hosted, err := process.Start(r.Context(), "in", relay(func(s *node.Settings) { s.SequenceKey, s.Workers, s.MaxMessages = ".[:1]", 3, 4 }))
	r.check(err)
	defer func() { r.check(hosted.Stop()) }()
	var bodies []string
	for i := range 60 {
		bodies = append(bodies, fmt.Sprintf("%c%02d", 'a'+i/2%5, i))
	}
	r.feed(bodies...)
	backendtest.Eventually(t, "three jobs at once", func() bool { return gated.sending.Load() >= 3 })
	r.status("in")
	if gated.sending.Load() != 3 {
		t.Errorf("%d jobs run on 3 workers", gated.sending.Load())
	}
	close(gated.gate)
	r.awaitCounter(node.CounterConfirmed, 60)
	byKey := map[byte][]string{}
	for _, message := range r.browse("to") {
		byKey[message.Body[0]] = append(byKey[message.Body[0]], string(message.Body))
	}
	for _, key := range []byte("abcde") {
		if got := byKey[key]; len(got) != 12 || !slices.IsSorted(got) {
			t.Errorf("key %c arrived as %v", key, got)
		}
	}
}

func TestARefusedMessageHoldsUpOnlyItsKeyAndStaysHeld(t *testing.T) {
	r := newRig(t)
	r.start("in", relay(func(s *node.Settings) { s.SequenceKey, s.JobID, s.Workers, s.Hold = ".[:1]", ".", 1, 2*time.Second }))
	r.feed("poison", "pear", "apple")
	r.awaitQueue("to", "apple")
	r.awaitEntry(backend.ClassWarn, "DESTINATION.RETRY")
	r.awaitRetries(6) // the back-off makes that longer than the hold
	if status := r.status("in"); !strings.Contains(string(status.Error), "job poison") {
		t.Errorf("the status has the error %q", status.Error)
	}
	r.awaitQueue("to", "apple")
	r.check(r.nodes.Stop(r.Context(), "in", "test"))
	left, err := r.conn.Receive(r.Context(), "from", backend.ReceiveOptions{Max: 1, Wait: time.Minute})
	r.check(err)
	if len(left) != 1 || left[0].ReceiveCount.N != 2 {
		t.Errorf("the node should have received it once; left: %+v", left)
	}
}

func TestARefusedMessageWithoutAKeyIsSetAside(t *testing.T) {
	r := newRig(t)
	r.start("in", relay(func(*node.Settings) {}))
	r.feed("poison", "apple")
	r.awaitQueue("to", "apple")
	r.awaitEntry(backend.ClassWarn, "DESTINATION.REFUSED")
	r.awaitCounter(node.CounterHeld, 0)
	r.awaitQueue("from", "poison")
}

func TestFailureTakesWhatToRefuses(t *testing.T) {
	for mode, left := range map[node.ConfirmMode][]string{"": nil, node.ConfirmOnSuccess: {"poison"}} {
		t.Run(string(mode), func(t *testing.T) {
			r := newRig(t)
			r.start("in", relay(func(s *node.Settings) { s.Failure, s.Confirm = &node.Destination{Queue: "bad"}, mode }))
			r.feed("poison", "apple")
			r.awaitQueue("to", "apple")
			r.awaitRetries(3 * int64(len(left)))
			r.awaitQueue("bad", "poison")
			r.awaitQueue("from", left...)
			if why, _ := r.browse("bad")[0].Attribute(node.FailureAttribute); !strings.Contains(why, "refuses") {
				t.Errorf("the reason is %q", why)
			}
		})
	}
}

// timedQueues is faultyQueues that reports the deadline of each send.
type timedQueues struct {
	*nats.Conn
	deadlines chan time.Time
}

func (q timedQueues) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	deadline, _ := ctx.Deadline()
	q.deadlines <- deadline
	return faultyQueues{q.Conn, new(atomic.Bool)}.Send(ctx, queue, messages)
}

func TestAHangingToCannotUseUpTheTimeOfFailure(t *testing.T) {
	r := newRig(t)
	for _, queue := range []string{"to", "bad"} {
		_, err := r.conn.CreateQueue(t.Context(), queue, nil)
		r.check(err)
	}
	timed := timedQueues{r.conn, make(chan time.Time, 2)}
	r.startOn(timed, "in", relay(func(s *node.Settings) {
		s.To.Context, s.Failure = "far", &node.Destination{Context: "far", Queue: "bad"}
	}))
	r.feed("poison")
	r.awaitQueue("bad", "poison")
	if to, failure := <-timed.deadlines, <-timed.deadlines; !failure.After(to) {
		t.Errorf("to had until %s, and failure until %s", to, failure)
	}
}

func TestAProgramThatRefusesIsNotRunAgainWithoutTheJobID(t *testing.T) {
	r := newRig(t)
	folder := t.TempDir()
	r.start("in", relay(func(s *node.Settings) {
		s.Folder, s.JobID, s.Failure = folder, ".", &node.Destination{Queue: "bad"}
		s.To = &node.Destination{Exec: []string{"sh", "-c", `echo "job $QDESK_ATTR_QDESK_JOB_ID" >> runs; exit 65`}}
	}))
	r.feed("apple")
	r.awaitQueue("bad", "apple")
	if runs, err := os.ReadFile(filepath.Join(folder, "runs")); string(runs) != "job apple\n" {
		t.Errorf("the program ran for %q, %v", runs, err)
	}
}

func TestManualConfirmLeavesTheDeleteToTheConsumer(t *testing.T) {
	r := newRig(t)
	r.start("in", relay(func(s *node.Settings) { s.Confirm, s.Hold = node.ConfirmManual, time.Hour }))
	r.feed("apple")
	r.awaitQueue("to", "apple")
	r.awaitCounter(node.CounterHeld, 0)
	r.awaitQueue("from", "apple")
	receipt, _ := r.browse("to")[0].Attribute(node.ReceiptAttribute)
	r.check(r.conn.Confirm(r.Context(), "from", []string{receipt})[0])
	r.awaitQueue("from")
}

func TestReceiveSettingsAreChecked(t *testing.T) {
	for want, change := range map[string]func(*node.Settings){
		"needs a queue to read": func(s *node.Settings) { s.From = nil },
		"own source":            func(s *node.Settings) { s.To.Queue = "from" },
		"never deletes":         func(s *node.Settings) { s.Confirm = node.ConfirmAuto },
		"max_messages":          func(s *node.Settings) { s.MaxMessages = 11 },
		"content_dedup needs":   func(s *node.Settings) { s.ContentDedup = true },
		"sequence_key":          func(s *node.Settings) { s.SequenceKey = ".[" },
		"subject is a key of":   func(s *node.Settings) { s.Subject = "A" },
	} {
		if err := relay(change).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
