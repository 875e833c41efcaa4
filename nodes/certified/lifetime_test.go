package certified_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/nodes/certified"
)

func (w *world) awaitReview(want string) {
	w.t.Helper()
	backendtest.Eventually(w.t, "the ledger to read "+want, func() bool { return w.review() == want })
}

func (w *world) sendWithin(s *certified.Sender, subject string, limits ...time.Duration) {
	w.t.Helper()
	messages := outgoing(slices.Repeat([]string{subject}, len(limits))...)
	for i, limit := range limits {
		messages[i].TimeLimit = limit
	}
	_, err := s.Send(w.t.Context(), messages)
	w.check(err)
}

func TestOwnTimeLimitNeverTakesAnotherMessage(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.sendWithin(s, "A", 1, 1, 0, 1, time.Hour, 1)
	w.check(s.Close())
	s = w.sender(held("BILLING A"))
	w.awaitReview("A 6/4 BILLING:0+4")
	w.apply(s, certified.ExpireMessages("A", 3))
	w.awaitReview("A 6/2 BILLING:0+2")
	w.expect(w.listener("BILLING", "A"), "A5 A6")
}

func TestOwnTimeLimitOutlastsTheSenders(t *testing.T) {
	w := newWorld(t)
	config := held("BILLING A")
	config.TimeLimit = time.Millisecond
	w.sendWithin(w.sender(config), "A", 0, 0, time.Hour, 0)
	w.awaitReview("A 4/2 BILLING:0+2")
}

func TestOnlyATransientListenerEndsWithItsProcess(t *testing.T) {
	w := newWorld(t)
	config := held()
	s := w.sender(config)
	w.send(s, "A")
	for _, name := range []string{"GONE", "HEIR"} {
		w.listenerWith(certified.ListenerConfig{Name: name, Pattern: "*", Memory: true}).Kill()
	}
	w.listenerWith(certified.ListenerConfig{Name: "LIVE", Pattern: "A", Memory: true})
	old := certified.ListenerConfig{Name: "OLD", Pattern: "A", Memory: true, RequestOld: true}
	w.listenerWith(old).Kill()
	w.send(s, "A")
	w.check(s.Close())
	w.listener("HEIR", "*").Kill()

	config.AbsenceLimit = time.Millisecond
	s = w.sender(config)
	w.awaitAdvisory("DELIVERY.FAILED.A", "A 2 dropped (the listener's memory ledger ended), unconfirmed by GONE")
	w.send(s, "B")
	equal(t, w.review(), "A 2/1 HEIR:1+1 LIVE:1+1 OLD:1+1, B 1/1 HEIR:0+1")
	known := len(w.advisories("REGISTRATION.DISCOVERY.A"))
	w.expect(w.listenerWith(old), "A2")
	equal(t, len(w.advisories("REGISTRATION.DISCOVERY.A")), known+1)
}

func TestSweepLeavesWhatIsHeldPromisedOrSentOnSinceThePreview(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING HELD"))
	w.send(s, "HELD SPENT BUSY PROMISED")
	w.apply(s, certified.AddListener("AUDIT", "PROMISED"))
	w.check(s.Close())
	s = w.sender(held("BILLING HELD"))
	equal(t, w.apply(s, certified.Sweep(">", time.Hour)).Changes, false)

	command := certified.Sweep(">", time.Nanosecond)
	preview, err := s.Preview(t.Context(), command)
	w.check(err)
	equal(t, []int{len(preview.Swept.Subjects), preview.Swept.Promised}, []int{2, 1})
	w.send(s, "BUSY LATE")
	command.Only = &preview.Swept
	w.apply(s, command)
	equal(t, w.review(), "BUSY 2/0, HELD 1/1 BILLING:0+1, LATE 1/0, PROMISED 1/0 AUDIT:1+0")
	equal(t, w.send(s, "SPENT"), []uint64{1})
}

// awaitShape waits for an advisory, and checks its class, its fields and that it has an explanation.
func (w *world) awaitShape(name string, class backend.Class, fields string) {
	w.t.Helper()
	w.awaitAdvisory(name, "")
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.entries[slices.IndexFunc(w.entries, func(e backend.Entry) bool { return e.Name == name })]
	var got []string
	for _, field := range entry.Fields {
		got = append(got, field.Name)
	}
	equal(w.t, []any{entry.Source, entry.Class, strings.Join(got, " "), activity.Explain(entry) != ""}, []any{backend.SourceRVCM, class, fields, true})
}

func TestEveryAdvisoryHasItsClassAndFields(t *testing.T) {
	w := newWorld(t)
	config := held()
	config.NoResponseEvery = time.Millisecond
	s := w.sender(config)
	w.send(s, "A")
	l := w.listener("BILLING", "A")
	w.awaitShape("REGISTRATION.DISCOVERY.A", backend.ClassInfo, "subject sender")
	w.awaitShape("REGISTRATION.REQUEST.A", backend.ClassInfo, "subject listener")
	w.awaitShape("REGISTRATION.CERTIFIED.A", backend.ClassInfo, "subject sender seqno_begin")
	w.send(s, "A A")
	w.awaitShape("DELIVERY.NO_RESPONSE.BILLING", backend.ClassWarn, "listener unconfirmed")
	w.apply(s, certified.ExpireMessages("A", 2))
	w.awaitShape("DELIVERY.FAILED.A", backend.ClassError, "subject seqno listener reason")
	w.expect(l, "A3")
	w.awaitShape("DELIVERY.UNAVAILABLE.A", backend.ClassError, "subject sender seqno_begin seqno_end")
	w.awaitShape("DELIVERY.CONFIRM.A", backend.ClassInfo, "subject seqno listener")
	w.awaitShape("DELIVERY.COMPLETE.A", backend.ClassInfo, "subject seqno")

	w.check(s.Close())
	s = w.sender(config)
	w.apply(s, certified.RemoveListener("BILLING", "A"))
	w.check(s.Close())
	for range 3 {
		_, err := l.Look(t.Context())
		w.check(err)
	}
	w.awaitShape("REGISTRATION.MOVED."+senderName, backend.ClassInfo, "name address")
	w.awaitShape("REGISTRATION.CLOSED.A", backend.ClassInfo, "subject listener seqno_last_sent seqno_last_confirmed")
	w.awaitShape("REGISTRATION.NOT_CERTIFIED.A", backend.ClassWarn, "subject sender")
	w.awaitShape("REGISTRATION.NO_RESPONSE.A", backend.ClassWarn, "subject sender")

	_, err := certified.OpenListener(t.Context(), w.store, certified.ListenerConfig{Name: "BILLING", Pattern: "A", Advise: w.advise})
	w.awaitShape("REGISTRATION.COLLISION.BILLING", backend.ClassError, "name confl_addr")
	// The holder reports first and names the newcomer, whose own report and error name the holder.
	both := w.advisories("REGISTRATION.COLLISION.BILLING")
	equal(t, len(both) == 2 && both[0] != both[1], true)
	holder, _, _ := strings.Cut(both[1], " also claims")
	equal(t, strings.HasPrefix(holder, "pid ") && strings.Contains(err.Error(), holder), true)
}

func TestStalledListenerLearnsOfASubjectForgottenBeforeARestart(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	l := w.listener("BILLING", "A")
	w.send(s, "A")
	w.apply(s, certified.RemoveSendState("A", true))
	w.check(s.Close())
	w.sender(held())
	batch, err := l.Look(t.Context())
	w.check(err)
	equal(t, slices.ContainsFunc(batch, func(d certified.Delivery) bool { return d.Certified }), false)
	equal(t, len(w.advisories("REGISTRATION.NOT_CERTIFIED.A")), 1)
}
