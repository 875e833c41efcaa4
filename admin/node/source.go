package node

import (
	"context"

	"qdesk/admin/intake"
	"qdesk/backend"
)

func (s Source) open(ctx context.Context, contexts Contexts) (backend.Receiver, error) {
	conn, err := contexts(ctx, s.ContextName())
	if err != nil {
		return nil, err
	}
	receiver, err := backend.As[backend.Receiver](conn, "get messages from queues")
	if err != nil {
		return nil, err
	}
	return receiver, ensureQueue(ctx, conn, s.ContextName(), s.Queue)
}

func (n *Node) openSource(ctx context.Context) (backend.Receiver, error) {
	from := n.settings.From
	if n.settings.Create {
		conn, err := n.host.Contexts(ctx, from.ContextName())
		if err != nil {
			return nil, err
		}
		if _, err := intake.CreateMissing(ctx, conn, from.Queue, n.settings.ContentDedup); err != nil {
			return nil, err
		}
	}
	return from.open(ctx, n.host.Contexts)
}
