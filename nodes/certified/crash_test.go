package certified_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
)

// faultyStore lets a number of changes through to the real engine, one message
// or record at a time. The answer to the last of them is lost.
type faultyStore struct {
	store.LedgerStore
	left atomic.Int64
	// recovers makes that one lost answer the only fault. Otherwise nothing more gets through, as after a crash.
	recovers bool
}

func (f *faultyStore) change(apply func() error) error {
	left := f.left.Add(-1)
	if left < 0 && !f.recovers {
		return backend.Errorf(backend.Unreachable, "crashed")
	}
	if err := apply(); err != nil || left != 0 {
		return err
	}
	return backend.Errorf(backend.Unknown, "no answer")
}

func (f *faultyStore) Ledger(sender string) store.Ledger {
	return faultyLedger{f.LedgerStore.Ledger(sender), f}
}

type faultyLedger struct {
	store.Ledger
	store *faultyStore
}

func (l faultyLedger) Create(ctx context.Context, config store.LedgerConfig) error {
	return l.store.change(func() error { return l.Ledger.Create(ctx, config) })
}

func (l faultyLedger) Purge(ctx context.Context, subject string, through uint64) error {
	return l.store.change(func() error { return l.Ledger.Purge(ctx, subject, through) })
}

func (l faultyLedger) Append(ctx context.Context, last uint64, messages []store.LedgerMessage) (int, error) {
	for i := range messages {
		err := l.store.change(func() error {
			_, err := l.Ledger.Append(ctx, last+uint64(i), messages[i:i+1])
			return err
		})
		if err != nil {
			return i, err
		}
	}
	return len(messages), nil
}

func (l faultyLedger) Write(ctx context.Context, records []store.LedgerRecord) error {
	for i := range records {
		if err := l.store.change(func() error { return l.Ledger.Write(ctx, records[i:i+1]) }); err != nil {
			return err
		}
	}
	return nil
}

// runUntilCrash goes through every kind of change. It returns the last number acknowledged on KEPT and on FREE.
func runUntilCrash(ctx context.Context, store store.LedgerStore, config certified.SenderConfig) (acknowledged map[string]uint64) {
	acknowledged = map[string]uint64{}
	s, err := certified.OpenSender(ctx, store, config)
	if err != nil {
		return acknowledged
	}
	defer s.Close()
	for _, command := range []certified.Command{
		certified.ExpireMessages("A", 1), certified.RemoveListener("BILLING", "A"),
		certified.DisallowListener("AUDIT"), certified.RemoveSendState("B", true),
	} {
		messages := outgoing("KEPT", "FREE", "A", "B")
		seqnos, _ := s.Send(ctx, messages)
		for i, seqno := range seqnos {
			acknowledged[messages[i].Subject] = seqno
		}
		_, _ = s.Apply(ctx, command)
	}
	return acknowledged
}

func TestCrashAfterAnyStepIsRepairedAtTheNextOpen(t *testing.T) {
	w := newWorld(t)
	for steps := int64(1); ; steps++ {
		config := held("KEEPER KEPT", "BILLING A", "BILLING B", "AUDIT A", "AUDIT B")
		config.Name, config.MaxBytes = fmt.Sprint("S", steps), 1<<20
		faulty := &faultyStore{LedgerStore: w.store}
		faulty.left.Store(steps)
		acknowledged := runUntilCrash(t.Context(), faulty, config)

		config.AddListeners = config.AddListeners[:1]
		s := w.sender(config)
		w.checkRepaired(s, config.Name, acknowledged)
		w.check(s.Close())
		if faulty.left.Load() > 0 {
			equal(t, steps > 30, true)
			return
		}
	}
}

func (w *world) checkRepaired(s *certified.Sender, name string, acknowledged map[string]uint64) {
	ctx := w.t.Context()
	// An agreement that a ban had overtaken must not come back with the ban lifted.
	lifted := w.apply(s, certified.AllowListener("AUDIT")).Changes
	ledger, err := certified.Review(ctx, w.store, name, "")
	w.check(err)
	var total uint64
	for _, row := range ledger.Rows {
		total += row.TotalMsgs
		if lifted && strings.Contains(fmt.Sprint(row.Listeners), "AUDIT") {
			w.t.Fatalf("%s: %+v", name, row)
		}
	}
	info, err := w.store.Ledger(name).Info(ctx)
	w.check(err)
	equal(w.t, fmt.Sprint(name, " stores ", info.Messages), fmt.Sprint(name, " stores ", total))

	seqnos := w.send(s, "KEPT FREE")
	for i, subject := range []string{"KEPT", "FREE"} {
		// The one message whose answer was lost may be stored without having been acknowledged.
		if step := seqnos[i] - acknowledged[subject]; step != 1 && step != 2 {
			w.t.Fatalf("%s: %s went from %d to %d", name, subject, acknowledged[subject], seqnos[i])
		}
	}
	var last uint64
	for delivery, err := range certified.Held(ctx, w.store, name, certified.Selection{Subject: "KEPT"}) {
		w.check(err)
		last++
		equal(w.t, delivery.Seqno, last)
	}
	equal(w.t, last, seqnos[0])
}

func TestSendLearnsWhatWasStoredWhenAnAnswerIsLost(t *testing.T) {
	w := newWorld(t)
	faulty := &faultyStore{LedgerStore: w.store, recovers: true}
	s, err := certified.OpenSender(t.Context(), faulty, held("BILLING A"))
	w.check(err)
	defer s.Close()
	faulty.left.Store(2)
	seqnos, err := s.Send(t.Context(), outgoing("A", "A", "A"))
	equal(t, []any{seqnos, backend.KindOf(err)}, []any{[]uint64{1, 2}, backend.Unknown})
	equal(t, w.send(s, "A"), []uint64{3})
	w.expect(w.listener("BILLING", "A"), "A1 A2 A3")
}

// deafStore hears no other process, as when the holder of a name is cut off for a while.
type deafStore struct{ store.LedgerStore }

func (deafStore) Ask(context.Context, string, []byte) ([]byte, error) {
	return nil, backend.Errorf(backend.NotFound, "nobody there")
}

func TestDisplacedSenderStops(t *testing.T) {
	w := newWorld(t)
	old := w.sender(held("BILLING A"))
	w.send(old, "A")
	w.store = deafStore{w.store}
	successor := w.sender(held())
	equal(t, w.send(successor, "A"), []uint64{2})
	seqnos, err := old.Send(t.Context(), outgoing("A", "A", "A"))
	equal(t, []any{len(seqnos), errors.Is(err, certified.ErrCollision)}, []any{0, true})
	<-old.Done()
	equal(t, errors.Is(old.Err(), certified.ErrCollision), true)
	equal(t, w.review(), "A 2/2 BILLING:0+2")
}

func TestLogThatLostItsTailHidesNoNewMessage(t *testing.T) {
	w := newWorld(t)
	s, l := w.sender(held("BILLING A")), w.listener("BILLING", "A")
	w.send(s, "A A A")
	w.expect(l, "A1 A2 A3")
	w.check(s.Close())
	ledger := w.store.Ledger(senderName)
	w.check(ledger.Delete(t.Context()))
	w.check(ledger.Create(t.Context(), store.LedgerConfig{Base: 1}))
	equal(t, w.send(w.sender(held()), "A"), []uint64{4})
	w.expect(l, "A4")
}

func TestOneListenerOnOverAThousandSubjects(t *testing.T) {
	w := newWorld(t)
	s := w.sender(held("IDLE KEPT", "BILLING N.0"))
	w.check(w.listener("BILLING", "N.*").Close())
	var subjects []string
	for i := range 1100 {
		subjects = append(subjects, fmt.Sprint("N.", i))
	}
	w.send(s, "KEPT "+strings.Join(subjects, " "))
	equal(t, w.apply(s, certified.DisallowListener("BILLING")).Messages, 1100)
	equal(t, w.stored(), 1)
}

func TestSendersOpenTogetherOnANewEngine(t *testing.T) {
	w := newWorld(t)
	var group errgroup.Group
	for i := range 8 {
		store := w.engine.Connect()
		group.Go(func() error {
			s, err := certified.OpenSender(t.Context(), store, certified.SenderConfig{Name: fmt.Sprint("S", i), MaxBytes: 1 << 20})
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	w.check(group.Wait())
}

func TestEngineRestartsUnderTraffic(t *testing.T) {
	w := newWorld(t)
	s, l := w.sender(held("BILLING A")), w.listener("BILLING", "A")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	acknowledged := map[uint64]string{}
	var sending errgroup.Group
	sending.Go(func() error {
		for round := 0; ctx.Err() == nil; round++ {
			messages := outgoing("A", "A", "A", "A", "A")
			for i := range messages {
				messages[i].Message.Body = fmt.Append(nil, round, i)
			}
			seqnos, _ := s.Send(t.Context(), messages)
			for i, seqno := range seqnos {
				if _, used := acknowledged[seqno]; used {
					return fmt.Errorf("number %d was used twice", seqno)
				}
				acknowledged[seqno] = string(messages[i].Message.Body)
			}
		}
		return nil
	})
	var bodies []string
	receiveUntil := func(count int) {
		for len(bodies) < count {
			batch := w.next(l)
			for _, d := range batch {
				// A batch whose confirmation failed comes again.
				if d.Seqno > uint64(len(bodies)) || !d.Certified {
					equal(t, d.Seqno, uint64(len(bodies)+1))
					bodies = append(bodies, string(d.Message.Body))
				}
			}
			_ = l.Confirm(t.Context(), batch...)
		}
	}
	for range 5 {
		receiveUntil(len(bodies) + 300)
		w.engine.Restart()
	}
	stop()
	w.check(sending.Wait())
	receiveUntil(int(w.send(s, "A")[0]))
	for seqno, body := range acknowledged {
		equal(t, bodies[seqno-1], body)
	}
}
