package host

import (
	"context"
	"fmt"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// inlet is how an input node's messages arrive. Its contract is that of [certified.Listener].
type inlet interface {
	Next(ctx context.Context) ([]certified.Delivery, error)
	Confirm(ctx context.Context, deliveries ...certified.Delivery) error
	backend.LossCounter
	Rest() []certified.Delivery
	Close() error
}

// openInlet starts listening. overflow takes, on another goroutine, the uncertified messages that find no room.
func openInlet(ctx context.Context, n *Node, overflow func([]certified.Delivery), batches bool) (inlet, error) {
	if n.settings.Delivery == node.Certified {
		store, err := node.LedgerStore(n.host.Engine)
		if err != nil {
			return nil, err
		}
		config := n.settings.ListenerConfig()
		config.Advise, config.Overflow = n.advise, overflow
		listener, err := certified.OpenListener(ctx, store, config)
		return limitedInlet{listener, n.events}, err
	}
	return openReliableInlet(ctx, n, overflow, batches)
}

// confirmPatiently waits out an engine restart, because giving up would deliver the messages twice.
func confirmPatiently(ctx context.Context, from inlet, deliveries ...certified.Delivery) error {
	ctx, cancel := attempt(ctx)
	defer cancel()
	for {
		err := from.Confirm(ctx, deliveries...)
		if kind := backend.KindOf(err); kind != backend.Unreachable && kind != backend.Unknown || backend.Pause(ctx, backOff.First) != nil {
			return err
		}
	}
}

// limitedInlet passes each batch through the event queue. A certified message that it discards is not confirmed, so it comes again.
type limitedInlet struct {
	inlet
	queue *eventQueue
}

func (l limitedInlet) Next(ctx context.Context) ([]certified.Delivery, error) {
	batch, err := l.inlet.Next(ctx)
	for _, delivery := range batch {
		l.queue.push(delivery)
	}
	return l.queue.pop(len(batch)), err
}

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
