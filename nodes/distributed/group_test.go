package distributed_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
	"qdesk/nodes/distributed"
)

// group is a real engine, a sender, and members whose work the test decides.
type group struct {
	*testing.T
	store  store.LedgerStore
	sender *certified.Sender
	sent   int

	mu         sync.Mutex
	advisories []string
	// worked lists the bodies that each member finished.
	worked map[string][]string
}

func newGroup(t *testing.T) *group {
	t.Parallel()
	g := &group{T: t, store: natstest.Start(t), worked: map[string][]string{}}
	var err error
	g.sender, err = certified.OpenSender(t.Context(), g.store, certified.SenderConfig{
		Name: "OUT", MaxBytes: 64 << 20, AddListeners: []certified.Agreement{{Listener: "GROUP", Subject: "T.A"}},
	})
	g.check(err)
	t.Cleanup(func() { _ = g.sender.Close() })
	return g
}

func (g *group) check(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func profile(name string, weight, tasks, schedulerWeight int) distributed.Profile {
	return distributed.Profile{
		Name: name, Subject: "T.>", WorkerWeight: weight, WorkerTasks: tasks, SchedulerWeight: schedulerWeight,
		Heartbeat: 100 * time.Millisecond, Activation: 2 * time.Second,
	}
}

// work reports whether a task succeeded.
type work func(ctx context.Context, body string) bool

func succeed(context.Context, string) bool { return true }

func hang(ctx context.Context, _ string) bool {
	<-ctx.Done()
	return false
}

type member struct {
	*distributed.Member
	leave func()
}

func (g *group) join(p distributed.Profile, do work) member {
	g.Helper()
	m, err := distributed.Join(g.Context(), g.store, distributed.Config{Group: "GROUP", Profile: p, Advise: func(e backend.Entry) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.advisories = append(g.advisories, e.Name+" "+e.Summary)
	}, Overflow: g.wantNone, Unassigned: g.wantNone})
	g.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	for _, slot := range m.Slots() {
		serving.Go(func() {
			for ctx.Err() == nil {
				if batch, err := slot.Next(ctx); err == nil && do(ctx, string(batch[0].Message.Body)) {
					g.mu.Lock()
					g.worked[p.Name] = append(g.worked[p.Name], string(batch[0].Message.Body))
					g.mu.Unlock()
					_ = slot.Confirm(ctx)
				}
			}
		})
	}
	leave := sync.OnceFunc(func() {
		cancel()
		serving.Wait()
		g.check(m.Close())
	})
	g.Cleanup(leave)
	return member{m, leave}
}

// wantNone takes the uncertified tasks that a scheduler gives up. These tests send none.
func (g *group) wantNone(tasks []certified.Delivery) {
	if len(tasks) > 0 {
		g.Errorf("the scheduler gave up %v", tasks)
	}
}

// send numbers the bodies from 1, like the ledger.
func (g *group) send(count int) {
	g.Helper()
	messages := make([]certified.Outgoing, count)
	for i := range messages {
		g.sent++
		messages[i] = certified.Outgoing{Subject: "T.A", Message: backend.Message{Body: []byte(strconv.Itoa(g.sent))}}
	}
	_, err := g.sender.Send(g.Context(), messages)
	g.check(err)
}

func (g *group) await(what string, condition func() bool) {
	g.Helper()
	backendtest.Eventually(g, what, func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return condition()
	})
}

func (g *group) advised(start string) bool {
	return slices.ContainsFunc(g.advisories, func(a string) bool { return strings.HasPrefix(a, start) })
}

func (g *group) awaitAdvisory(start string) {
	g.Helper()
	g.await(start, func() bool { return g.advised(start) })
}

func (g *group) awaitConfirmed(want int) {
	g.Helper()
	backendtest.Eventually(g, "the group to have confirmed "+strconv.Itoa(want), func() bool {
		ledger, err := certified.Review(g.Context(), g.store, "OUT", "T.A")
		g.check(err)
		listeners := ledger.Rows[0].Listeners
		return len(listeners) == 1 && listeners[0].LastConfirmed == uint64(want)
	})
}

func (g *group) expectWorked(name string, want int) {
	g.Helper()
	g.await(name+" to have finished "+strconv.Itoa(want), func() bool { return len(g.worked[name]) == want })
}

// sendSingly leaves every worker available for each task.
func (g *group) sendSingly(count int) {
	for range count {
		g.send(1)
		g.awaitConfirmed(g.sent)
	}
}

func TestHeaviestAvailableWorkerGetsTheTask(t *testing.T) {
	g := newGroup(t)
	g.join(profile("light", 1, 1, 0), succeed)
	heavy := g.join(profile("heavy", 5, 2, 0), func(ctx context.Context, body string) bool { return len(body) == 1 || hang(ctx, body) })
	g.join(profile("boss", 9, 0, 1), nil)
	g.sendSingly(9)
	g.expectWorked("heavy", 9)

	g.send(12)
	g.expectWorked("light", 10)
	if held := heavy.Report().Held; held != 2 {
		t.Errorf("a worker of 2 tasks holds %d", held)
	}
	heavy.leave()
	g.expectWorked("light", 12)
	g.awaitConfirmed(21)
}

func TestEqualWorkersShare(t *testing.T) {
	g := newGroup(t)
	g.join(profile("a", 1, 2, 0), succeed)
	g.join(profile("b", 1, 2, 1), succeed)
	g.sendSingly(8)
	g.expectWorked("a", 4)
	g.expectWorked("b", 4)
}

func TestHeaviestMemberSchedules(t *testing.T) {
	g := newGroup(t)
	never := g.join(profile("never", 1, 1, 0), succeed)
	if trouble := never.Trouble(); !strings.Contains(trouble, "scheduler_weight 0") || never.Report().Role != distributed.Worker {
		t.Errorf("alone, a member of weight 0 is a %s and says %q", never.Report().Role, trouble)
	}
	low := g.join(profile("low", 1, 0, 1), nil)
	g.sendSingly(1)
	high := g.join(profile("high", 1, 0, 2), nil)
	g.awaitAdvisory("QUEUE.SCHEDULER.INACTIVE.GROUP low")
	g.awaitAdvisory("QUEUE.SCHEDULER.ACTIVE.GROUP high")
	g.sendSingly(1)
	if role := low.Report().Role; role != distributed.Standby {
		t.Errorf("the lighter member is a %s", role)
	}
	high.leave()
	g.sendSingly(1)
	g.expectWorked("never", 3)
}

func TestFailingTaskStopsNoOtherAndIsWarnedOf(t *testing.T) {
	g := newGroup(t)
	g.join(profile("only", 1, 1, 1), func(_ context.Context, body string) bool { return body != "2" })
	g.send(1500)
	g.expectWorked("only", 1499)
	g.awaitAdvisory("QUEUE.TASK.STALLED.GROUP T.A 2 from OUT")
	g.awaitConfirmed(1)
	_, err := g.sender.Apply(t.Context(), certified.Command{Op: certified.OpExpireMessages, Subject: "T.A", Seqno: 2})
	g.check(err)
	g.awaitConfirmed(1500)
	g.await("no false gap", func() bool { return !g.advised("DELIVERY.UNAVAILABLE") })
}

func TestFailedTaskGoesToAnotherWorker(t *testing.T) {
	g := newGroup(t)
	g.join(profile("sound", 1, 1, 0), succeed)
	g.join(profile("broken", 5, 1, 1), func(context.Context, string) bool { return false })
	g.sendSingly(2)
	g.expectWorked("sound", 2)
}

func TestCompleteTimeReassigns(t *testing.T) {
	g := newGroup(t)
	g.join(profile("quick", 1, 1, 0), succeed)
	p := profile("slow", 5, 1, 1)
	p.CompleteTime = 200 * time.Millisecond
	slow := g.join(p, hang)
	g.sendSingly(1)
	g.expectWorked("quick", 1)
	g.await("the slow worker to hold its copy", func() bool { return slow.Report().Held == 1 })
}

func TestDifferingMembersAreWarnedOf(t *testing.T) {
	g := newGroup(t)
	subject, timing := profile("subject", 9, 1, 0), profile("timing", 1, 1, 0)
	subject.Subject, timing.Heartbeat = "U.>", 200*time.Millisecond
	g.join(subject, succeed)
	g.join(timing, succeed)
	g.join(profile("boss", 1, 0, 1), nil)
	g.awaitAdvisory("QUEUE.MEMBER.MISMATCH.GROUP subject has subject U.>, heartbeat 100ms and activation 2s, but boss")
	g.awaitAdvisory("QUEUE.MEMBER.MISMATCH.GROUP timing has subject T.>, heartbeat 200ms and activation 2s, but boss")
	g.sendSingly(1)
	g.expectWorked("timing", 1)
}

// A frozen process keeps its connection, and so its hold on the listener's name.
func TestSchedulerPassesOverAFrozenListener(t *testing.T) {
	g := newGroup(t)
	stop, err := g.store.Answer(t.Context(), "listener GROUP", func([]byte) []byte {
		<-t.Context().Done()
		return nil
	})
	g.check(err)
	defer stop()
	g.send(1)
	g.join(profile("heir", 1, 1, 1), succeed)
	g.expectWorked("heir", 1)
}
