package rv

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/codec/tibrv"
)

// maxSendLength bounds a subject's bytes plus its number of elements.
const maxSendLength = 196

// Features drop everything but the body.
func (*Settings) Features() backend.Features {
	const why = "a Rendezvous message has only a subject, a reply subject and a body"
	return backend.Features{Drops: backend.Drops{Topic: backend.AllParts, Why: why}}
}

// Features implements [backend.Featured].
func (*Conn) Features() backend.Features { return new(Settings).Features() }

// Publish returns once the daemon has taken the message. There is no id.
func (c *Conn) Publish(ctx context.Context, topic string, message backend.Message) (string, error) {
	if err := c.CheckPublish(topic, message); err != nil {
		return "", err
	}
	s, err := c.current()
	if err != nil {
		return "", err
	}
	reply := message.Details.Get(backend.ReplyDetail).String()
	return "", c.publish(ctx, s, tibrv.Frame{Kind: dataFrame, Subject: topic, Reply: reply, Body: message.Body})
}

// CheckPublish implements [backend.PublishChecker].
func (*Conn) CheckPublish(topic string, message backend.Message) error {
	if reply := message.Details.Get(backend.ReplyDetail).String(); reply != "" {
		if err := checkSendable(reply); err != nil {
			return fmt.Errorf("the reply subject: %w", err)
		}
	}
	return checkSendable(topic)
}

// Request publishes with an inbox as the reply subject. Nothing tells whether anybody listens.
func (c *Conn) Request(
	ctx context.Context, topic string, message backend.Message, wait time.Duration,
) (backend.Message, error) {
	if err := checkSendable(topic); err != nil {
		return backend.Message{}, err
	}
	s, err := c.current()
	if err != nil {
		return backend.Message{}, err
	}
	box := s.openInbox()
	defer box.close()
	if err := c.publish(ctx, s, tibrv.Frame{
		Kind: dataFrame, Subject: topic, Reply: box.subject, Body: message.Body,
	}); err != nil {
		return backend.Message{}, err
	}
	reply, err := box.await(ctx, wait)
	switch {
	case errors.Is(err, errSilence):
		return backend.Message{}, backend.Errorf(backend.NoMessage,
			"the request was sent on %s, but no reply came within %s", topic, wait)
	case err != nil:
		return backend.Message{}, backend.Errorf(backend.Unknown,
			"the request was sent on %s, but the wait for its reply was cut short: %w", topic, err)
	}
	return reply.message(), nil
}

func (c *Conn) publish(ctx context.Context, s *session, f tibrv.Frame) error {
	if err := s.send(ctx, f); err != nil {
		return fmt.Errorf("publish on %q: %w", f.Subject, err)
	}
	if err := s.flush(ctx); err != nil {
		return backend.Errorf(backend.Unknown,
			"the message for %q was sent, but the daemon did not confirm it: %w", f.Subject, err)
	}
	c.seen.note(f.Subject)
	return nil
}

// checkSendable refuses what a Rendezvous program may not send on.
func checkSendable(literal string) error {
	if err := subject.ValidateLiteral(literal); err != nil {
		return backend.AsInvalid(err)
	}
	if subject.IsReserved(literal) && !strings.HasPrefix(literal, inboxPrefix) {
		return backend.Errorf(backend.Invalid, "subject %q is reserved for Rendezvous itself", literal).
			WithHint("of the subjects that start with _, a program may send only under _INBOX. and _LOCAL.")
	}
	if limit := maxSendLength - strings.Count(literal, ".") - 1; len(literal) > limit {
		return backend.Errorf(backend.Invalid,
			"the subject is %d bytes long, and with that many elements the limit for sending is %d", len(literal), limit)
	}
	return nil
}
