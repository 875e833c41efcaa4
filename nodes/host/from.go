package host

import (
	"context"
	"fmt"

	"qdesk/backend"
	"qdesk/messages/intake"
)

// openFrom opens the node's `from` queue.
func (n *Node) openFrom(ctx context.Context) (backend.Receiver, error) {
	from := n.settings.From
	conn, err := n.host.Contexts(ctx, from.ContextName())
	if err != nil {
		return nil, err
	}
	if n.settings.Create {
		if _, err := intake.CreateMissing(ctx, conn, from.Queue, n.settings.ContentDedup); err != nil {
			return nil, err
		}
	}
	receiver, err := backend.As[backend.Receiver](conn, "get messages from queues")
	if err != nil {
		return nil, err
	}
	if lost := backend.FeaturesOf(conn).Loses; lost != "" {
		n.announceDropped(fmt.Sprintf("reading %s loses %s", from, lost))
	}
	_, err = ensureQueue(ctx, conn, from.ContextName(), from.Queue)
	return receiver, err
}
