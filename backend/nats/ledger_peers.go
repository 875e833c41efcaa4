package nats

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
	"qdesk/backend/store"
)

func peerSubject(address string) string { return "qdesk.cm." + encodeName(address) }

// subscribeNow returns once the server knows of the subscription.
func (c *Conn) subscribeNow(
	ctx context.Context, natsSubject string, handle nats.MsgHandler,
) (*nats.Subscription, error) {
	subscription, err := c.nc.Subscribe(natsSubject, handle)
	if err != nil {
		return nil, err
	}
	if err := c.awaitSubscribed(ctx, natsSubject); err != nil {
		return nil, errors.Join(err, subscription.Unsubscribe())
	}
	return subscription, nil
}

// Answer replies to the questions sent to an address.
func (c *Conn) Answer(ctx context.Context, address string, answer func([]byte) []byte) (func(), error) {
	// A failure to respond is the asker's time-out.
	subscription, err := c.subscribeNow(ctx, peerSubject(address), func(msg *nats.Msg) {
		_ = msg.Respond(answer(msg.Data))
	})
	if err != nil {
		return nil, translate(err, "answer as %s", address)
	}
	return func() {
		// The flush frees the address before a successor on another connection asks.
		if subscription.Unsubscribe() == nil && c.nc.IsConnected() {
			_ = c.nc.FlushTimeout(time.Second)
		}
	}, nil
}

// Ask returns the first answer from an address.
func (c *Conn) Ask(ctx context.Context, address string, question []byte) ([]byte, error) {
	answer, err := c.firstReply(ctx, peerSubject(address), question)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, backend.Errorf(backend.NotFound, "the %s is not running", address)
	}
	return answer, translate(err, "ask the %s", address)
}

// Overhear passes on every message published on a pattern.
func (c *Conn) Overhear(ctx context.Context, pattern string, hear func(store.LedgerMessage)) (store.Listening, error) {
	subject, err := c.space.toHear(pattern)
	if err != nil {
		return nil, err
	}
	l := &listening{}
	reconnects := c.nc.Stats().Reconnects
	subscription, err := c.subscribeNow(ctx, subject, func(msg *nats.Msg) {
		if !c.space.isPrivate(msg.Subject) {
			hear(decodeLabelled(c.space.topicOf(msg.Subject), msg.Header, msg.Data))
		}
		l.heard.Add(1)
	})
	if err != nil {
		return nil, translate(err, "listen on %s", pattern)
	}
	l.loss = c.watchSubscription(subscription, reconnects)
	return l, nil
}

type listening struct {
	loss  *subscriptionLoss
	heard atomic.Int64
}

// Gaps takes all that the client dropped for one more:
// some were copies of what a ledger holds, so the loss has no number.
func (l *listening) Gaps() backend.Gaps {
	gaps := l.loss.Gaps()
	if l.loss.Dropped() > 0 {
		gaps = backend.Gaps{Count: gaps.Count + 1, Cause: cmp.Or(gaps.Cause, "the connection's buffer overflowed")}
	}
	return gaps
}

func (l *listening) Settle(ctx context.Context) error {
	pending, _, err := l.loss.sub.Pending()
	// Read second, the count can only be too high, and then the queue runs empty instead.
	for goal := l.heard.Load() + int64(pending); err == nil && pending > 0 && l.heard.Load() < goal; {
		time.Sleep(time.Millisecond)
		if err = ctx.Err(); err == nil {
			pending, _, err = l.loss.sub.Pending()
		}
	}
	return translate(err, "wait for plain copies")
}

func (l *listening) Close() error { return translate(l.loss.unsubscribe(), "stop listening") }
