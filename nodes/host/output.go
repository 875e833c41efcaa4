package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

const (
	// outputPoll is the longest that an output node waits in one receive.
	outputPoll = time.Second
	// convertTime ends a batch early, so that a slow converter does not outlast the attempt, or its sender's patience.
	convertTime = 2 * time.Second
)

// outlet is how an output node's messages leave: reliably or certified.
type outlet interface {
	// send returns one number for each leading message that left, and an error if that is not all.
	// Reliable messages have number 0.
	send(ctx context.Context, messages []certified.Outgoing) ([]uint64, error)
	worker
}

// output sends what `node send` and its `from` queue give it.
type output struct {
	outlet
	node         *Node
	from         *intake.Intake
	failure      *wire
	retrier      retrier
	sent, failed atomic.Int64
	// unanswered is the last message of `from` for which a converter gave no answer, in so many attempts.
	unanswered string
	attempts   int
}

func startOutput(ctx context.Context, n *Node) (_ worker, err error) {
	o := &output{node: n, retrier: retrier{node: n, name: "SOURCE"}}
	if o.failure, err = n.openFailure(ctx); err != nil {
		return nil, err
	}
	if n.settings.From != nil {
		if o.from, err = n.openFrom(ctx); err != nil {
			return nil, err
		}
	}
	open := openReliableOutlet
	if n.settings.Delivery == node.Certified {
		open = openLedgerOutlet
	}
	if o.outlet, err = open(ctx, n); err != nil {
		return nil, errors.Join(err, o.closeFrom())
	}
	node.SendCommand.Handle(n.handlers, o.answerSend)
	return o, nil
}

func (o *output) answerSend(ctx context.Context, args node.SendArgs) ([]uint64, error) {
	settings, err := args.Apply(o.node.settings)
	if err != nil {
		return nil, err
	}
	messages := make([]backend.Message, len(args.Messages))
	for i, message := range args.Messages {
		messages[i] = backend.Message{Body: message.Body, Attributes: message.Attributes}
		node.LimitTime(&messages[i], message.TimeLimit)
	}
	seqnos, err := o.emit(ctx,
		func(m backend.Message) (node.Settings, backend.Message, error) { return settings, m, nil }, messages)
	if err != nil {
		o.failed.Add(1)
	}
	return seqnos, err
}

// steering returns the settings by which a message is sent, and what is left of the message to send.
type steering func(backend.Message) (node.Settings, backend.Message, error)

// emit converts messages and sends them, up to the first that fails in either, or as many as there is time for.
func (o *output) emit(ctx context.Context, steer steering, messages []backend.Message) ([]uint64, error) {
	var packed []certified.Outgoing
	var exchanges []node.Exchange
	var refused error
	c, until := o.node.conversion, time.Now().Add(convertTime)
	for _, message := range messages {
		if c.Settings, message, refused = steer(message); refused != nil {
			break
		}
		var body []byte
		if body, refused = c.Pack(message); refused != nil {
			break
		}
		message = o.node.converted(c, message, body)
		packed = append(packed, certified.Outgoing{
			Subject: c.Settings.Subject, Message: message, TimeLimit: node.TimeLimitOf(message),
		})
		exchanges = append(exchanges, c.Settings.ExchangeInUse())
		if time.Now().After(until) {
			break
		}
	}
	if len(packed) == 0 {
		return nil, refused
	}
	began := time.Now()
	seqnos, err := o.send(ctx, packed)
	o.sent.Add(int64(len(seqnos)))
	o.node.traceService("SEND", "%s took %d of %d messages in %s",
		o.node.settings.ContextName(), len(seqnos), len(packed), time.Since(began).Round(time.Microsecond))
	for i, seqno := range seqnos {
		id := messageID{subject: packed[i].Subject, seqno: seqno}
		o.node.traceUser("SENT", "sent %s, of %d bytes, with exchange %s", id, len(packed[i].Message.Body), exchanges[i])
	}
	return seqnos, cmp.Or(err, refused)
}

func (o *output) run(ctx context.Context) error {
	var draining sync.WaitGroup
	defer draining.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if o.from != nil {
		draining.Go(func() { o.drain(ctx) })
	}
	return o.outlet.run(ctx)
}

func (o *output) drain(ctx context.Context) {
	for ctx.Err() == nil {
		if err := o.forward(ctx); err != nil {
			o.retrier.failed(ctx, fmt.Errorf("from %s: %w", o.node.settings.From, err))
		} else {
			o.retrier.succeeded()
		}
	}
}

// forward moves one batch. A message leaves its queue only once it has been sent.
func (o *output) forward(ctx context.Context) error {
	messages, err := o.from.Receive(ctx, intake.MaxBatch, outputPoll)
	if err != nil || len(messages) == 0 {
		return err
	}
	sending, cancel := attempt(ctx)
	defer cancel()
	done, err := o.passOn(sending, messages)
	return cmp.Or(err,
		errors.Join(o.from.Confirm(ctx, messages[:done])...),
		errors.Join(o.from.Release(ctx, messages[done:])...))
}

// passOn returns how many leading messages were sent or, if they never can be, went to `failure`.
func (o *output) passOn(ctx context.Context, taken []backend.Message) (int, error) {
	messages := make([]backend.Message, len(taken))
	for i, message := range taken {
		messages[i] = node.Portable(message)
		messages[i].Durable = true
	}
	began := time.Now()
	seqnos, err := o.emit(ctx, o.node.settings.Overridden, messages)
	done := len(seqnos)
	if errors.Is(err, node.ErrNoVerdict) && o.failure != nil && o.attemptsAt(taken[done]) >= attemptsBeforeFailure {
		if err = o.setAside(ctx, taken[done], messages[done], err); err == nil {
			done++
		}
		return done, err
	}
	if backend.KindOf(err) != backend.Invalid {
		return done, err
	}
	// A refusal may be of the whole batch, so the rest go one at a time.
	for first := done; done < len(messages) && (done == first || time.Since(began) < convertTime); done++ {
		_, err := o.emit(ctx, o.node.settings.Overridden, messages[done:done+1])
		if backend.KindOf(err) == backend.Invalid && o.failure != nil {
			err = o.setAside(ctx, taken[done], messages[done], err)
		}
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

// attemptsAt counts one more attempt at which a converter gave no answer for a message, and returns those in a row.
func (o *output) attemptsAt(message backend.Message) int {
	if id := digest(o.node.queuedID(message)...); id != o.unanswered {
		o.unanswered, o.attempts = id, 0
	}
	o.attempts++
	return o.attempts
}

func (o *output) setAside(ctx context.Context, taken, message backend.Message, cause error) error {
	err := o.failure.divert(ctx, parcel{message, o.node.settings.Subject, o.node.queuedID(taken)}, cause)
	if err == nil {
		o.failed.Add(1)
	}
	return err
}

func (o *output) report(ctx context.Context, status *node.Status) {
	status.Counters.Add(node.CounterSent, backend.Int(o.sent.Load()))
	o.outlet.report(ctx, status)
	status.Counters.Add(node.CounterFailed, backend.Int(o.failed.Load()))
	if o.from != nil {
		status.Counters.Add(node.CounterRetries, backend.Int(o.node.retries.Load()))
	}
}

func (o *output) close() error { return errors.Join(o.closeFrom(), o.outlet.close()) }

func (o *output) closeFrom() error {
	if o.from == nil {
		return nil
	}
	return o.from.Close()
}
