package certified_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
)

const senderName = "ORDERS.SENDER"

// world is a real engine and the advisories raised on it.
type world struct {
	t      testing.TB
	engine *natstest.Engine
	store  store.LedgerStore

	mu      sync.Mutex
	entries []backend.Entry
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	engine := natstest.NewEngine(t)
	return &world{t: t, engine: engine, store: engine.Connect()}
}

func (w *world) advise(entry backend.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.entries = append(w.entries, entry)
}

// advisories returns the summaries of those of a name.
func (w *world) advisories(name string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var summaries []string
	for _, entry := range w.entries {
		if entry.Name == name {
			summaries = append(summaries, entry.Summary)
		}
	}
	return summaries
}

func (w *world) awaitAdvisory(name, summary string) {
	w.t.Helper()
	backendtest.Eventually(w.t, name+" saying "+summary, func() bool {
		return slices.ContainsFunc(w.advisories(name), func(s string) bool { return strings.Contains(s, summary) })
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// held is a sender's settings with agreements written as "LISTENER SUBJECT".
func held(agreements ...string) certified.SenderConfig {
	config := certified.SenderConfig{Name: senderName, MaxBytes: 32 << 20}
	for _, agreement := range agreements {
		listener, subject, _ := strings.Cut(agreement, " ")
		config.AddListeners = append(config.AddListeners, certified.Agreement{Listener: listener, Subject: subject})
	}
	return config
}

func (w *world) sender(config certified.SenderConfig) *certified.Sender {
	w.t.Helper()
	config.Advise = w.advise
	s, err := certified.OpenSender(w.t.Context(), w.store, config)
	w.check(err)
	w.t.Cleanup(func() { _ = s.Close() })
	return s
}

func (w *world) listener(name, pattern string) *certified.Listener {
	w.t.Helper()
	return w.listenerWith(certified.ListenerConfig{Name: name, Pattern: pattern, RequestOld: true})
}

func (w *world) listenerWith(config certified.ListenerConfig) *certified.Listener {
	w.t.Helper()
	config.Advise = w.advise
	// A round trip on the sender's connection: copies of earlier sends must not reach the new listener.
	_, _ = w.store.Ledger(senderName).Info(w.t.Context())
	l, err := certified.OpenListener(w.t.Context(), w.engine.Connect(), config)
	w.check(err)
	w.t.Cleanup(func() { _ = l.Close() })
	return l
}

// outgoing makes a four-byte message for each subject.
func outgoing(subjects ...string) []certified.Outgoing {
	messages := make([]certified.Outgoing, len(subjects))
	for i, subject := range subjects {
		messages[i] = certified.Outgoing{Subject: subject, Message: backend.Message{Body: []byte("body")}}
	}
	return messages
}

// send sends on each of the subjects, which are separated by spaces.
func (w *world) send(s *certified.Sender, subjects string) []uint64 {
	w.t.Helper()
	seqnos, err := s.Send(w.t.Context(), outgoing(strings.Fields(subjects)...))
	w.check(err)
	return seqnos
}

// apply also checks that the preview told the truth.
func (w *world) apply(s *certified.Sender, command certified.Command) certified.Effect {
	w.t.Helper()
	preview, err := s.Preview(w.t.Context(), command)
	w.check(err)
	effect, err := s.Apply(w.t.Context(), command)
	w.check(err)
	equal(w.t, effect, preview)
	return effect
}

// names writes deliveries as "A1 B1", and an uncertified one as "A?".
func names(deliveries []certified.Delivery) string {
	var out []string
	for _, d := range deliveries {
		if d.Certified {
			out = append(out, fmt.Sprint(d.Subject, d.Seqno))
		} else {
			out = append(out, d.Subject+"?")
		}
	}
	return strings.Join(out, " ")
}

func (w *world) next(l *certified.Listener) []certified.Delivery {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), 30*time.Second)
	defer cancel()
	batch, err := l.Next(ctx)
	w.check(err)
	return batch
}

// expect receives and confirms exactly these deliveries.
func (w *world) expect(l *certified.Listener, want string) {
	w.t.Helper()
	var got []certified.Delivery
	for len(got) < len(strings.Fields(want)) {
		batch := w.next(l)
		w.check(l.Confirm(w.t.Context(), batch...))
		got = append(got, batch...)
	}
	equal(w.t, names(got), want)
}

// idleUntil keeps a listener running, with nothing to deliver, until the ledger reads as wanted.
func (w *world) idleUntil(l *certified.Listener, want string) {
	w.t.Helper()
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	got := make(chan []certified.Delivery, 1)
	go func() {
		batch, _ := l.Next(ctx)
		got <- batch
	}()
	backendtest.Eventually(w.t, "the ledger to read "+want, func() bool { return w.review() == want })
	cancel()
	equal(w.t, names(<-got), "")
}

// review writes each row as "SUBJECT last-sent/held LISTENER:last-confirmed+unconfirmed".
func (w *world) review() string {
	w.t.Helper()
	ledger, err := certified.Review(w.t.Context(), w.store, senderName, "")
	w.check(err)
	var rows []string
	for _, row := range ledger.Rows {
		text := fmt.Sprintf("%s %d/%d", row.Subject, row.SeqnoLastSent, row.TotalMsgs)
		for _, l := range row.Listeners {
			text += fmt.Sprintf(" %s:%d+%d", l.Name, l.LastConfirmed, l.Unconfirmed)
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, ", ")
}

// stored is how many messages the engine really has.
func (w *world) stored() uint64 {
	w.t.Helper()
	info, err := w.store.Ledger(senderName).Info(w.t.Context())
	w.check(err)
	return info.Messages
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Fatalf("got  %s\nwant %s", g, w)
	}
}
