package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

const (
	// attemptsBeforeFailure rides out a blip before messages are diverted to `failure`.
	attemptsBeforeFailure = 3
	// confirmEvery bounds the work that a crash makes a listener repeat.
	confirmEvery = 100 * time.Millisecond
)

// input delivers what it hears, in order.
type input struct {
	node  *Node
	inlet inlet
	// failure and catch stand in for each other, and are nil if the node has neither.
	to, failure, catch *wire
	retrier            retrier
	drain              drain
	// current is the message in hand. It is remembered because one that is not confirmed comes again.
	current struct {
		messageID
		attempts int
		// copied is set once `failure` or `catch` has it.
		copied bool
		// refused is set once it is known that `to` will never take it.
		refused bool
		// malformed says that the last attempt could not convert it.
		malformed bool
	}

	*inputCounts
}

// inputCounts are shared by all the inputs of a member.
type inputCounts struct{ received, delivered, confirmed, failed atomic.Int64 }

type messageID struct {
	sender, subject string
	seqno           uint64
}

func idOf(delivery certified.Delivery) messageID {
	return messageID{delivery.Sender, delivery.Subject, delivery.Seqno}
}

func (id messageID) String() string {
	if id.seqno == 0 {
		return "a message on " + id.subject
	}
	return fmt.Sprintf("%s %d", id.subject, id.seqno)
}

// wiredInput returns an input that lacks only its inlet.
func wiredInput(ctx context.Context, n *Node) (_ *input, err error) {
	in := &input{node: n, retrier: retrier{node: n, name: "DESTINATION"}, inputCounts: &inputCounts{}}
	if in.to, err = n.openWire(ctx, "to", "", n.settings.To); err != nil {
		return nil, err
	}
	if in.failure, err = n.openFailure(ctx); err != nil {
		return nil, err
	}
	if in.catch, err = n.openWire(ctx, "catch", "DESTINATION.CATCH", n.settings.Catch); err != nil {
		return nil, err
	}
	in.failure, in.catch = cmp.Or(in.failure, in.catch), cmp.Or(in.catch, in.failure)
	return in, nil
}

func startInput(ctx context.Context, n *Node) (worker, error) {
	in, err := wiredInput(ctx, n)
	if err != nil {
		return nil, err
	}
	if in.inlet, err = openInlet(ctx, n, in.overflow, in.batches()); err != nil {
		return nil, err
	}
	in.announceListen("START", "listening on ")
	return in, nil
}

func (in *input) announceListen(event, summary string) {
	pattern := in.node.settings.Subject
	in.node.announce(backend.ClassInfo, "LISTEN."+event+"."+pattern, summary+pattern,
		backend.Fields{{Name: "sub", Value: backend.Text(pattern)}})
}

func (in *input) run(ctx context.Context) error {
	defer func() { in.finish(ctx, in.inlet.Rest()) }()
	for ctx.Err() == nil {
		batch, err := in.next(ctx)
		if errors.Is(err, certified.ErrClosed) {
			return err
		}
		if err == nil {
			err = in.work(ctx, batch)
		}
		if err != nil {
			in.retrier.failed(ctx, err)
		}
	}
	return nil
}

// finish delivers what it can of an ending node's uncertified messages, and puts the rest in the trash.
func (in *input) finish(ctx context.Context, rest []certified.Delivery) {
	_ = in.work(ended(ctx), rest) // only a confirmation can fail, and these take none
}

func (in *input) overflow(deliveries []certified.Delivery) {
	in.giveUp(trashOverflow, errOverflow, deliveries...)
}

// giveUp puts messages in the trash as `to` would have got them, so that they can be
// restored there. One that cannot be converted goes as it came, to an entry of its own.
func (in *input) giveUp(action string, cause error, deliveries ...certified.Delivery) {
	for _, delivery := range deliveries {
		// A backlog cannot wait for a program to run on each message. See trashOrigin.
		if in.node.conversion.RunsConverter() {
			in.node.lastResort.keep(action, in.label(delivery).Message, cause)
			continue
		}
		p, err := in.prepare(delivery)
		if err == nil || action == trashMalformed { // that action's cause has err in it, and what `failure` said
			in.node.lastResort.keep(action, in.to.fit(p), cause)
		} else {
			in.node.lastResort.keep(trashMalformed, in.to.fit(p), err)
		}
	}
}

// next also notices when the message that the node was stuck on does not come again, because it has expired.
func (in *input) next(ctx context.Context) ([]certified.Delivery, error) {
	if in.retrier.failures == 0 {
		return in.inlet.Next(ctx)
	}
	waiting, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	batch, err := in.inlet.Next(waiting)
	if err != nil && waiting.Err() != nil {
		in.retrier.succeeded()
		return nil, nil
	}
	return batch, err
}

// work deals with a batch. It stops at a certified message that cannot be
// stored: that one and the rest come again, unless an operator expires them.
func (in *input) work(ctx context.Context, batch []certified.Delivery) error {
	var stored []certified.Delivery
	lastConfirm := time.Now()
	defer in.node.events.behind.Store(0)
	// After a batch that came to nothing, so many go singly before the next is tried.
	singly := 0
	for len(batch) > 0 {
		in.node.events.behind.Store(int64(len(batch) - 1))
		delivery, n := batch[0], 0
		if delivery.Certified && ctx.Err() != nil {
			break
		}
		if singly--; singly < 0 {
			if n = in.deliverLeading(ctx, batch); n == 0 {
				singly = inputBatch / 10
			}
		}
		switch {
		case n > 0 && delivery.Certified:
			stored = append(stored, batch[:n]...)
		case n > 0:
		case !delivery.Certified || in.node.settings.ConfirmMode() == node.ConfirmAuto:
			in.take(delivery)
			if err := in.confirm(ctx, delivery); err != nil {
				return err
			}
			in.insist(ctx, delivery)
		default:
			in.take(delivery)
			if err := in.route(ctx, delivery, in.node.settings.ConfirmMode() == node.ConfirmOnSuccessAndFailure); err != nil {
				return errors.Join(err, in.confirm(ctx, stored...))
			}
			stored = append(stored, delivery)
		}
		batch = batch[max(n, 1):]
		if time.Since(lastConfirm) >= confirmEvery {
			if err := in.confirm(ctx, stored...); err != nil {
				return err
			}
			stored, lastConfirm = nil, time.Now()
		}
	}
	return in.confirm(ctx, stored...)
}

// take makes a delivery the message in hand, and counts it unless it was that already.
func (in *input) take(delivery certified.Delivery) {
	id := idOf(delivery)
	if id != in.current.messageID || !delivery.Certified || in.retrier.failures == 0 {
		in.current.messageID, in.current.attempts, in.current.copied, in.current.refused = id, 0, false, false
		in.received.Add(1)
		in.node.traceUser("RECEIVED", "received %s, of %d bytes", id, len(delivery.Message.Body))
	}
}

// insist keeps trying a message that will not come again. One that can never
// be stored goes to the trash, or it would cost every message behind it.
func (in *input) insist(ctx context.Context, delivery certified.Delivery) {
	for tries := 1; in.drain.allows(ctx); tries++ {
		ending := ctx.Err() != nil
		err := in.drain.timed(func() error { return in.route(ctx, delivery, true) })
		switch {
		case err == nil:
			return
		case backend.KindOf(err) == backend.Invalid, in.current.refused && (ending || tries >= attemptsBeforeFailure):
			in.failed.Add(1)
			in.retrier.reset()
			action := trashRefused
			if in.current.malformed {
				action = trashMalformed
			}
			in.giveUp(action, err, delivery)
			return
		}
		in.drain.over = ending
		in.retrier.failed(ctx, err)
	}
	in.giveUp(in.node.endingAction(), errEnded, delivery)
}

func (in *input) confirm(ctx context.Context, deliveries ...certified.Delivery) error {
	if len(deliveries) == 0 || !deliveries[0].Certified {
		return nil
	}
	err := confirmPatiently(ctx, in.inlet, deliveries...)
	if err == nil {
		in.confirmed.Add(int64(len(deliveries)))
		in.node.traceService("CONFIRM", "messages confirmed to their sender: %d", len(deliveries))
	}
	return err
}

func (in *input) Dropped() int64     { return in.inlet.Dropped() }
func (in *input) Gaps() backend.Gaps { return in.inlet.Gaps() }

func (in *input) report(_ context.Context, status *node.Status) {
	in.reportCounts(status, in.Dropped())
	in.node.events.report(status)
}

func (in *input) reportCounts(status *node.Status, dropped int64) {
	status.Counters.Add(node.CounterReceived, backend.Int(in.received.Load()))
	status.Counters.Add(node.CounterDelivered, backend.Int(in.delivered.Load()))
	if status.Delivery != node.Reliable {
		status.Counters.Add(node.CounterConfirmed, backend.Int(in.confirmed.Load()))
	}
	status.Counters.Add(node.CounterFailed, backend.Int(in.failed.Load()))
	status.Counters.Add(node.CounterRetries, backend.Int(in.node.retries.Load()))
	status.Counters.Add(node.CounterDropped, backend.Int(dropped))
}

func (in *input) close() error {
	defer in.announceListen("STOP", "no longer listening on ")
	return in.inlet.Close()
}
