package ibmmq

import (
	"context"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
)

// deadQueueLife is how long the name of the dead-letter queue is remembered.
const deadQueueLife = time.Minute

// InquireManager joins the queue manager's attributes and its status.
func (a *administration) InquireManager(ctx context.Context) (backend.Manager, error) {
	definition, err := a.one(ctx, "the queue manager", display("qmgr", ""))
	if err != nil {
		return backend.Manager{}, err
	}
	status, err := a.one(ctx, "read the status of the queue manager", display("qmstatus", ""))
	return backend.Manager{
		Name: text(definition, "qmname"), Status: backend.OptionalText(strings.ToLower(text(status, "status"))),
		Connections: count(status, "conns"), DeadLetterQueue: optional(definition, "deadq"),
		Details: merge([]string{"qmname", "status", "conns", "deadq"}, status, definition),
	}, partial(err)
}

// deadLetterQueue is the queue manager's DEADQ. It is "" for a user who may see queues but not that.
func (a *administration) deadLetterQueue(ctx context.Context) string {
	a.mu.Lock()
	name, fresh := a.deadQueue, time.Since(a.deadQueueAt) < deadQueueLife
	a.mu.Unlock()
	if fresh {
		return name
	}
	definition, err := a.one(ctx, "the queue manager", display("qmgr", ""))
	if err != nil && backend.KindOf(err) != backend.Denied {
		return name
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.deadQueue, a.deadQueueAt = text(definition, "deadq"), time.Now()
	return a.deadQueue
}

// DeadLetterSources names none: any queue's messages may end on the dead-letter queue, and each says which.
func (*administration) DeadLetterSources(context.Context, string) ([]string, error) { return nil, nil }

// Revive removes the dead-letter header.
func (*administration) Revive(message backend.Message) (backend.Message, string, error) {
	return mqmsg.Revive(message)
}
