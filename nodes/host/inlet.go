package host

import (
	"context"

	"qdesk/backend"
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

// lossless is the part of an inlet that has nothing to do where somebody else holds every message.
type lossless struct{}

func (lossless) Dropped() int64             { return 0 }
func (lossless) Gaps() backend.Gaps         { return backend.Gaps{} }
func (lossless) Rest() []certified.Delivery { return nil }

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
		kind := backend.KindOf(err)
		mayPass := kind == backend.Unreachable || kind == backend.Unknown
		if !mayPass || backend.Pause(ctx, backOff.First) != nil {
			return err
		}
	}
}

// limitedInlet passes each batch through the event queue.
// A certified message that it discards is not confirmed, so it comes again.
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
