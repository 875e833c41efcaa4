package nats

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
	"qdesk/codec/subject"
)

// What a tail holds for a slow reader. Later messages are dropped and counted.
const (
	tailMessages = 16384
	tailBytes    = 2 * engine.MaxPayload
)

var _ backend.Tailer = (*Conn)(nil)

// TailCost is harmless: no other listener gets less.
func (c *Conn) TailCost() backend.Cost { return backend.Cost{} }

// Tail listens on a topic, which may hold wildcards. What is published while
// the connection is down is missed, and cannot be counted.
func (c *Conn) Tail(ctx context.Context, topic string) (backend.Tail, error) {
	if err := checkPattern(topic); err != nil {
		return nil, err
	}
	sub, err := c.nc.SubscribeSync(topicSubject(topic))
	if err != nil {
		return nil, translate(err, "tail topic %q", topic)
	}
	t := &topicTail{topic: topic, sub: sub}
	if err := errors.Join(sub.SetPendingLimits(tailMessages, tailBytes), c.roundTrip(ctx, "Subscription to "+strconv.Quote(sub.Subject))); err != nil {
		_ = t.Close()
		return nil, translate(err, "tail topic %q", topic)
	}
	if !subject.HasWildcard(topic) {
		c.rememberTopic(ctx, topic)
	}
	return t, nil
}

type topicTail struct {
	topic string
	sub   *nats.Subscription
	// dropped keeps the count, which a closed subscription no longer gives.
	dropped atomic.Int64
}

func (t *topicTail) Next(ctx context.Context) (backend.Message, error) {
	msg, err := t.sub.NextMsgWithContext(ctx)
	for errors.Is(err, nats.ErrSlowConsumer) { // Dropped tells of it
		msg, err = t.sub.NextMsgWithContext(ctx)
	}
	if err != nil {
		return backend.Message{}, translate(err, "tail topic %q", t.topic)
	}
	message := decodeMessage(msg.Header, msg.Data)
	message.Details = slices.DeleteFunc(message.Details, func(field backend.Field) bool { return field.Name == backend.TopicDetail })
	message.Details.Add(backend.TopicDetail, backend.Text(topicOf(msg.Subject)))
	return message, nil
}

func (t *topicTail) Dropped() int64 {
	if dropped, err := t.sub.Dropped(); err == nil {
		t.dropped.Store(int64(dropped))
	}
	return t.dropped.Load()
}

func (t *topicTail) Close() error {
	t.Dropped()
	_ = t.sub.Unsubscribe() // it fails only when the subscription has ended already
	return nil
}
