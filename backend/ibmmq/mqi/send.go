package mqi

import (
	"context"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

// One unit of work stays well within a queue manager's default limit of messages, and its log.
const (
	unitMessages = 1000
	unitBytes    = 32 << 20
)

// destination reads QUEUE or QUEUE@QMGR. No MQ name holds an @.
func destination(name string) verbs.ObjectDescriptor {
	queue, manager, _ := strings.Cut(name, "@")
	return verbs.ObjectDescriptor{Queue: queue, QueueManager: manager}
}

// Send puts the messages under syncpoint. One that can never go there fails
// alone; any other failure also fails those after it, which keeps their order.
func (c *Client) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	return c.send(ctx, destination(queue), "put on "+queue, messages)
}

// Publish puts a message on a topic string.
func (c *Client) Publish(ctx context.Context, topic string, message backend.Message) (string, error) {
	sent, err := c.send(ctx, verbs.ObjectDescriptor{TopicString: topic}, "publish on "+topic, []backend.Message{message})
	if err != nil {
		return "", err
	}
	return sent[0].ID, sent[0].Err
}

// ReportsRemoval implements [backend.Reporter].
func (*Client) ReportsRemoval(message backend.Message) bool { return mqmsg.ReportsRemoval(message) }

// outgoing is a message that is ready to be put.
type outgoing struct {
	stored
	flags   verbs.PutFlags
	outcome *backend.Sent
}

func (c *Client) send(
	ctx context.Context, to verbs.ObjectDescriptor, what string, messages []backend.Message,
) ([]backend.Sent, error) {
	sent := make([]backend.Sent, len(messages))
	var ready []outgoing
	var authority verbs.OpenOptions
	for i, message := range messages {
		descriptor, data, hasContext, err := mqmsg.ToMQ(message)
		sent[i].Err = err
		if err != nil {
			continue
		}
		flags := verbs.PutSyncpoint
		if !hasContext {
			flags |= verbs.PutNewMsgID
		} else if c.config.keepsContext() {
			flags, authority = flags|verbs.PutSetAllContext, verbs.OpenSetAllContext
		}
		ready = append(ready, outgoing{stored{descriptor, data}, flags, &sent[i]})
	}
	var object verbs.Object
	err := c.briefly(ctx, what, func(s *session) (err error) {
		object, err = s.openOutput(ctx, to, authority, what)
		return err
	}, func(s *session) {
		for len(ready) > 0 {
			done, err := s.putUnit(ctx, object, ready, what)
			ready = ready[done:]
			if err != nil {
				fail(ready, transport.NotTried(err))
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return sent, nil
}

// openOutput refuses a model queue, and tells a lack of authority over context from a lack of authority to put.
func (s *session) openOutput(
	ctx context.Context, to verbs.ObjectDescriptor, authority verbs.OpenOptions, what string,
) (verbs.Object, error) {
	object, err := s.openExisting(ctx, to, verbs.OpenOutput|authority)
	if authority == 0 || verbs.ReasonOf(err) != mq.ReasonNotAuthorized {
		return object, err
	}
	if _, err := s.openExisting(ctx, to, verbs.OpenOutput); err != nil {
		return nil, err
	}
	grant := "+setall"
	if authority == verbs.OpenPassAllContext {
		grant = "+passall"
	}
	return nil, backend.Describe(explain(err, what+" with the original context")).
		WithHint("have %s granted, or set keep_context: false on the context to put messages as this user, at this time",
			grant)
}

// putUnit puts and commits the first of the messages, and returns how many now
// have their outcome. Its error is a reason not to go on.
func (s *session) putUnit(
	ctx context.Context, object verbs.Object, messages []outgoing, what string,
) (done int, stop error) {
	var unit []outgoing
	backedOut := false
	for size := 0; done < len(messages) && len(unit) < unitMessages && size < unitBytes && stop == nil; done++ {
		message := messages[done]
		id, err := s.put(ctx, object, message.stored, verbs.PutOptions{Flags: message.flags})
		if verbs.ReasonOf(err) == mq.ReasonSyncpointLimitReached && len(unit) > 0 {
			break
		}
		switch message.outcome.Err = explainChange(err, what); {
		case err == nil:
			message.outcome.ID, unit, size = id.String(), append(unit, message), size+len(message.data)
		case backend.KindOf(message.outcome.Err) != backend.Invalid:
			stop, backedOut = message.outcome.Err, s.alive.Err() != nil || verbs.ReasonOf(err) == mq.ReasonBackedOut
		}
	}
	if backedOut { // a commit would succeed, with nothing in it
		fail(unit, stop)
	} else if err := explainChange(s.commit(ctx), what); err != nil {
		fail(unit, err)
		stop = err
	}
	return done, stop
}

func fail(messages []outgoing, err error) {
	for _, message := range messages {
		*message.outcome = backend.Sent{Err: err}
	}
}
