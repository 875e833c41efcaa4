// Package sink sends typed rows as messages: their envelope, the reconnection
// policy, and what a run keeps so that it can go on after a crash.
package sink

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/codec/tuple"
	"qdesk/nodes/sinkdoc"
)

// sendPatience is how long a send may go unanswered before its connection counts as broken.
const sendPatience = 5 * time.Minute

// dedupWindow is how long a FIFO queue or topic drops a message whose deduplication id it has seen.
const dedupWindow = 5 * time.Minute

// Config says what a Writer sends, and where.
type Config struct {
	Resolved sinkdoc.Resolved
	// Queue or Topic, if given, stands in for the destination that JNDI would name.
	Queue, Topic string
	// Connect is called for each attempt. The Writer never closes what it returns.
	Connect func(context.Context) (backend.Conn, error)
	// Retry is the only policy that applies: the connection's own is switched off. See [Policy].
	Retry retry.Policy
	// OnConnection, which may be nil, hears when the connection is made, lost or tried in vain.
	OnConnection func(backend.Entry)
}

// Metrics are a Writer's counters, under IBM's names where it has one.
type Metrics struct {
	Sent               int64 `json:"sent"`
	ConnectionAttempts int64 `json:"nConnectionAttempts"`
	FailedInserts      int64 `json:"nFailedInserts"`
	TruncatedInserts   int64 `json:"nTruncatedInserts"`
	// Repeated counts the rows among Sent that may be there twice.
	Repeated int64 `json:"repeated"`
}

// Fields are the metrics for a log entry.
func (m Metrics) Fields() backend.Fields {
	return backend.Fields{
		{Name: "sent", Value: backend.Int(m.Sent)},
		{Name: "nConnectionAttempts", Value: backend.Int(m.ConnectionAttempts)},
		{Name: "nFailedInserts", Value: backend.Int(m.FailedInserts)},
		{Name: "nTruncatedInserts", Value: backend.Int(m.TruncatedInserts)},
		{Name: "repeated", Value: backend.Int(m.Repeated)},
	}
}

// Writer sends rows in order. One goroutine writes; any may ask for the metrics.
type Writer struct {
	config   Config
	composer *Composer
	// send is nil between an outage and the next attempt.
	send sendFunc
	// up is set once a message has had its answer. Drivers connect lazily, so nothing less is proof.
	up bool

	mu      sync.Mutex
	metrics Metrics
}

// Open connects by the policy, and refuses a class or a queue that cannot work.
// With an error it still returns the Writer, for its metrics alone.
func Open(ctx context.Context, config Config) (*Writer, error) {
	w := &Writer{config: config}
	return w, w.round(ctx, func(ctx context.Context) error {
		_, err := w.try(ctx, nil)
		return err
	})
}

// Metrics returns the counters so far.
func (w *Writer) Metrics() Metrics {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.metrics
}

// CountFailed counts a row that was refused before it could be written, as one that does not fit its types is.
func (w *Writer) CountFailed() { w.count(&w.metrics.FailedInserts) }

func (w *Writer) count(counter *int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*counter++
}

// outgoing is a row on its way.
type outgoing struct {
	message   backend.Message
	truncated bool
	// refusal is why the row can never be sent.
	refusal error
	// maybeStoredAt is the start of the first send that stored the row, or may have.
	maybeStoredAt time.Time
	// repeated says that the row may have been stored by two.
	repeated bool
}

// note takes the outcome of one send of the row, which began at that time.
func (o *outgoing) note(sent backend.Sent, began time.Time) {
	if sent.Err != nil && backend.KindOf(sent.Err) != backend.Unknown {
		return
	}
	if o.maybeStoredAt.IsZero() {
		o.maybeStoredAt = began
	} else if o.message.DedupID == "" || time.Since(o.maybeStoredAt) >= dedupWindow {
		o.repeated = true
	}
	o.repeated = o.repeated || sent.Repeated
}

// Write sends the rows, and sends again what was in flight when a connection broke.
// The first done rows are settled: stored, or refused for the reason at their
// index in rejected. Halt says why the others are not; Write may be called again with them.
func (w *Writer) Write(ctx context.Context, rows []tuple.Row) (rejected []error, done int, halt error) {
	batch := make([]outgoing, len(rows))
	for i, row := range rows {
		batch[i].message, batch[i].truncated, batch[i].refusal = w.composer.Compose(row)
	}
	for done < len(batch) && halt == nil {
		halt = w.round(ctx, func(ctx context.Context) error {
			wasUp := w.up
			settled, err := w.try(ctx, batch[done:])
			done += settled
			if isOutage(err) && (wasUp || settled > 0) && ctx.Err() == nil {
				return nil // the loss of a connection is no attempt at one: a new round begins
			}
			return err
		})
	}
	rejected = make([]error, len(rows))
	for i, row := range batch[:done] {
		rejected[i] = row.refusal
	}
	return rejected, done, halt
}

// round makes attempts until one succeeds or the policy is used up.
func (w *Writer) round(ctx context.Context, attempt func(context.Context) error) error {
	attempts := 1
	err := w.config.Retry.Do(ctx, attempt, func(failed int, err error) {
		attempts++
		w.announce(backend.ClassWarn, "RETRYING", "attempt %d failed, the next is in %s: %v", failed,
			w.config.Retry.Period.Round(time.Millisecond), err)
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("stopped: %w", ctx.Err())
	case isOutage(err):
		err = fmt.Errorf("gave up at attempt %d: %w", attempts, err)
		w.announce(backend.ClassError, "FAILED", "%v", err)
	}
	return err
}

// try connects if need be and sends once. It returns how many of the first rows are settled.
func (w *Writer) try(ctx context.Context, batch []outgoing) (settled int, err error) {
	ctx, cancel := context.WithTimeout(retry.Once(ctx), sendPatience)
	defer cancel()
	if w.send == nil {
		err = w.connect(ctx)
	}
	if err == nil {
		settled, err = w.deliver(ctx, batch)
	}
	if backend.KindOf(err) == backend.Unknown {
		err = backend.Errorf(backend.Unreachable, "%w", err).WithVendorCode(backend.Describe(err).VendorCode)
	}
	if isOutage(err) {
		if w.up {
			w.announce(backend.ClassWarn, "LOST", "connection lost: %v", err)
		}
		w.send, w.up = nil, false
	}
	return settled, err
}

func (w *Writer) connect(ctx context.Context) error {
	w.count(&w.metrics.ConnectionAttempts)
	conn, err := w.config.Connect(ctx)
	if err == nil && w.composer == nil {
		w.composer, err = NewComposer(w.config, backend.FeaturesOf(conn))
	}
	if err == nil {
		w.send, err = senderOn(conn, w.composer.To)
	}
	return err
}

func (w *Writer) deliver(ctx context.Context, batch []outgoing) (settled int, _ error) {
	messages, rows := make([]backend.Message, 0, len(batch)), make([]*outgoing, 0, len(batch))
	for i, row := range batch {
		if row.refusal == nil {
			messages, rows = append(messages, row.message), append(rows, &batch[i])
		}
	}
	began := time.Now()
	outcomes, err := w.send(ctx, messages)
	if err != nil {
		return 0, err
	}
	// Rows behind a failure are sent again with it, even those that were stored.
	for i, outcome := range outcomes {
		rows[i].note(outcome, began)
	}
	for i := range batch {
		if row := &batch[i]; row.refusal == nil {
			outcome := outcomes[0].Err
			if outcome != nil && backend.KindOf(outcome) != backend.Invalid {
				return i, unlessHeldBack(outcome, batch[:i])
			}
			row.refusal, outcomes = outcome, outcomes[1:]
			w.markUp()
		}
		w.tally(batch[i])
	}
	return len(batch), nil
}

// unlessHeldBack forgives a failure behind a refused row: an ordered queue holds back what follows one.
func unlessHeldBack(failure error, earlier []outgoing) error {
	if backend.KindOf(failure) == backend.Failed &&
		slices.ContainsFunc(earlier, func(row outgoing) bool { return row.refusal != nil }) {
		return nil
	}
	return failure
}

func (w *Writer) markUp() {
	if !w.up {
		w.up = true
		w.announce(backend.ClassInfo, "CONNECTED", "connected, and sending to %s", w.composer.To)
	}
}

func (w *Writer) tally(row outgoing) {
	if row.truncated {
		w.count(&w.metrics.TruncatedInserts)
	}
	if row.refusal != nil {
		w.CountFailed()
		return
	}
	w.count(&w.metrics.Sent)
	if row.repeated {
		w.count(&w.metrics.Repeated)
	}
}

func (w *Writer) announce(class backend.Class, event, format string, args ...any) {
	if w.config.OnConnection != nil {
		w.config.OnConnection(backend.Entry{
			Time: time.Now(), Class: class, Source: backend.SourceSystem, Name: "SINK." + event,
			Summary: fmt.Sprintf(format, args...), Fields: w.Metrics().Fields(),
		})
	}
}

func isOutage(err error) bool { return backend.KindOf(err) == backend.Unreachable }
