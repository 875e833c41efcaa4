package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

const (
	// connectionCheck is how soon a waiting call notices that its answer was lost with the connection.
	connectionCheck = 100 * time.Millisecond
	// spareAnswers is room for the statuses that come besides a call's answers.
	spareAnswers = 64

	statusHeader = "Status"
	unsentHeader = "Nats-Pending-Messages"
)

// mailbox takes the answers to one call's requests.
type mailbox struct {
	conn       *Conn
	sub        *nats.Subscription
	answers    chan *nats.Msg
	subject    string
	reconnects uint64
	opened     time.Time
}

// openMailbox listens on a new inbox, with suffix appended, for so many answers. It first
// waits out a reconnection, so that a call that fails here has certainly sent nothing.
func (c *Conn) openMailbox(ctx context.Context, suffix string, expected int) (*mailbox, error) {
	if err := c.awaitConnection(ctx); err != nil {
		return nil, err
	}
	// The client's own synchronous subscription would allocate half a megabyte for each call.
	box := &mailbox{
		conn: c, subject: c.nc.NewInbox(), opened: time.Now(), answers: make(chan *nats.Msg, expected+spareAnswers),
	}
	_, err := promptly(ctx, func() (_ struct{}, err error) {
		box.reconnects = c.nc.Stats().Reconnects
		if box.sub, err = c.nc.ChanSubscribe(box.subject+suffix, box.answers); err == nil && ctx.Err() != nil {
			err = errors.Join(ctx.Err(), box.sub.Unsubscribe())
		}
		return struct{}{}, err
	})
	if err != nil && ctx.Err() != nil {
		return nil, backend.Describe(ctx.Err())
	}
	return box, err
}

// awaitConnection does not wait for a connection whose login is being refused.
func (c *Conn) awaitConnection(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return backend.Describe(err)
	}
	for start := time.Now(); ; {
		away, err := promptly(ctx, func() (bool, error) { return c.nc.IsReconnecting(), nil })
		if err == nil && !away {
			return nil
		}
		if refusal := c.refusals.ofLogin(); refusal != nil {
			return refusal
		}
		if backend.Pause(ctx, connectionCheck/10) != nil || time.Since(start) > answerTimeout {
			return nats.ErrConnectionReconnecting
		}
	}
}

func (b *mailbox) close(ctx context.Context) { unsubscribe(ctx, b.sub) }

// unsubscribe fails only when the connection is closed.
func unsubscribe(ctx context.Context, subscription *nats.Subscription) {
	_, _ = promptly(ctx, func() (struct{}, error) { return struct{}{}, subscription.Unsubscribe() })
}

// publishAll returns an error or nil for each message, and skips nil ones. Its own error leaves open which were sent.
func (c *Conn) publishAll(ctx context.Context, msgs ...*nats.Msg) ([]error, error) {
	return promptly(ctx, func() ([]error, error) {
		errs := make([]error, len(msgs))
		for i, msg := range msgs {
			switch {
			case msg == nil:
			case ctx.Err() != nil:
				errs[i] = backend.Describe(fmt.Errorf("not sent: %w", ctx.Err()))
			default:
				errs[i] = c.nc.PublishMsg(msg)
			}
		}
		return errs, nil
	})
}

func (c *Conn) publishOne(ctx context.Context, msg *nats.Msg) error {
	errs, err := c.publishAll(ctx, msg)
	if err != nil {
		return err
	}
	return errs[0]
}

// next waits for an answer. In a silence it asks refused, whose error ends the wait.
func (b *mailbox) next(ctx context.Context, refused func() error) (*nats.Msg, error) {
	for start := time.Now(); ; {
		select {
		case msg := <-b.answers:
			if len(msg.Data) == 0 && !isStored(msg) && msg.Header.Get(statusHeader) == "503" {
				return nil, nats.ErrNoResponders
			}
			return msg, nil
		case <-time.After(connectionCheck):
		}
		if err := cmp.Or(refused(), b.conn.refusals.since(b.opened, inboxSubscription), ctx.Err()); err != nil {
			return nil, err
		}
		nc := b.conn.nc
		broken, err := promptly(ctx, func() (bool, error) {
			return !nc.IsConnected() || nc.Stats().Reconnects != b.reconnects, nil
		})
		switch {
		case err != nil:
			return nil, err
		case broken:
			return nil, errInterrupted
		case time.Since(start) > answerTimeout:
			return nil, nats.ErrTimeout
		}
	}
}

// refusalOf tells whether the server has refused a subject since the mailbox was opened.
func (b *mailbox) refusalOf(subject string) func() error {
	return func() error { return b.conn.refusals.since(b.opened, publishTo(subject)) }
}

// gather sends one request that is answered by up to limit messages, and by a
// status if there are fewer. It returns what came, even with an error.
func (c *Conn) gather(ctx context.Context, subject string, request []byte, limit int) ([]*nats.Msg, error) {
	return c.gatherUnless(ctx, subject, request, limit, func() error { return nil })
}

// gatherUnless is gather, and in a silence asks hopeless, whose error ends the wait.
func (c *Conn) gatherUnless(
	ctx context.Context, subject string, request []byte, limit int, hopeless func() error,
) ([]*nats.Msg, error) {
	box, err := c.openMailbox(ctx, "", limit)
	if err != nil {
		return nil, err
	}
	defer box.close(ctx)
	if err := c.publishOne(ctx, &nats.Msg{Subject: subject, Reply: box.subject, Data: request}); err != nil {
		return nil, err
	}
	var msgs []*nats.Msg
	for len(msgs) < limit {
		msg, err := box.next(ctx, func() error { return cmp.Or(box.refusalOf(subject)(), hopeless()) })
		if err != nil {
			return msgs, err
		}
		if isStored(msg) {
			msgs = append(msgs, msg)
			if isUnbatched(msg) {
				break
			}
			continue
		}
		// A replicated consumer's status can overtake its messages, but it says how many it did not send.
		unsent, err := strconv.Atoi(msg.Header.Get(unsentHeader))
		if err != nil {
			return msgs, statusError(msg.Header)
		}
		limit -= unsent
	}
	return msgs, nil
}

// isStored tells a message from a status: it has a receipt or a sequence number, whatever its own headers say.
func isStored(msg *nats.Msg) bool {
	return msg.Reply != "" || msg.Header.Get(jetstream.SequenceHeader) != ""
}

// statusError is nil for the statuses that only say "no more for now".
func statusError(header nats.Header) error {
	switch status := header.Get(statusHeader); status {
	case "204", "404", "408", "409":
		return nil
	default:
		return fmt.Errorf("the server answered %s %s", status, header.Get("Description"))
	}
}

// firstReply sends one request. Unlike the client's own call, it ends as soon as the connection breaks.
func (c *Conn) firstReply(ctx context.Context, natsSubject string, data []byte) ([]byte, error) {
	msgs, err := c.replies(ctx, natsSubject, data, func(*nats.Msg) bool { return true })
	if err != nil {
		return nil, err
	}
	return msgs[0].Data, nil
}

// replies sends one request, and returns its answers, statuses too, up to the last. There are at most a page of them.
func (c *Conn) replies(
	ctx context.Context, natsSubject string, data []byte, isLast func(*nats.Msg) bool,
) ([]*nats.Msg, error) {
	box, err := c.openMailbox(ctx, "", leafPageMessages)
	if err != nil {
		return nil, err
	}
	defer box.close(ctx)
	if err := c.publishOne(ctx, &nats.Msg{Subject: natsSubject, Reply: box.subject, Data: data}); err != nil {
		return nil, err
	}
	for msgs := []*nats.Msg(nil); ; {
		msg, err := box.next(ctx, box.refusalOf(natsSubject))
		if err != nil {
			return nil, err
		}
		msgs = append(msgs, msg)
		if isLast(msg) {
			return msgs, nil
		}
	}
}
