package node

import (
	"context"

	"qdesk/admin/certified"
)

// inlet is how an input node's messages arrive. Its contract is that of [certified.Listener].
type inlet interface {
	Next(ctx context.Context) ([]certified.Delivery, error)
	Confirm(ctx context.Context, deliveries ...certified.Delivery) error
	Dropped() int64
	Close() error
}

func openInlet(ctx context.Context, n *Node) (inlet, error) {
	if n.settings.Delivery == Certified {
		store, err := ledgerStore(n.host.Engine)
		if err != nil {
			return nil, err
		}
		config := n.settings.listenerConfig()
		config.Advise = n.advise
		listener, err := certified.OpenListener(ctx, store, config)
		return limitedInlet{listener, n.events}, err
	}
	return openReliableInlet(ctx, n)
}

func (s Settings) listenerConfig() certified.ListenerConfig {
	return certified.ListenerConfig{Name: s.CMName, Pattern: s.Subject, RequestOld: s.requestsOld(), Memory: s.Ledger == memoryLedger}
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
