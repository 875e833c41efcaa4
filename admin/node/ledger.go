package node

import (
	"context"
	"iter"
	"slices"
	"strings"

	"qdesk/admin/certified"
	"qdesk/backend"
)

// reviewTimeout leaves a status time to arrive, without the ledger's figures, when the ledger is slow.
const reviewTimeout = statusTimeout / 2

const (
	previewCommand command[certified.Command, certified.Effect] = "ledger.preview"
	applyCommand   command[certified.Command, certified.Effect] = "ledger.apply"
)

// ledgerOutlet is a certified sender.
type ledgerOutlet struct {
	store  backend.LedgerStore
	name   string
	sender *certified.Sender
}

func ledgerStore(engine backend.Conn) (backend.LedgerStore, error) {
	return backend.As[backend.LedgerStore](engine, "keep ledgers")
}

func openLedger(ctx context.Context, n *Node) (outlet, error) {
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

// NoLedger is the error for a ledger command on a node that has none.
func NoLedger(status Status) error {
	why := "it is not certified"
	if status.Kind != Output {
		why = "it is not an output node"
	}
	return backend.Errorf(backend.Invalid, "node %s has no ledger: %s", status.Name, why).
		WithHint("ledgers belong to output nodes with delivery: certified")
}

// ledgerOf returns the store and the name of a node's ledger.
func (c *Client) ledgerOf(ctx context.Context, name string) (backend.LedgerStore, string, error) {
	status, err := c.Describe(ctx, name)
	if err != nil {
		return nil, "", err
	}
	if !status.HasLedger() {
		return nil, "", NoLedger(status)
	}
	store, err := ledgerStore(c.engine)
	return store, string(status.CMName), err
}

// Review sums up the subjects of a node's ledger that match a pattern, whether
// the node runs or not. The ledger of a node that has never run is empty.
func (c *Client) Review(ctx context.Context, name, pattern string) (certified.Ledger, error) {
	store, sender, err := c.ledgerOf(ctx, name)
	if err != nil {
		return certified.Ledger{}, err
	}
	ledger, err := certified.Review(ctx, store, sender, pattern)
	if backend.KindOf(err) == backend.NotFound {
		return certified.Ledger{Sender: sender}, nil
	}
	return ledger, err
}

// Held yields messages that a node's ledger holds, as a listener would store them. It changes nothing.
func (c *Client) Held(ctx context.Context, name string, want certified.Range) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		store, sender, err := c.ledgerOf(ctx, name)
		if err != nil {
			yield(backend.Message{}, err)
			return
		}
		for delivery, err := range certified.Held(ctx, store, sender, want) {
			if !yield(labelled(delivery), err) {
				return
			}
		}
	}
}

// Preview asks a running node what a ledger command would do.
func (c *Client) Preview(ctx context.Context, name string, command certified.Command) (certified.Effect, error) {
	if err := command.Validate(); err != nil {
		return certified.Effect{}, err
	}
	if _, _, err := c.ledgerOf(ctx, name); err != nil {
		return certified.Effect{}, err
	}
	effect, err := ask(ctx, c, name, previewCommand, command)
	if backend.KindOf(err) == backend.Unknown {
		err = backend.Errorf(backend.Unreachable, "node %s did not answer, and nothing was changed", name)
	}
	return effect, err
}

// Apply has a running node carry out a ledger command.
func (c *Client) Apply(ctx context.Context, name string, command certified.Command) (certified.Effect, error) {
	return ask(ctx, c, name, applyCommand, command)
}
