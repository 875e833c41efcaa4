package host

import (
	"context"
	"errors"
	"fmt"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// openFrom starts reading the node's `from` queue. The caller closes the intake.
func (n *Node) openFrom(ctx context.Context) (*intake.Intake, error) {
	from := *n.settings.From
	receiver, err := n.findQueue(ctx, from)
	if err != nil {
		return nil, fmt.Errorf("from %s: %w", from, err)
	}
	return intake.Open(n.life, receiver, from.Queue, n.settings.HoldTime()), nil
}

func (n *Node) findQueue(ctx context.Context, from node.FromQueue) (backend.Receiver, error) {
	conn, err := n.host.Contexts(ctx, from.ContextName())
	if err != nil {
		return nil, err
	}
	if f := backend.FeaturesOf(conn); n.settings.ContentDedup && f.DedupOption != "" && !f.IsFIFO(from.Queue) {
		return nil, invalid("content_dedup needs a queue whose name ends in %s", f.FIFOSuffix)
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

// queueInlet lets a queue stand where a subject does.
// Its messages count as certified, since the queue holds each until it is confirmed.
type queueInlet struct {
	*intake.Intake
	lossless
	node *Node
}

func (n *Node) openSinkInlet(ctx context.Context, overflow func([]certified.Delivery)) (inlet, error) {
	if n.settings.From == nil {
		return openInlet(ctx, n, overflow, false)
	}
	from, err := n.openFrom(ctx)
	return queueInlet{Intake: from, node: n}, err
}

func (q queueInlet) Next(ctx context.Context) ([]certified.Delivery, error) {
	messages, err := q.Receive(ctx, intake.MaxBatch, intake.Poll)
	batch := make([]certified.Delivery, len(messages))
	for i, message := range messages {
		batch[i] = certified.Delivery{ID: digest(q.node.queuedID(message)...), Message: message, Certified: true}
	}
	return batch, err
}

func (q queueInlet) Confirm(ctx context.Context, deliveries ...certified.Delivery) error {
	messages := make([]backend.Message, len(deliveries))
	for i, delivery := range deliveries {
		messages[i] = delivery.Message
	}
	// Their receipts are spent, so the error must not be of a kind that invites another try.
	if failed := q.Intake.Confirm(ctx, messages); len(failed) > 0 {
		return errors.New(failed[0].Error())
	}
	return nil
}
