package certified_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
)

func TestNumbersCountBySubjectAndOutliveTheirMessages(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held())
	equal(t, w.send(s, "A B A A B"), []uint64{1, 1, 2, 3, 2})
	equal(t, w.review(), "A 3/0, B 2/0")
	w.check(s.Close())
	equal(t, w.stored(), 0)
	w.engine.Restart()
	equal(t, w.send(w.sender(held()), "B A C"), []uint64{3, 4, 1})
}

func TestPreregisteredListenerDrainsWhileTheSenderIsDown(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.send(s, "A A B A")
	w.check(s.Close())
	equal(t, w.review(), "A 3/3 BILLING:0+3, B 1/0")
	w.expect(w.listener("BILLING", "A"), "A1 A2 A3")
	equal(t, w.review(), "A 3/0 BILLING:3+0, B 1/0")
	w.sender(held())
	equal(t, w.stored(), 0)
}

func TestMessagesArriveWhole(t *testing.T) {
	w := newWorld(t)
	const subject, name = "ORDERS.NEW YORK.ü$:%20", "Büro $1.a:b"
	config := held()
	config.AddListeners = []certified.Agreement{{Listener: name, Subject: subject}}
	sent := backend.Message{Body: []byte{0, 0xff}, GroupID: "g", Attributes: []backend.Attribute{
		backend.TextAttribute("Nats-Expected-Last-Sequence", "7\r\n"), backend.TextAttribute("Status", "404"),
	}}
	_, err := w.sender(config).Send(t.Context(), []certified.Outgoing{{Subject: subject, Message: sent}, {Subject: subject}})
	w.check(err)
	got := w.next(w.listener(name, "ORDERS.>"))
	equal(t, len(got), 2)
	equal(t, got[0].Message, sent)
	equal(t, []string{got[0].Subject, got[0].Sender}, []string{subject, senderName})
}

func TestRequestOldFalseGivesUpTheBacklog(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.send(s, "A A")
	l := w.listenerWith(certified.ListenerConfig{Name: "BILLING", Pattern: "A"})
	equal(t, w.review(), "A 2/0 BILLING:2+0")
	w.send(s, "A")
	w.expect(l, "A3")
	w.awaitAdvisory("DELIVERY.CONFIRM.A", "BILLING confirmed A 3")
	equal(t, len(w.advisories("DELIVERY.CONFIRM.A")), 1)
	equal(t, len(w.advisories("DELIVERY.UNAVAILABLE.A")), 0)
}

func TestDiscoveryThenRegistration(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held())
	l := w.listener("BILLING", "*")
	w.send(s, "A")
	first := w.next(l)
	equal(t, names(first)+" "+first[0].Sender, "A? "+senderName)
	w.idleUntil(l, "A 1/0 BILLING:1+0")
	w.send(s, "A B")
	w.expect(l, "A2 B1")
	w.awaitAdvisory("REGISTRATION.DISCOVERY.A", senderName)
	w.awaitAdvisory("REGISTRATION.REQUEST.A", "BILLING")
	w.awaitAdvisory("REGISTRATION.CERTIFIED.A", "from number 2")
	w.awaitAdvisory("DELIVERY.COMPLETE.B", "B 1")
	backendtest.Eventually(t, "confirmed messages to go", func() bool { return w.stored() == 0 })

	w.check(w.store.Ledger("").Announce([]store.LedgerMessage{{Subject: "C"}}))
	plain := w.next(l)
	equal(t, names(plain)+plain[0].Sender, "C?")
}

func TestSwitchToCertifiedHasNoGapOrDuplicate(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held())
	l := w.listener("BILLING", "A")
	const count = 1500
	failed := make(chan error, 1)
	go func() {
		var err error
		for i := 1; i <= count && err == nil; i++ {
			_, err = s.Send(t.Context(), []certified.Outgoing{{Subject: "A", Message: backend.Message{Body: fmt.Append(nil, i)}}})
		}
		failed <- err
	}()
	var got []certified.Delivery
	for len(got) < count {
		batch := w.next(l)
		w.check(l.Confirm(t.Context(), batch...))
		got = append(got, batch...)
	}
	w.check(<-failed)
	for i, d := range got {
		equal(t, string(d.Message.Body), fmt.Sprint(i+1))
	}
	equal(t, []bool{got[0].Certified, got[count-1].Certified}, []bool{false, true})
}

func TestListenerGetsNothingFromBeforeItsAgreement(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("AUDIT A"))
	w.send(s, "A A")
	l := w.listener("BILLING", ">")
	w.send(s, "A")
	w.expect(l, "A3")
	equal(t, w.review(), "A 3/3 AUDIT:0+3 BILLING:3+0")
}

func TestWildcardListenerInheritsLiteralBacklog(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A", "AUDIT B"))
	w.send(s, "A B A B")
	l := w.listener("BILLING", "*")
	w.send(s, "B A")
	w.expect(l, "A1 A2 B3 A3")
	w.check(l.Close())
	// The pattern covers a subject that first appears while the listener is down.
	w.send(s, "C")
	w.expect(w.listener("BILLING", "*"), "C1")
	w.awaitAdvisory("REGISTRATION.MOVED.BILLING", "pid")
}

func TestUnconfirmedComeAgainAndConfirmedDoNot(t *testing.T) {
	w := newWorld(t)
	w.send(w.sender(held("BILLING A", "BILLING B")), "A B A B")
	l := w.listener("BILLING", "*")
	batch := w.next(l)
	equal(t, backend.KindOf(l.Confirm(t.Context(), batch[2])), backend.Invalid)
	w.check(l.Confirm(t.Context(), batch[1], batch[3]))
	batch = w.next(l)
	equal(t, names(batch), "A1 A2")
	w.check(l.Confirm(t.Context(), batch[0]))
	w.check(l.Close())
	_, err := l.Next(t.Context())
	equal(t, errors.Is(err, certified.ErrClosed), true)
	w.engine.Restart()
	w.expect(w.listener("BILLING", "*"), "A2")
}

func TestBothSurviveAnEngineRestart(t *testing.T) {
	w := newWorld(t)
	s, l := w.sender(held("BILLING A")), w.listener("BILLING", "A")
	w.send(s, "A A")
	w.engine.Restart()
	w.expect(l, "A1 A2")
	equal(t, w.send(s, "A"), []uint64{3})
	w.expect(l, "A3")
}

func TestMemoryLedgerEndsWithItsSender(t *testing.T) {
	w := newWorld(t)
	config := held("BILLING A")
	config.Memory = true
	s, l := w.sender(config), w.listener("BILLING", "A")
	w.send(s, "A A")
	w.expect(l, "A1 A2")
	w.send(s, "A")
	w.apply(s, certified.DisallowListener("SPY"))
	w.check(l.Close())
	w.check(s.Close())
	w.awaitAdvisory("DELIVERY.FAILED.A", "A 3 dropped")
	equal(t, w.review(), "")
	s = w.sender(config)
	equal(t, w.send(s, "A"), []uint64{1})
	w.expect(w.listener("BILLING", "A"), "A1")
	equal(t, w.apply(s, certified.AllowListener("SPY")).Changes, true)
}

func TestMemoryLedgerLostWithTheEngineIsReported(t *testing.T) {
	w := newWorld(t)
	config := held("BILLING A")
	config.Memory = true
	s := w.sender(config)
	w.send(s, "A A")
	l := w.listener("BILLING", "A")
	w.engine.Restart()
	equal(t, w.send(s, "A"), []uint64{3})
	w.expect(l, "A3")
	w.awaitAdvisory("DELIVERY.FAILED.A", "A 1 to 2 dropped (the engine lost the ledger)")
	w.awaitAdvisory("DELIVERY.UNAVAILABLE.A", "A 1 to 2")
}

func TestMemoryListenerEndsItsAgreements(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held())
	w.send(s, "A")
	l := w.listenerWith(certified.ListenerConfig{Name: "BILLING", Pattern: "*", Memory: true})
	equal(t, w.review(), "A 1/0 BILLING:1+0")
	w.check(l.Close())
	w.send(s, "A B")
	equal(t, w.review(), "A 2/0, B 1/0")
}

func TestChangedSettingsNeverDropMessages(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.send(s, strings.Repeat("A ", 50))
	w.check(s.Close())
	for _, config := range []certified.SenderConfig{{Name: senderName, Memory: true}, {Name: senderName, MaxBytes: 1000}} {
		_, err := certified.OpenSender(t.Context(), w.store, config)
		equal(t, backend.KindOf(err), backend.Invalid)
		equal(t, w.stored(), 50)
	}
	w.sender(certified.SenderConfig{Name: senderName, MaxBytes: 1 << 20})
	equal(t, w.review(), "A 50/50 BILLING:0+50")
}

func TestSecondHolderOfANameCollides(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.listener("BILLING", "A")
	_, err := certified.OpenSender(t.Context(), w.engine.Connect(), certified.SenderConfig{Name: senderName, Memory: true, Advise: w.advise})
	equal(t, errors.Is(err, certified.ErrCollision) && strings.Contains(err.Error(), "pid"), true)
	equal(t, len(w.advisories("REGISTRATION.COLLISION."+senderName)), 2)
	_, err = certified.OpenListener(t.Context(), w.store, certified.ListenerConfig{Name: "BILLING", Pattern: "A"})
	equal(t, errors.Is(err, certified.ErrCollision), true)
	equal(t, w.send(s, "A"), []uint64{1})
}

func TestFullLedgerRefusesSendsAndNothingElse(t *testing.T) {
	w := newWorld(t)
	config := held("BILLING A")
	config.MaxBytes = 4000
	s := w.sender(config)
	seqnos, err := s.Send(t.Context(), outgoing(strings.Fields(strings.Repeat("A ", 100))...))
	n := len(seqnos)
	if !errors.Is(err, store.ErrLedgerFull) || n == 0 || !strings.Contains(err.Error(), "4000 bytes") {
		t.Fatalf("stored %d: %v", n, err)
	}
	equal(t, w.review(), fmt.Sprintf("A %d/%d BILLING:0+%d", n, n, n))
	w.apply(s, certified.ExpireMessages("A", 5))
	equal(t, w.send(s, "A"), []uint64{uint64(n + 1)})
	// What nobody waits for makes room for more of its kind.
	equal(t, len(w.send(s, strings.Repeat("B ", 40))), 40)
}

func TestTimeLimitExpiresOnlyWhatIsOverdue(t *testing.T) {
	w := newWorld(t)
	config := held("BILLING A")
	config.TimeLimit = time.Hour
	s := w.sender(config)
	w.send(s, "A A A")
	w.check(s.Close())
	w.check(w.sender(config).Close())
	equal(t, w.review(), "A 3/3 BILLING:0+3")

	config.TimeLimit = time.Nanosecond
	s = w.sender(config)
	equal(t, w.advisories("DELIVERY.FAILED.A"), []string{"A 1 to 3 dropped (time limit), unconfirmed by BILLING"})
	w.send(s, "A")
	w.awaitAdvisory("DELIVERY.FAILED.A", "A 4 dropped")
	equal(t, w.review(), "A 4/0 BILLING:0+0")
}

func TestMessageMissingFromTheStoreIsUnavailable(t *testing.T) {
	w := newWorld(t)
	w.send(w.sender(held("BILLING A")), "A A A")
	w.check(w.store.Ledger(senderName).Purge(t.Context(), "A", 0))
	equal(t, w.stored(), 3)
	w.check(w.store.Ledger(senderName).Purge(t.Context(), "A", 1))
	l := w.listener("BILLING", "A")
	w.next(l)
	w.expect(l, "A2 A3")
	equal(t, w.advisories("DELIVERY.UNAVAILABLE.A"), []string{senderName + " no longer has A 1"})
}

func TestNoResponseRepeats(t *testing.T) {
	w := newWorld(t)
	config := held("BILLING A", "BILLING B")
	config.NoResponseEvery = time.Millisecond
	s := w.sender(config)
	w.send(s, "A B A")
	backendtest.Eventually(t, "two warnings", func() bool { return len(w.advisories("DELIVERY.NO_RESPONSE.BILLING")) >= 2 })
	w.awaitAdvisory("DELIVERY.NO_RESPONSE.BILLING", "BILLING has 3 unconfirmed")
}

func TestRegistrationWaitsForAStoppedSender(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held())
	w.send(s, "A")
	w.check(s.Close())
	l := w.listener("BILLING", "A")
	go func() { _, _ = l.Next(t.Context()) }()
	w.awaitAdvisory("REGISTRATION.NO_RESPONSE.A", senderName)
	w.sender(held())
	w.awaitAdvisory("REGISTRATION.CERTIFIED.A", "from number 2")
}

func TestSlowListenerMissesNoCertifiedMessage(t *testing.T) {
	w := newWorld(t)
	s, l := w.sender(held("BILLING A", "BILLING B")), w.listener("BILLING", "*")
	// More than a listener keeps of the copies, with holes where the pattern does not match.
	const rounds = 1500
	w.send(s, strings.Repeat("A B ", rounds/2)+strings.Repeat("A OTHER.X B ", rounds/2))
	var want []string
	for i := 1; i <= rounds; i++ {
		want = append(want, fmt.Sprintf("A%d B%d", i, i))
	}
	w.expect(l, strings.Join(want, " "))
	equal(t, l.Dropped(), 0)
}
