package node

import (
	"context"

	"qdesk/admin/certified"
	"qdesk/backend"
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
		return certified.OpenListener(ctx, store, config)
	}
	tailer, err := backend.As[backend.Tailer](n.host.Engine, "listen on subjects")
	if err != nil {
		return nil, err
	}
	tail, err := tailer.Tail(ctx, n.settings.Subject)
	return reliableInlet{tail}, err
}

func (s Settings) listenerConfig() certified.ListenerConfig {
	return certified.ListenerConfig{Name: s.CMName, Pattern: s.Subject, RequestOld: s.requestsOld(), Memory: s.Ledger == memoryLedger}
}

// reliableInlet hears what is published while it listens, and has nothing to confirm.
type reliableInlet struct{ backend.Tail }

func (r reliableInlet) Next(ctx context.Context) ([]certified.Delivery, error) {
	message, err := r.Tail.Next(ctx)
	if err != nil {
		return nil, err
	}
	return []certified.Delivery{{Subject: message.Details.Get(backend.TopicDetail).String(), Message: message}}, nil
}

func (reliableInlet) Confirm(context.Context, ...certified.Delivery) error { return nil }
