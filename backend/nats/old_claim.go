package nats

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// canPause is true from NATS 2.11.
func canPause(readers *jetstream.ConsumerInfo) bool { return apiLevel(readers.Config.Metadata) > 0 }

// pullBetweenClaims is how a reader keeps out of a claim's way where the server cannot pause it. A claim takes the
// queue's lock and then looks at what has been delivered; a reader has its delivery and then looks at the lock. So one
// of them sees the other, and if that is the reader, it waits and passes on only what the claim left.
func (c *Conn) pullBetweenClaims(
	ctx context.Context, queue string, readers *jetstream.ConsumerInfo, options backend.ReceiveOptions,
) ([]*nats.Msg, error) {
	for deadline := time.Now().Add(options.Wait); ; options.Wait = time.Until(deadline) {
		waiting, cancel := context.WithTimeout(ctx, max(options.Wait, claimHold))
		before, free := c.awaitLock(waiting, queue, nil)
		cancel()
		if !free {
			return nil, ctx.Err()
		}
		msgs, err := c.pull(ctx, readers, options)
		if len(msgs) == 0 {
			return nil, err
		}
		if after, _ := c.awaitLock(ctx, queue, msgs); after != before {
			msgs = slices.DeleteFunc(msgs, func(msg *nats.Msg) bool { return c.wasRemoved(ctx, readers, msg) })
		}
		if len(msgs) > 0 || err != nil {
			return msgs, err
		}
	}
}

// awaitLock waits until a queue's lock is free, or its holder knows of the deliveries, and returns
// the place of its record.
// A lock that cannot be read is taken to be free: that may cost a duplicate, where waiting would stop the queue.
func (c *Conn) awaitLock(ctx context.Context, queue string, delivered []*nats.Msg) (place uint64, free bool) {
	var newest uint64
	for _, msg := range delivered {
		if meta, err := msg.Metadata(); err == nil {
			newest = max(newest, meta.Sequence.Consumer)
		}
	}
	for {
		try, cancel := context.WithTimeout(ctx, failoverTry)
		last, _ := c.leaderMessage(try, holdStream.Name, streamRequest{LastOn: lockSubject(queue)})
		cancel()
		record := decodeHold(last.Data)
		known := newest > 0 && len(record.Deliveries) > 0 && newest <= record.Deliveries[0]
		if known || !record.Until.After(c.Now()) {
			return last.sequence, ctx.Err() == nil
		}
		if backend.Pause(ctx, replicaLag) != nil {
			return last.sequence, false
		}
	}
}

// wasRemoved reports whether a delivered message is certainly gone.
// If so it confirms it, or it would count as in flight.
func (c *Conn) wasRemoved(ctx context.Context, readers *jetstream.ConsumerInfo, msg *nats.Msg) bool {
	meta, err := msg.Metadata()
	if err == nil {
		_, err = c.leaderMessage(ctx, readers.Stream, streamRequest{Sequence: meta.Sequence.Stream})
	}
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return false
	}
	// Without a record of the delivery, later claims would take it for another program's, of any message.
	c.recordHold(ctx, readers, holdRecord{
		Sequences: []uint64{meta.Sequence.Stream}, Deliveries: []uint64{meta.Sequence.Consumer},
	})
	_ = c.publishOne(ctx, &nats.Msg{Subject: msg.Reply, Data: []byte(ackConfirm)}) // the message is gone either way
	return true
}
