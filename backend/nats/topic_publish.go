package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// inboxPrefix starts the topics that carry replies. They are never listed.
const inboxPrefix = "_INBOX."

// Publish reaches whoever listens now. Nothing is stored, and there is no id.
func (c *Conn) Publish(ctx context.Context, topic string, message backend.Message) (string, error) {
	return "", c.publish(ctx, topic, message, "")
}

// CheckPublish implements [backend.PublishChecker].
func (c *Conn) CheckPublish(topic string, message backend.Message) error {
	_, err := c.encodePublication(topic, message)
	return err
}

func (c *Conn) encodePublication(topic string, message backend.Message) (*nats.Msg, error) {
	subject, err := c.space.toSend(topic)
	if err != nil {
		return nil, err
	}
	msg, err := encodeMessage(subject, message)
	if err != nil {
		return nil, err
	}
	if size := payloadSize(msg); size > c.maxPayload() {
		return nil, backend.Errorf(backend.Invalid,
			"the message takes %d bytes with its headers, and the server's limit is %d", size, c.maxPayload())
	}
	return msg, nil
}

func (c *Conn) publish(ctx context.Context, topic string, message backend.Message, reply string) error {
	msg, err := c.encodePublication(topic, message)
	if err != nil {
		return err
	}
	msg.Reply = reply
	err = c.awaitConnection(ctx)
	began := time.Now()
	if err == nil {
		err = c.publishOne(ctx, msg)
	}
	if err == nil {
		err = c.roundTrip(ctx, began, publishTo(msg.Subject))
	}
	if err != nil {
		return translateChange(err, "publish on topic %q", topic)
	}
	c.rememberTopic(ctx, topic)
	return nil
}

// Request names a topic for the reply, so that qdesk can answer by publishing, and any NATS program by responding.
func (c *Conn) Request(
	ctx context.Context, topic string, message backend.Message, wait time.Duration,
) (backend.Message, error) {
	inbox := inboxPrefix + rand.Text()
	if c.space.plain {
		inbox = c.space.inbox + "." + rand.Text()
	} else {
		message.Details = slices.Concat(backend.Fields{{Name: backend.ReplyDetail, Value: backend.Text(inbox)}},
			message.Details)
	}
	if err := c.awaitConnection(ctx); err != nil {
		return backend.Message{}, translate(err, "publish on topic %q", topic)
	}
	replies, err := c.listen(ctx, inbox, c.space.subjectOf(inbox))
	if err != nil {
		return backend.Message{}, err
	}
	defer tidy(ctx, tidyTimeout, func(context.Context) { _ = replies.Close() })
	if err := c.publish(ctx, topic, message, c.space.subjectOf(inbox)); err != nil {
		return backend.Message{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	reply, err := replies.Next(waiting)
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, nats.ErrNoResponders):
		return reply, backend.Errorf(backend.NoMessage, "nobody listens on %s, so no reply will come", topic)
	case ctx.Err() == nil && waiting.Err() != nil:
		return reply, backend.Errorf(backend.NoMessage,
			"the request was sent on %s, but no reply came within %s", topic, wait)
	}
	return reply, backend.Errorf(backend.Unknown,
		"the request was sent on %s, but the wait for its reply was cut short: %w", topic, err)
}
