package nats

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
)

const (
	// One receive's limits. The byte limit fits the largest message.
	maxReceiveMessages = 1024
	maxReceiveBytes    = 2 * engine.MaxPayload
	// longestPull cuts a long wait into requests, so that silence means trouble.
	longestPull = answerTimeout / 3
	// shortestWait covers the moment between a put's acknowledgement and its readers hearing of it.
	shortestWait = 50 * time.Millisecond
	// unpausedPull ends a pull for what is ready on an old server, which never answers if a claim removes that meanwhile.
	unpausedPull = 500 * time.Millisecond
	// tidyTimeout bounds the work for messages that have arrived when a caller gives up.
	tidyTimeout = 2 * time.Second

	ackConfirm = "+ACK"
	ackRelease = "-NAK"
)

// ackHold hides a message for a chosen time: a release with a delay does that, and the receipt stays good.
func ackHold(hold time.Duration) string { return fmt.Sprintf(`%s {"delay":%d}`, ackRelease, hold) }

// Receive takes what is ready, or else waits for one message.
func (c *Conn) Receive(ctx context.Context, queue string, options backend.ReceiveOptions) ([]backend.Message, error) {
	readers, msgs, err := c.pullPastClaims(ctx, queue, options)
	if readers == nil {
		return nil, err
	}
	if len(msgs) == 0 {
		return nil, queueError(err, "receive from", queue)
	}
	// Messages that came before an error are held now, so the caller must get them.
	messages, held := make([]backend.Message, len(msgs)), make([]receipt, len(msgs))
	for i, msg := range msgs {
		meta, err := msg.Metadata()
		if err != nil {
			return nil, queueError(err, "receive from", queue)
		}
		held[i] = receipt{meta.Sequence.Stream, meta.Sequence.Consumer, meta.NumDelivered}
		messages[i] = queuedMessage(msg, meta.Sequence.Stream, meta.Timestamp)
		messages[i].Receipt, messages[i].ReceiveCount = held[i].text(readers), backend.CountOf(meta.NumDelivered)
	}
	tidy(ctx, tidyTimeout, func(ctx context.Context) {
		c.beginHold(ctx, readers, held, cmp.Or(options.Hold, readers.Config.AckWait))
	})
	return messages, nil
}

// pullPastClaims does not take a queue for empty while a claim has paused it.
func (c *Conn) pullPastClaims(
	ctx context.Context, queue string, options backend.ReceiveOptions,
) (*jetstream.ConsumerInfo, []*nats.Msg, error) {
	for began := time.Now(); ; options.Wait = 0 {
		readers, err := c.queueReaders(ctx, queue, defaultLimits)
		if err != nil {
			return nil, nil, err
		}
		if !canPause(readers) {
			msgs, err := c.pullBetweenClaims(ctx, queue, readers, options)
			return readers, msgs, err
		}
		msgs, err := c.pull(ctx, readers, options)
		if len(msgs) > 0 || err != nil || !readers.Paused || time.Since(began) > claimHold {
			return readers, msgs, err
		}
	}
}

func (c *Conn) pull(
	ctx context.Context, readers *jetstream.ConsumerInfo, options backend.ReceiveOptions,
) ([]*nats.Msg, error) {
	subject := c.space.api + "CONSUMER.MSG.NEXT." + readers.Stream + "." + readers.Name
	batch, deadline := min(max(options.Max, 1), maxReceiveMessages), time.Now().Add(max(options.Wait, shortestWait))
	var expiry time.Duration
	if !canPause(readers) {
		expiry = unpausedPull
	}
	ready := fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d,"no_wait":true,"expires":%d}`, batch, maxReceiveBytes, expiry)
	msgs, err := c.gather(ctx, subject, ready, batch)
	for len(msgs) == 0 && err == nil {
		left := time.Until(deadline)
		if left < time.Millisecond {
			break
		}
		msgs, err = c.gather(ctx, subject, fmt.Appendf(nil, `{"batch":1,"expires":%d}`, min(left, longestPull)), 1)
	}
	return msgs, err
}

// beginHold falls back on the queue's own hold if the server cannot be told of another.
func (c *Conn) beginHold(ctx context.Context, readers *jetstream.ConsumerInfo, held []receipt, hold time.Duration) {
	record := holdRecord{Until: c.Now().Add(hold)}
	var requests []*nats.Msg
	for _, r := range held {
		record.Sequences, record.Deliveries = append(record.Sequences, r.sequence), append(record.Deliveries, r.delivery)
		if hold != readers.Config.AckWait {
			requests = append(requests, &nats.Msg{Subject: r.ackSubject(readers), Data: []byte(ackHold(hold))})
		}
	}
	c.pipeline(ctx, requests)
	c.recordHold(ctx, readers, record)
}

// Confirm succeeds for a message that is gone already, or whose hold has run out.
func (c *Conn) Confirm(ctx context.Context, queue string, receipts []string) []error {
	return c.acknowledge(ctx, queue, receipts, "confirm", func(time.Duration) (string, time.Time) {
		return ackConfirm, time.Time{}
	})
}

// Release puts messages back at the head of the queue.
func (c *Conn) Release(ctx context.Context, queue string, receipts []string) []error {
	return c.acknowledge(ctx, queue, receipts, "release", func(time.Duration) (string, time.Time) {
		return ackRelease, c.Now()
	})
}

// Extend hides messages for hold from now, or for the queue's own hold if that is 0.
func (c *Conn) Extend(ctx context.Context, queue string, receipts []string, hold time.Duration) []error {
	return c.acknowledge(ctx, queue, receipts, "extend the hold of", func(visibility time.Duration) (string, time.Time) {
		hold := cmp.Or(hold, visibility)
		return ackHold(hold), c.Now().Add(hold)
	})
}

// acknowledgement gives, for a queue's visibility, what to tell the server and when the messages are then ready.
type acknowledgement func(visibility time.Duration) (body string, until time.Time)

func (c *Conn) acknowledge(
	ctx context.Context, queue string, receipts []string, verb string, ack acknowledgement,
) []error {
	readers, err := c.queueReaders(ctx, queue, defaultLimits)
	if err != nil {
		return slices.Repeat([]error{err}, len(receipts))
	}
	body, until := ack(readers.Config.AckWait)
	errs, requests, record := make([]error, len(receipts)), make([]*nats.Msg, len(receipts)), holdRecord{Until: until}
	for i, text := range receipts {
		var r receipt
		if r, errs[i] = parseReceipt(text, queue, readers); errs[i] == nil {
			requests[i] = &nats.Msg{Subject: r.ackSubject(readers), Data: []byte(body)}
			record.Sequences = append(record.Sequences, r.sequence)
		}
	}
	// Recorded first, because a released message's next reader records its own hold at once.
	c.recordHold(ctx, readers, record)
	for i, r := range c.pipeline(ctx, requests) {
		if errs[i] == nil {
			errs[i] = translateChange(r.err, "%s a message of queue %q", verb, queue)
		}
	}
	return errs
}
