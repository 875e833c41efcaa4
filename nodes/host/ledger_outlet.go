package host

import (
	"context"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// reviewTimeout leaves a status time to arrive, without the ledger's figures, when the ledger is slow.
const reviewTimeout = node.StatusTimeout / 2

// ledgerOutlet is a certified sender.
type ledgerOutlet struct {
	store  store.LedgerStore
	name   string
	sender *certified.Sender
}

func openLedgerOutlet(ctx context.Context, n *Node) (outlet, error) {
	store, err := node.LedgerStore(n.host.Engine)
	if err != nil {
		return nil, err
	}
	config := n.settings.SenderConfig()
	config.Advise = n.advise
	sender, err := certified.OpenSender(ctx, store, config)
	if err != nil {
		return nil, err
	}
	node.PreviewCommand.Handle(n.handlers, sender.Preview)
	node.ApplyCommand.Handle(n.handlers, sender.Apply)
	return ledgerOutlet{store, config.Name, sender}, nil
}

func (l ledgerOutlet) send(ctx context.Context, messages []certified.Outgoing) ([]uint64, error) {
	return l.sender.Send(ctx, messages)
}

func (l ledgerOutlet) run(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-l.sender.Done():
		return l.sender.Err()
	}
}

func (l ledgerOutlet) report(ctx context.Context, status *node.Status) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	ledger, err := certified.Review(ctx, l.store, l.name, "")
	if err != nil {
		status.Counters.Add(node.CounterHeld, backend.Value{})
		return
	}
	var held uint64
	var offline []string
	for _, row := range ledger.Rows {
		held += row.TotalMsgs
		for _, listener := range row.Listeners {
			if !listener.Online && !slices.Contains(offline, listener.Name) {
				offline = append(offline, listener.Name)
			}
		}
	}
	status.Counters.Add(node.CounterHeld, backend.Uint(held))
	if len(offline) > 0 {
		status.Details.Add("listeners_offline", backend.Text(strings.Join(offline, ", ")))
	}
	if len(ledger.Disallowed) > 0 {
		status.Details.Add("listeners_disallowed", backend.Text(strings.Join(ledger.Disallowed, ", ")))
	}
}

func (l ledgerOutlet) close() error { return l.sender.Close() }
