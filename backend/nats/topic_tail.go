package nats

import (
	"context"
	"errors"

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
	natsSubject, err := c.space.toHear(topic)
	if err != nil {
		return nil, err
	}
	tail, err := c.listen(ctx, topic, natsSubject)
	if err != nil {
		return nil, err
	}
	if !subject.HasWildcard(topic) {
		c.rememberTopic(ctx, topic)
	}
	return tail, nil
}

func (c *Conn) listen(ctx context.Context, topic, natsSubject string) (*topicTail, error) {
	reconnects := c.nc.Stats().Reconnects
	sub, err := c.nc.SubscribeSync(natsSubject)
	if err != nil {
		return nil, translate(err, "tail topic %q", topic)
	}
	t := &topicTail{topic: topic, space: c.space, subscriptionLoss: c.watchSubscription(sub, reconnects)}
	if err := errors.Join(sub.SetPendingLimits(tailMessages, tailBytes), c.awaitSubscribed(ctx, natsSubject)); err != nil {
		_ = t.Close()
		return nil, translate(err, "tail topic %q", topic)
	}
	return t, nil
}

type topicTail struct {
	topic string
	space subjectSpace
	*subscriptionLoss
}

func (t *topicTail) Next(ctx context.Context) (backend.Message, error) {
	msg, err := t.sub.NextMsgWithContext(ctx)
	// Dropped tells of a slow consumer. Only a wildcard, or a request's own inbox, can have reached a private subject.
	for errors.Is(err, nats.ErrSlowConsumer) ||
		err == nil && msg.Subject != t.sub.Subject && t.space.isPrivate(msg.Subject) {
		msg, err = t.sub.NextMsgWithContext(ctx)
	}
	if err != nil {
		return backend.Message{}, translate(err, "tail topic %q", t.topic)
	}
	message := decodeMessage(msg.Header, msg.Data)
	message.Details.Set(backend.TopicDetail, backend.Text(t.space.topicOf(msg.Subject)))
	if t.space.plain && msg.Reply != "" {
		message.Details.Set(backend.ReplyDetail, backend.Text(msg.Reply))
	}
	return message, nil
}

func (t *topicTail) Close() error {
	_ = t.unsubscribe() // it fails only when the subscription has ended already
	return nil
}
