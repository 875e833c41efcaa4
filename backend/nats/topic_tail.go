package nats

import (
	"context"
	"errors"
	"slices"
	"strconv"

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

// Tail listens on a topic, which may hold wildcards.
func (c *Conn) Tail(ctx context.Context, topic string) (backend.Tail, error) {
	if err := checkPattern(topic); err != nil {
		return nil, err
	}
	reconnects := c.nc.Stats().Reconnects
	sub, err := c.nc.SubscribeSync(topicSubject(topic))
	if err != nil {
		return nil, translate(err, "tail topic %q", topic)
	}
	t := &topicTail{topic: topic, subscriptionLoss: c.watchSubscription(sub, reconnects)}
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
	*subscriptionLoss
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

func (t *topicTail) Close() error {
	_ = t.unsubscribe() // it fails only when the subscription has ended already
	return nil
}
