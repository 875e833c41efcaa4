package certified_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"qdesk/backend/backendtest"
	"qdesk/backend/nats/natstest"
	"qdesk/nodes/certified"
)

// TestLedgerFollowsTheModel runs longer with -rapid.checks and -rapid.seed.
func TestLedgerFollowsTheModel(t *testing.T) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.steps": "60", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		equal(t, flag.Set(name, value), nil)
	}
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		tb := oneCase{t, rt}
		engine := natstest.NewEngine(tb)
		r := &modelRun{
			w: &world{t: tb, engine: engine, store: engine.Connect()}, listeners: map[string]*certified.Listener{}, uncertified: map[string]bool{},
			m: &model{sent: map[string]uint64{}, confirmed: map[certified.Agreement]uint64{}, banned: map[string]bool{}, registered: map[string]bool{}},
		}
		r.sender = r.w.sender(held())
		rt.Repeat(map[string]func(*rapid.T){
			"send": r.send, "send more": r.send, "receive": r.receive, "receive more": r.receive,
			"command": r.command, "another command": r.command,
			"listener": r.toggleListener, "sender": r.toggleSender, "engine": r.restartEngine,
			"": func(*rapid.T) { equal(tb, r.w.review(), r.m.review()) },
		})
	})
}

// oneCase makes the test helpers fail, and clean up after, a single case.
type oneCase struct {
	testing.TB
	rapid *rapid.T
}

func (c oneCase) Cleanup(f func())                  { c.rapid.Cleanup(f) }
func (c oneCase) Fatal(args ...any)                 { c.rapid.Fatal(args...) }
func (c oneCase) Fatalf(format string, args ...any) { c.rapid.Fatalf(format, args...) }

// modelRun does each step to a real ledger and to the model.
type modelRun struct {
	w           *world
	m           *model
	sender      *certified.Sender
	listeners   map[string]*certified.Listener
	uncertified map[string]bool
	restarted   bool
}

var (
	anySubject  = rapid.SampledFrom([]string{"A", "B"})
	anyListener = rapid.SampledFrom([]string{"ALL", "ONE"})
)

func (r *modelRun) needSender() {
	if r.sender == nil {
		r.sender = r.w.sender(held())
	}
}

func (r *modelRun) send(t *rapid.T) {
	subjects := rapid.SliceOfN(anySubject, 1, 4).Draw(t, "subjects")
	r.needSender()
	messages := outgoing(subjects...)
	var want []uint64
	for i, subject := range subjects {
		sent := r.m.send(subject)
		messages[i].Message.Body, want = []byte(sent.body), append(want, sent.seqno)
	}
	got, err := r.sender.Send(t.Context(), messages)
	r.w.check(err)
	equal(r.w.t, got, want)
}

func (r *modelRun) command(t *rapid.T) {
	listener, subject := anyListener.Draw(t, "listener"), anySubject.Draw(t, "subject")
	command := rapid.SampledFrom([]certified.Command{
		certified.AddListener(listener, subject), certified.RemoveListener(listener, subject),
		certified.ExpireMessages(subject, rapid.Uint64Range(1, r.m.sent[subject]+1).Draw(t, "seqno")),
		certified.AllowListener(listener), certified.Sweep(">", 0), certified.DisallowListener(listener),
		certified.RemoveSendState(subject, false), certified.RemoveSendState(subject, true),
	}).Draw(t, "command")
	r.needSender()
	before := r.m.total()
	if r.m.apply(command) {
		equal(r.w.t, r.w.apply(r.sender, command).Messages, before-r.m.total())
	} else if _, err := r.sender.Apply(t.Context(), command); err == nil {
		t.Fatal("the command was not refused")
	}
}

func (r *modelRun) open(t *rapid.T, name string) {
	config := certified.ListenerConfig{Name: name, Pattern: patterns[name], RequestOld: rapid.IntRange(0, 3).Draw(t, "gives up at 3") < 3}
	l, err := certified.OpenListener(t.Context(), r.w.store, config)
	r.w.check(err)
	t.Cleanup(func() { _ = l.Close() })
	r.listeners[name] = l
	for subject, sent := range r.m.sent {
		if !config.RequestOld && hears(name, subject) && r.m.agreed(name, subject) {
			r.m.confirm(name, subject, sent)
		}
	}
	if r.sender != nil {
		r.m.register(name)
	}
}

func (r *modelRun) toggleListener(t *rapid.T) {
	name := anyListener.Draw(t, "listener")
	if r.listeners[name] == nil {
		r.open(t, name)
		return
	}
	r.listeners[name].Kill()
	delete(r.listeners, name)
}

func (r *modelRun) receive(t *rapid.T) {
	name := anyListener.Draw(t, "listener")
	if r.listeners[name] == nil {
		r.open(t, name)
	}
	if r.sender != nil {
		r.m.register(name)
	}
	due, batch := r.m.due(name), r.look(t, name)
	if len(batch) == 0 {
		// A poll can be spent on copies of messages that have since been dropped.
		batch = r.look(t, name)
	}
	var got []string
	for _, d := range batch {
		got = append(got, fmt.Sprint(d.Subject, d.Seqno, string(d.Message.Body)))
	}
	equal(r.w.t, got, due[:min(max(len(got), 1), len(due))])
	// The draw does not depend on the batch, whose length is a matter of timing.
	batch = batch[:min(rapid.IntRange(0, 6).Draw(t, "confirms"), len(batch))]
	r.w.check(r.listeners[name].Confirm(t.Context(), batch...))
	for _, d := range batch {
		r.m.confirm(name, d.Subject, d.Seqno)
	}
}

// look returns the certified deliveries, and checks that no other comes twice.
func (r *modelRun) look(t *rapid.T, name string) []certified.Delivery {
	batch, err := r.listeners[name].Look(t.Context())
	r.w.check(err)
	return slices.DeleteFunc(batch, func(d certified.Delivery) bool {
		if !d.Certified {
			key := name + string(d.Message.Body)
			equal(r.w.t, r.uncertified[key] || d.Seqno != 0, false)
			r.uncertified[key] = true
		}
		return !d.Certified
	})
}

func (r *modelRun) toggleSender(*rapid.T) {
	if r.sender == nil {
		r.needSender()
		return
	}
	r.w.check(r.sender.Close())
	r.sender = nil
}

// restartEngine is slow, so a case has one at most, once there is something to lose.
func (r *modelRun) restartEngine(t *rapid.T) {
	if r.restarted || r.m.total() < 3 {
		t.Skip("no restart now")
	}
	r.restarted = true
	r.w.engine.Restart()
	backendtest.Eventually(r.w.t, "the connection to come back", func() bool {
		_, err := certified.Review(t.Context(), r.w.store, senderName, "")
		return err == nil
	})
}
