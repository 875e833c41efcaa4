package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"qdesk/backend"
	"qdesk/codec/rows"
	"qdesk/codec/tuple"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
	"qdesk/nodes/sinkdoc"
)

// sinkWorker turns each message of its inlet into rows, and each row into a message, in order.
type sinkWorker struct {
	node   *Node
	inlet  inlet
	to     *sinkConnection
	schema tuple.Schema
	// failure is nil if the node has none.
	failure         *wire
	reading, divert retrier
	drain           drain
	narrows         *narrows

	received, confirmed, failed atomic.Int64
}

func startSink(ctx context.Context, n *Node) (_ worker, err error) {
	s := n.settings
	resolved, problems := sinkdoc.Resolve(s.SinkRequest())
	if len(problems) > 0 {
		return nil, sinkdoc.Error(problems)
	}
	w := &sinkWorker{
		node: n, schema: resolved.Layout.Columns(),
		reading: retrier{node: n, name: "SOURCE"}, divert: retrier{node: n, name: "DESTINATION"},
		narrows: &narrows{node: n, place: "that become rows", drops: backend.AllParts, why: "a sink reads only the body"},
	}
	if w.failure, err = n.openFailure(ctx); err != nil {
		return nil, err
	}
	if w.to, err = n.connectSink(ctx, resolved); err != nil {
		return nil, err
	}
	if w.inlet, err = n.openSinkInlet(ctx, w.overflow); err != nil {
		return nil, errors.Join(err, w.to.close())
	}
	return w, nil
}

func (w *sinkWorker) run(ctx context.Context) error {
	err := w.to.await()
	w.drain.over = err != nil
	if err == nil {
		err = w.serve(ctx)
	}
	if ctx.Err() != nil {
		err = nil
	}
	_ = w.work(ended(ctx), w.inlet.Rest()) // what it cannot send is in the trash, with the reason
	return err
}

func (w *sinkWorker) serve(ctx context.Context) error {
	for ctx.Err() == nil {
		batch, err := w.inlet.Next(ctx)
		if errors.Is(err, certified.ErrClosed) {
			return err
		}
		if err != nil {
			w.reading.failed(ctx, fmt.Errorf("read %s: %w", w.node.settings.Describe().Subject, err))
			continue
		}
		w.reading.succeeded()
		if err := w.work(ctx, batch); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// work stops at the first message that it cannot finish.
// That one and the rest stay where they came from, or else go to the trash.
func (w *sinkWorker) work(ctx context.Context, batch []certified.Delivery) error {
	for i, delivery := range batch {
		if delivery.Certified && ctx.Err() != nil || !w.drain.allows(ctx) {
			w.giveUp(w.node.endingAction(), errEnded, batch[i:])
			return ctx.Err()
		}
		w.received.Add(1)
		if err := w.drain.timed(func() error { return w.pass(ctx, delivery) }); err != nil {
			w.drain.over = true
			w.giveUp(w.node.endingAction(), err, batch[i:i+1])
			w.giveUp(w.node.endingAction(), errEnded, batch[i+1:])
			return err
		}
		if delivery.Certified {
			w.confirm(ctx, delivery)
		}
	}
	return nil
}

func (w *sinkWorker) confirm(ctx context.Context, delivery certified.Delivery) {
	if err := confirmPatiently(ctx, w.inlet, delivery); err != nil {
		w.node.announce(backend.ClassWarn, "SOURCE.CONFIRM",
			fmt.Sprintf("the rows of %s are sent, but it may come again: %s", origin(delivery), err), nil)
		return
	}
	w.confirmed.Add(1)
}

func (w *sinkWorker) overflow(deliveries []certified.Delivery) {
	w.giveUp(trashOverflow, errOverflow, deliveries)
}

// giveUp puts in the trash those that no queue or ledger holds.
// They go whole, since rows cannot be read without their header.
func (w *sinkWorker) giveUp(action string, cause error, deliveries []certified.Delivery) {
	for _, delivery := range deliveries {
		if !delivery.Certified {
			w.node.lastResort.keep(action, node.Labelled(delivery), cause)
		}
	}
}

// pass returns nil once every row of a message is sent or set aside. Rows that do not fit
// are dealt with first, so that a node that halts on one has sent nothing that would be repeated.
func (w *sinkWorker) pass(ctx context.Context, delivery certified.Delivery) error {
	w.narrows.pass(delivery.Message)
	body := delivery.Message.Body
	records, err := rows.ParseMessage(body, w.schema, w.node.settings.RowOptions())
	if err != nil {
		records = []rows.Record{{Raw: string(body), Err: err}}
	}
	var fit []rows.Record
	var values []tuple.Row
	for _, record := range records {
		if record.Err == nil {
			fit, values = append(fit, record), append(values, record.Row)
			continue
		}
		w.to.writer.CountFailed()
		if err := w.setAside(ctx, delivery, record, record.Err); err != nil {
			return err
		}
	}
	rejected, done, halt := w.to.write(ctx, values)
	for i, reason := range rejected[:done] {
		if reason != nil {
			if err := w.setAside(ctx, delivery, fit[i], reason); err != nil {
				return cmp.Or(halt, err)
			}
		}
	}
	if halt != nil && done < len(fit) {
		return fmt.Errorf("line %d of %s is next: %w", fit[done].Line, origin(delivery), halt)
	}
	return halt
}

// setAside gives a row that can never be sent to `failure`. If that cannot be, the node halts for a message
// that a queue or ledger holds, and for any other puts the row in the trash and goes on.
func (w *sinkWorker) setAside(ctx context.Context, delivery certified.Delivery, row rows.Record, why error) error {
	place := origin(delivery)
	if row.Line > 0 {
		place += fmt.Sprintf(": line %d", row.Line)
	}
	cause := badRow(place, why)
	label := backend.TextAttribute(node.FailureAttribute, reason(fmt.Errorf("%s: %w", place, why)))
	err := errors.New("the node has no failure to put it in")
	message := backend.Message{Body: []byte(row.Raw), Attributes: []backend.Attribute{label}, Durable: delivery.Certified}
	if w.failure != nil {
		id := []string{w.node.name, delivery.ID, strconv.Itoa(row.Line)}
		err = w.storeFailure(ctx,
			w.failure.fit(parcel{message, cmp.Or(delivery.Subject, w.node.name), id}), delivery.Certified)
	}
	switch {
	case err == nil:
		w.node.announce(backend.ClassWarn, "DESTINATION.FAILURE",
			fmt.Sprintf("%s; it went to %s", cause, w.node.settings.Failure), nil)
	case delivery.Certified:
		return backend.Errorf(backend.Invalid, "%s; %w, so the message stays at its source", cause, err).
			WithHint("give the node a failure that takes it, such as failure: {queue: NAME}, or remove the message; then start the node again")
	default:
		w.node.lastResort.keep(trashMalformed, message, fmt.Errorf("%s; %w", cause, err))
	}
	w.failed.Add(1)
	return nil
}

// badRow says for the shared log what is wrong with a row. A codec's words may quote the row, and a system's do not.
func badRow(place string, why error) string {
	if _, refused := errors.AsType[*backend.Error](why); refused {
		return fmt.Sprintf("%s: %s", place, why)
	}
	if cell, is := errors.AsType[rows.ColumnError](why); is {
		return fmt.Sprintf("%s: column %s does not fit its type", place, cell.Column)
	}
	return place + ": it does not fit the schema"
}

// storeFailure waits out an outage of `failure` only while a queue or ledger holds the messages
// behind, and never a refusal.
func (w *sinkWorker) storeFailure(ctx context.Context, message backend.Message, held bool) error {
	for tries := 1; ; tries++ {
		trying, cancel := attempt(ctx)
		err := w.failure.terminal.store(trying, message)
		cancel()
		if err == nil {
			w.divert.succeeded()
			return nil
		}
		err = fmt.Errorf("failure %s: %w", w.node.settings.Failure, err)
		if backend.KindOf(err) == backend.Invalid || !held && tries >= attemptsBeforeFailure || !w.divert.failed(ctx, err) {
			w.divert.reset()
			return err
		}
	}
}

// origin names an incoming message in a reason.
func origin(delivery certified.Delivery) string {
	if delivery.Subject == "" {
		return "message " + delivery.Message.ID
	}
	return idOf(delivery).String()
}

func (w *sinkWorker) Dropped() int64     { return w.inlet.Dropped() }
func (w *sinkWorker) Gaps() backend.Gaps { return w.inlet.Gaps() }

func (w *sinkWorker) report(_ context.Context, status *node.Status) {
	w.to.report(status)
	status.Counters.Add(node.CounterReceived, backend.Int(w.received.Load()))
	status.Counters.Add(node.CounterConfirmed, backend.Int(w.confirmed.Load()))
	status.Counters.Add(node.CounterFailed, backend.Int(w.failed.Load()))
	if w.node.settings.From == nil {
		status.Counters.Add(node.CounterDropped, backend.Int(w.inlet.Dropped()))
		w.node.events.report(status)
	}
}

func (w *sinkWorker) close() error { return errors.Join(w.inlet.Close(), w.to.close()) }
