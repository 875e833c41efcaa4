package node

import (
	"context"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
)

// reviewTimeout leaves a status time to arrive, without the ledger's figures, when the ledger is slow.
const reviewTimeout = statusTimeout / 2

// ledgerOutlet is a certified sender.
type ledgerOutlet struct {
	store  store.LedgerStore
	name   string
	sender *certified.Sender
}

func openLedgerOutlet(ctx context.Context, n *Node) (outlet, error) {
	store, err := ledgerStore(n.host.Engine)
	if err != nil {
		return nil, err
	}
	config := n.settings.senderConfig()
	config.Advise = n.advise
	sender, err := certified.OpenSender(ctx, store, config)
	if err != nil {
		return nil, err
	}
	previewCommand.handle(n.handlers, sender.Preview)
	applyCommand.handle(n.handlers, sender.Apply)
	return ledgerOutlet{store, config.Name, sender}, nil
}

func (s Settings) senderConfig() certified.SenderConfig {
	config := certified.SenderConfig{
		Name: s.CMName, Memory: s.Ledger == memoryLedger, DisallowListeners: s.DisallowListeners,
		TimeLimit: s.TimeLimit, MaxBytes: s.LedgerMaxBytes, NoResponseEvery: s.NoResponseEvery,
	}
	for _, listener := range s.AddListeners {
		config.AddListeners = append(config.AddListeners, certified.Agreement{Listener: listener, Subject: s.Subject})
	}
	return config
}

func (l ledgerOutlet) send(ctx context.Context, subject string, messages []backend.Message) ([]uint64, error) {
	outgoing := make([]certified.Outgoing, len(messages))
	for i, message := range messages {
		outgoing[i] = certified.Outgoing{Subject: subject, Message: message, TimeLimit: timeLimitOf(message)}
	}
	return l.sender.Send(ctx, outgoing)
}

func (l ledgerOutlet) run(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-l.sender.Done():
		return l.sender.Err()
	}
}

func (l ledgerOutlet) report(ctx context.Context, status *Status) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	ledger, err := certified.Review(ctx, l.store, l.name, "")
	if err != nil {
		status.Counters.Add(CounterHeld, backend.Value{})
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
	status.Counters.Add(CounterHeld, backend.Uint(held))
	if len(offline) > 0 {
		status.Details.Add("listeners_offline", backend.Text(strings.Join(offline, ", ")))
	}
	if len(ledger.Disallowed) > 0 {
		status.Details.Add("listeners_disallowed", backend.Text(strings.Join(ledger.Disallowed, ", ")))
	}
}

func (l ledgerOutlet) close() error { return l.sender.Close() }
