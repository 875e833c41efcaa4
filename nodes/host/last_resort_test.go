package host_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/retry"
	"qdesk/backend/rv/rvtest"
	"qdesk/backend/store"
	"qdesk/messages/trash"
	"qdesk/nodes/node"
)

func (r *rig) openBin(origin trash.Origin, action string) *trash.Bin {
	if r.trash == nil {
		return nil
	}
	return r.trash.Open(origin, action, "test")
}

// trashed returns the messages of an action's entries, and those entries.
func (r *rig) trashed(action string) (messages []backend.Message, entries []trash.Entry) {
	r.Helper()
	all, err := r.trash.List()
	r.check(err)
	for _, entry := range slices.Backward(all) {
		if entry.Action != action {
			continue
		}
		entries = append(entries, entry)
		for message, err := range r.trash.Messages(entry) {
			r.check(err)
			messages = append(messages, message)
		}
	}
	return messages, entries
}

func bodiesOf(messages []backend.Message) (bodies []string) {
	for _, message := range messages {
		bodies = append(bodies, string(message.Body))
	}
	return bodies
}

func (r *rig) awaitTrash(action string, want ...string) {
	r.Helper()
	backendtest.Eventually(r, action+" to put in the trash "+strings.Join(want, ", "), func() bool {
		messages, _ := r.trashed(action)
		return slices.Equal(bodiesOf(messages), want)
	})
}

func numbers(count int) []string {
	bodies := make([]string, count)
	for i := range bodies {
		bodies[i] = strconv.Itoa(i)
	}
	return bodies
}

// publish returns once the messages have reached the rig's connection, which is also the nodes'.
func (r *rig) publish(bodies ...string) {
	r.Helper()
	copies := make([]store.LedgerMessage, len(bodies))
	for i, message := range messagesOf(bodies...) {
		copies[i] = store.LedgerMessage{Subject: "A.X", Message: message}
	}
	r.check(r.conn.Ledger("").Announce(copies))
	_, err := r.conn.Publish(r.Context(), "ELSEWHERE", backend.Message{})
	r.check(err)
}

func reliableListener() node.Settings {
	return node.Settings{Kind: node.Input, Subject: "A.>", To: &node.Destination{Queue: "to"}}
}

// everyListener is each kind of input node that can hear uncertified messages.
func everyListener() map[string]node.Settings {
	return map[string]node.Settings{"reliable": reliableListener(), "certified": listener("", ""), "member": queueMember("", "")}
}

func TestStopPutsWhatCannotBeDeliveredInTheTrash(t *testing.T) {
	for kind, settings := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			r.down.Store(true)
			r.start("in", settings)
			bodies := numbers(3000) // more than a scheduler's board takes
			r.publish(bodies[0])
			r.awaitRetries(1)
			r.publish(bodies[1:]...)
			left, err := r.nodes.StopAndAccount(t.Context(), "in", "test")
			r.check(err)

			kept, entries := r.trashed("node stop")
			if !slices.Equal(bodiesOf(kept), bodies) || len(entries) != 1 {
				t.Fatalf("the trash has %d messages in %d entries", len(kept), len(entries))
			}
			if left.Trashed != 3000 || left.Lost != 0 || !slices.Equal(left.Entries, []string{entries[0].ID}) {
				t.Errorf("the stop says %+v", left)
			}
			if want := (trash.Origin{Context: "local", Queue: "to", Node: "in"}); entries[0].Origin != want {
				t.Errorf("the origin is %+v", entries[0].Origin)
			}
			r.awaitEntry(backend.ClassWarn, "DESTINATION.TRASH")
		})
	}
}

// closedQueues takes no message until it is opened.
type closedQueues struct {
	*nats.Conn
	open <-chan struct{}
}

func (g closedQueues) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	<-g.open
	return g.Conn.Send(ctx, queue, messages)
}

func TestStopDeliversTheBacklog(t *testing.T) {
	for kind, settings := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			open := make(chan struct{})
			settings.To.Context = "far"
			_, err := r.conn.CreateQueue(t.Context(), "to", nil)
			r.check(err)
			r.startOn(closedQueues{r.conn, open}, "in", settings)
			r.publish("0")
			r.awaitCounter(node.CounterReceived, 1)
			r.publish("1", "2", "3")
			stopped := make(chan error)
			go func() { stopped <- r.nodes.Stop(t.Context(), "in", "test") }()
			backendtest.Eventually(t, "the stop to begin", func() bool { return r.status("in").State != node.Running })
			close(open)
			r.check(<-stopped)
			r.awaitQueue("to", "0", "1", "2", "3")
			r.awaitTrash("node stop")
		})
	}
}

// lateTails give a node nothing before it stops, so that all is still in the subscription's buffer then.
type lateTails struct{ backend.Conn }

type lateTail struct {
	backend.Tail
	stopped bool
}

func (l lateTails) Tail(ctx context.Context, topic string) (backend.Tail, error) {
	tailer, err := backend.As[backend.Tailer](l.Conn, "tail")
	if err != nil {
		return nil, err
	}
	tail, err := tailer.Tail(ctx, topic)
	return &lateTail{Tail: tail}, err
}

func (l *lateTail) Next(ctx context.Context) (backend.Message, error) {
	if l.stopped {
		return l.Tail.Next(ctx)
	}
	<-ctx.Done()
	l.stopped = true
	return backend.Message{}, ctx.Err()
}

func TestStopEmptiesTheSubscriptionsBuffer(t *testing.T) {
	for _, transport := range []string{"engine", "daemon"} {
		t.Run(transport, func(t *testing.T) {
			r := newRig(t)
			var far interface {
				backend.Conn
				backend.Publisher
			} = r.conn
			if transport == "daemon" {
				far = rvtest.Start(t).Connect(t)
			}
			settings := reliableListener()
			settings.Context = "far"
			r.startOn(lateTails{far}, "in", settings)
			bodies := []string{r.encoded(), r.encoded(), r.encoded()}
			for _, message := range messagesOf(bodies...) {
				_, err := far.Publish(t.Context(), "A.X", message)
				r.check(err)
			}
			r.check(r.nodes.Stop(t.Context(), "in", "test"))
			r.awaitQueue("to", bodies...)
		})
	}
}

func TestWhatFindsNoRoomToWaitGoesToTheTrash(t *testing.T) {
	for kind, settings := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			r.down.Store(true)
			in := r.start("in", settings)
			r.publish("in hand")
			r.awaitRetries(1)
			sent, large := 1, strings.Repeat("x", 4<<20)
			for ; !r.status("in").Counter(node.CounterTrashed).Known; sent++ {
				if sent == 80 {
					t.Fatal("nothing went to the trash")
				}
				r.publish(large)
			}
			r.check(in.Stop())
			entries, err := r.trash.List()
			r.check(err)
			kept := map[string]int{}
			for _, entry := range entries {
				kept[entry.Action] += int(entry.Messages)
			}
			if kept["node overflow"] == 0 || kept["node overflow"]+kept["node stop"] != sent {
				t.Errorf("the trash has %v of %d", kept, sent)
			}
		})
	}
}

func TestRefusedAndMalformedMessagesGoToTheTrash(t *testing.T) {
	for kind, settings := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			settings.Parse = node.CSV
			r.start("in", settings)
			flood := slices.Repeat([]string{"poison"}, 200)
			r.publish(append(flood, `"open`, "good")...)
			r.awaitQueue("to", "good")
			r.awaitTrash("node refused", flood...)
			r.awaitTrash("node malformed", `"open`)
			kept, entries := r.trashed("node refused")
			if why := kept[0].Details.Get(node.ErrorAttribute).String(); len(entries) != 1 || !strings.Contains(why, "refuses it") {
				t.Errorf("%d entries, and the reason is %q", len(entries), why)
			}
			r.awaitCounter(node.CounterTrashed, 201)
		})
	}
}

func TestWhatCatchDoesNotTakeGoesToTheTrash(t *testing.T) {
	for _, exit := range []string{"65", "1"} {
		t.Run("exit "+exit, func(t *testing.T) {
			r := newRig(t)
			settings := reliableListener()
			settings.Catch = &node.Destination{Exec: []string{"sh", "-c", "exit " + exit}}
			r.start("in", settings)
			r.publish("poison", "good")
			r.awaitQueue("to", "good")
			r.awaitTrash("node refused", "poison")
		})
	}
}

func TestAMessageIsLostOnlyWithoutATrashThatTakesIt(t *testing.T) {
	for want, bin := range map[string]*trash.Trash{"trash: false": nil, "will not fit": trash.New(t.TempDir(), trash.Limits{MaxSize: 1})} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.trash = bin
			r.down.Store(true)
			in := r.start("in", reliableListener())
			r.publish("in hand", "1", "2")
			r.awaitRetries(1)
			r.check(in.Stop())
			if left := in.Leftovers(); left.Lost != 3 || left.Trashed != 0 || !strings.Contains(left.String(), want) {
				t.Errorf("the node left %q", left)
			}
			r.awaitEntry(backend.ClassError, "DESTINATION.LOST")
		})
	}
}

func TestASchedulerThatIsReplacedTrashesItsUncertifiedTasks(t *testing.T) {
	r := newRig(t)
	settings := queueMember("", "")
	settings.WorkerTasks = new(0)
	r.start("in", settings)
	r.publish("1", "2")
	settings.SchedulerWeight = new(5)
	r.start("heavier", settings)
	r.awaitTrash("node resigned", "1", "2")
}

func TestASinkThatEndsTrashesItsReliableMessages(t *testing.T) {
	for _, action := range []string{"node stop", "node failed"} {
		t.Run(action, func(t *testing.T) {
			r := newSinkRig(t)
			r.listen(node.Reliable)
			if action == "node failed" {
				r.settings.ReconnectionPolicy, r.settings.ReconnectionBound, r.settings.Period = retry.BoundedRetry, new(2), new(time.Second)
			}
			hosted := r.startSink()
			r.manager.Stop()
			r.publish("1,ann", "2,bob", "3,cy")
			if action == "node stop" {
				r.awaitReconnecting(true)
				r.check(hosted.Stop())
			}
			if left := hosted.Leftovers(); left.Trashed != 3 {
				t.Errorf("the node left %q", left)
			}
			r.awaitTrash(action, "1,ann", "2,bob", "3,cy")
		})
	}
}
