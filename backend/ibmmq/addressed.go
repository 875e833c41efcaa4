package ibmmq

import (
	"cmp"
	"context"

	"qdesk/backend"
)

// inquireAddressed reads QUEUE@QMGR, which is how a dead letter names its
// destination. Of another queue manager's queue only the name can be known.
func (a *administration) inquireAddressed(ctx context.Context, queue, manager string) (backend.Queue, error) {
	if err := cmp.Or(checkName("queue", queue), checkName("queue manager", manager)); err != nil {
		return backend.Queue{}, err
	}
	own, err := a.one(ctx, "the queue manager", display("qmgr", ""))
	if err != nil {
		return backend.Queue{}, err
	}
	if text(own, "qmname") == manager {
		return a.InquireQueue(ctx, queue)
	}
	return backend.Queue{Name: queue + "@" + manager, Type: "remote"}, nil
}
