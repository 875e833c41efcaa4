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

// Request names a topic for the reply, so that qdesk can answer by publishing, and any NATS program by responding.
func (c *Conn) Request(ctx context.Context, topic string, message backend.Message, wait time.Duration) (backend.Message, error) {
	inbox := inboxPrefix + rand.Text()
	if c.space.plain {
		inbox = c.space.inbox + "." + rand.Text()
	} else {
		message.Details = slices.Concat(backend.Fields{{Name: backend.ReplyDetail, Value: backend.Text(inbox)}}, message.Details)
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
		return reply, backend.Errorf(backend.NoMessage, "the request was sent on %s, but no reply came within %s", topic, wait)
	}
	return reply, backend.Errorf(backend.Unknown, "the request was sent on %s, but the wait for its reply was cut short: %w", topic, err)
}
