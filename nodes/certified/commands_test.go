package certified_test

import (
	"encoding/json"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/nodes/certified"
)

func TestRemoveListenerFreesOnlyTheNamedSubject(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.check(w.listener("BILLING", "*").Close())
	w.send(s, "A B A B A")
	effect := w.apply(s, certified.RemoveListener("BILLING", "A"))
	data, err := json.Marshal(effect)
	w.check(err)
	const run = `"subject":"A","seqno_begin":1,"seqno_end":3,"messages":3,"bytes":12`
	equal(t, string(data), `{"changes":true,"deferred":false,"messages":3,"bytes":12,"dropped":[{`+run+`}],"unconfirmed":[{"listener":"BILLING",`+run+
		`,"online":false}],"closed":[{"listener":"BILLING","subject":"A"}],"online":false}`)
	w.send(s, "A")
	equal(t, w.review(), "A 4/0, B 2/2 BILLING:0+2")
	w.check(s.Close())
	equal(t, w.stored(), 2)
	w.expect(w.listener("BILLING", "*"), "B1 B2")
}

func TestRemovedLiveListenerRegistersAgain(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A", "AUDIT A"))
	w.send(s, "A A")
	l := w.listener("BILLING", "*")
	effect := w.apply(s, certified.RemoveListener("BILLING", "A"))
	equal(t, []any{effect.Online, effect.Messages, effect.Unconfirmed[0].Messages}, []any{true, 0, 2})
	w.idleUntil(l, "A 2/2 AUDIT:0+2 BILLING:2+0")
	w.send(s, "A")
	w.expect(l, "A3")
	w.awaitAdvisory("REGISTRATION.CLOSED.A", "BILLING")
	w.awaitAdvisory("REGISTRATION.NOT_CERTIFIED.A", senderName)
}

func TestRemovingTheLastAgreementEndsThePattern(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held())
	w.send(s, "A")
	w.check(w.listener("BILLING", "*").Close())
	w.apply(s, certified.RemoveListener("BILLING", "A"))
	w.send(s, "B")
	equal(t, w.review(), "A 1/0, B 1/0")
}

func TestBanSurvivesRestarts(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A", "BILLING B"))
	w.send(s, "A B")
	equal(t, w.apply(s, certified.DisallowListener("BILLING")).Messages, 2)
	w.check(s.Close())
	w.engine.Restart()
	s = w.sender(held("BILLING A"))
	ledger, err := certified.Review(t.Context(), w.store, senderName, "A")
	w.check(err)
	equal(t, []any{ledger.Disallowed, len(ledger.Rows), ledger.Online}, []any{[]string{"BILLING"}, 1, true})
	_, err = s.Apply(t.Context(), certified.AddListener("BILLING", "A"))
	equal(t, backend.KindOf(err), backend.Denied)

	l := w.listener("BILLING", "*")
	w.send(s, "A")
	w.expect(l, "A?")
	equal(t, w.review(), "A 2/0, B 1/0")
	w.apply(s, certified.AllowListener("BILLING"))
	w.idleUntil(l, "A 2/0 BILLING:2+0, B 1/0 BILLING:1+0")
	w.send(s, "A")
	w.expect(l, "A3")
}

func TestExpireMessages(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A", "AUDIT A", "BILLING B"))
	w.send(s, "A B A A B A A")
	l := w.listener("BILLING", "A")
	w.check(l.Confirm(t.Context(), w.next(l)[:2]...))

	preview, err := s.Preview(t.Context(), certified.ExpireMessages("A", 4))
	w.check(err)
	equal(t, w.heldIn(preview.Dropped[0]), "A1 A2 A3 A4")
	equal(t, w.heldIn(certified.Range{Subject: "A", First: 3}), "A3 A4 A5")
	effect := w.apply(s, certified.ExpireMessages("A", 4))
	equal(t, []any{effect.Messages, effect.Bytes, effect.Unconfirmed[0].Online, effect.Unconfirmed[1].Online}, []any{4, 16, false, true})
	equal(t, w.advisories("DELIVERY.FAILED.A"), []string{
		"A 1 to 2 dropped (expireMessages), unconfirmed by AUDIT", "A 3 to 4 dropped (expireMessages), unconfirmed by AUDIT, BILLING",
	})
	equal(t, w.review(), "A 5/1 AUDIT:0+1 BILLING:2+1, B 2/2 BILLING:0+2")
	equal(t, w.stored(), 3)
	equal(t, w.apply(s, certified.ExpireMessages("A", 4)).Changes, false)
	w.expect(l, "A5")
	w.awaitAdvisory("DELIVERY.UNAVAILABLE.A", "A 3 to 4")

	// The last number covers nothing that is sent later.
	w.apply(s, certified.ExpireMessages("A", 5))
	w.send(s, "A")
	w.expect(l, "A6")
}

func (w *world) heldIn(r certified.Range) string {
	w.t.Helper()
	var got []certified.Delivery
	for delivery, err := range certified.Held(w.t.Context(), w.store, senderName, r.Selection()) {
		w.check(err)
		got = append(got, delivery)
	}
	return names(got)
}

func TestRemoveSendStateRestartsNumbering(t *testing.T) {
	w := newWorld(t)
	s, l := w.sender(held("BILLING A")), w.listener("BILLING", "A")
	w.send(s, "A A")
	w.expect(l, "A1 A2")
	w.send(s, "A")
	w.next(l)
	_, err := s.Apply(t.Context(), certified.RemoveSendState("A", false))
	equal(t, backend.KindOf(err), backend.Denied)
	equal(t, w.apply(s, certified.RemoveSendState("A", true)).Messages, 1)
	equal(t, w.review(), "")
	equal(t, w.send(s, "A"), []uint64{1})
	w.expect(l, "A1")
	equal(t, len(w.advisories("DELIVERY.UNAVAILABLE.A")), 0)
	w.apply(s, certified.RemoveSendState("A", false))
	w.check(s.Close())
	equal(t, w.send(w.sender(held()), "A"), []uint64{1})
}

func TestBadInputChangesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("BILLING A"))
	w.send(s, "A")
	for command, want := range map[certified.Command]backend.Kind{
		certified.ExpireMessages("A", 0):                    backend.Invalid,
		certified.ExpireMessages("A", 2):                    backend.Invalid,
		certified.Sweep(">", -1):                            backend.Invalid,
		certified.ExpireMessages("*", 1):                    backend.Invalid,
		certified.ExpireMessages("B", 1):                    backend.NotFound,
		certified.RemoveSendState(">", true):                backend.Invalid,
		certified.RemoveListener("AUDIT", "A"):              backend.NotFound,
		certified.RemoveListener("BILLING", "*"):            backend.Invalid,
		certified.AddListener("", "A"):                      backend.Invalid,
		certified.AddListener("A\nB", "A"):                  backend.Invalid,
		certified.DisallowListener(strings.Repeat("x", 51)): backend.Invalid,
		certified.DisallowListener("_RV.QUEUE.WORK"):        backend.Invalid,
		{Op: "purge"}: backend.Invalid,
	} {
		if _, err := s.Apply(t.Context(), command); backend.KindOf(err) != want {
			t.Errorf("%+v: got %v, want %s", command, err, want)
		}
	}
	seqnos, err := s.Send(t.Context(), outgoing("A", "A.*"))
	equal(t, []any{len(seqnos), backend.KindOf(err)}, []any{0, backend.Invalid})
	_, err = certified.Review(t.Context(), w.store, "NOBODY", "")
	equal(t, backend.KindOf(err), backend.NotFound)
	equal(t, w.review(), "A 1/1 BILLING:0+1")

	messages := outgoing("A", "A", "A")
	messages[1].Message.Body = make([]byte, 65<<20)
	seqnos, err = s.Send(t.Context(), messages)
	equal(t, []any{seqnos, backend.KindOf(err)}, []any{[]uint64{2}, backend.Invalid})
	equal(t, w.send(s, "A"), []uint64{3})
}

func TestReviewJSON(t *testing.T) {
	w := newWorld(t)
	w.send(w.sender(held("BILLING A")), "A A")
	ledger, err := certified.Review(t.Context(), w.engine.Connect(), senderName, ">")
	w.check(err)
	data, err := json.Marshal(ledger.Rows)
	w.check(err)
	equal(t, string(data), `[{"subject":"A","seqno_last_sent":2,"total_msgs":2,"total_size":8,`+
		`"listeners":[{"name":"BILLING","last_confirmed":0,"unconfirmed":2,"online":false}]}]`)
}

func TestRemovingAListenerFarBehindFreesTheSpace(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("IDLE KEPT", "BILLING A"))
	w.send(s, strings.Repeat("KEPT "+strings.Repeat("A ", 1100), 100))
	// Under fsync, which must not be paid for each message that goes.
	w.engine.Config.NoSync = false
	w.engine.Restart()
	equal(t, w.apply(s, certified.RemoveListener("BILLING", "A")).Messages, 110_000)
	equal(t, w.stored(), 100)
}
