package aws

import (
	"context"

	"qdesk/backend"
)

// Each method here is one activity. The driver's own code calls the unexported
// ones, so that a step is logged and numbered as part of what it serves.

func (c *conn) CreateQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	return perform(ctx, c, queueCreate, name, options, c.createQueue)
}

func (c *conn) SetQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	return perform(ctx, c, queueSet, name, options, c.setQueue)
}

func (c *conn) InquireQueue(ctx context.Context, name string) (backend.Queue, error) {
	return read(ctx, c, queueInquire, name, c.inquireQueue)
}

func (c *conn) DeleteQueue(ctx context.Context, name string) error {
	return act(ctx, c, queueDelete, name, c.deleteQueue)
}

func (c *conn) PurgeQueue(ctx context.Context, name string) error {
	return act(ctx, c, queuePurge, name, c.purgeQueue)
}

func (c *conn) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	return perform(ctx, c, queuePut, queue, messages, c.send)
}

// Receive makes long polls until messages come or the wait is over. It polls
// for at least a second, since a short poll can miss messages that are there.
func (c *conn) Receive(ctx context.Context, queue string, options backend.ReceiveOptions) ([]backend.Message, error) {
	return perform(ctx, c, queueGet, queue, options, c.receive)
}

func (c *conn) Confirm(ctx context.Context, queue string, receipts []string) []error {
	errs, _ := perform(ctx, c, queueSettle, queue, receipts,
		func(ctx context.Context, queue string, receipts []string) ([]error, error) {
			return c.confirm(ctx, queue, receipts), nil
		})
	return errs
}

func (c *conn) CreateTopic(ctx context.Context, name string, options backend.Options) (backend.Topic, error) {
	return perform(ctx, c, topicCreate, name, options, c.createTopic)
}

func (c *conn) SetTopic(ctx context.Context, name string, options backend.Options) (backend.Topic, error) {
	return perform(ctx, c, topicSet, name, options, c.setTopic)
}

func (c *conn) InquireTopic(ctx context.Context, name string) (backend.Topic, error) {
	return read(ctx, c, topicInquire, name, c.inquireTopic)
}

func (c *conn) DeleteTopic(ctx context.Context, name string) error {
	return act(ctx, c, topicDestroy, name, c.deleteTopic)
}

func (c *conn) Publish(ctx context.Context, topic string, message backend.Message) (string, error) {
	sent := c.SendNotification(ctx, topic, backend.Notification{Message: message})
	return sent.ID, sent.Err
}

func (c *conn) SendNotification(ctx context.Context, target string, notification backend.Notification) backend.Sent {
	sent, err := perform(ctx, c, topicPublish, target, notification, c.publish)
	sent.Err = err
	return sent
}

func (c *conn) Subscribe(
	ctx context.Context, topic string, options backend.SubscribeOptions,
) (backend.Subscription, error) {
	return perform(ctx, c, topicSubscribe, topic, options, c.subscribe)
}

func (c *conn) Unsubscribe(ctx context.Context, id string) error {
	return act(ctx, c, topicUnsubscribe, id, c.unsubscribe)
}
