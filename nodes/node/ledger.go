package node

import (
	"context"
	"fmt"
	"iter"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
	"qdesk/nodes/distributed"
)

// The commands that a node with a ledger answers.
const (
	PreviewCommand command[certified.Command, certified.Effect] = "ledger.preview"
	ApplyCommand   command[certified.Command, certified.Effect] = "ledger.apply"
)

// LedgerStore is where the engine keeps ledgers.
func LedgerStore(engine backend.Conn) (store.LedgerStore, error) {
	return backend.As[store.LedgerStore](engine, "keep ledgers")
}

// noLedger is the error for a ledger command on a node that has none.
func noLedger(status Status) error {
	why := "it is not certified"
	if status.Kind != Output {
		why = "it is not an output node"
	}
	return backend.Errorf(backend.Invalid, "node %s has no ledger: %s", status.Name, why).
		WithHint("ledgers belong to output nodes with delivery: certified")
}

// ledgerOf returns the store and the name of a node's ledger.
func (c *Client) ledgerOf(ctx context.Context, name string) (store.LedgerStore, string, error) {
	status, err := c.Describe(ctx, name)
	if err != nil {
		return nil, "", err
	}
	if !status.HasLedger() {
		return nil, "", noLedger(status)
	}
	ledgers, err := LedgerStore(c.engine)
	return ledgers, string(status.CMName), err
}

// Review sums up the subjects of a node's ledger that match a pattern, whether
// the node runs or not. The ledger of a node that has never run is empty.
func (c *Client) Review(ctx context.Context, name, pattern string) (certified.Ledger, error) {
	ledgers, sender, err := c.ledgerOf(ctx, name)
	if err != nil {
		return certified.Ledger{}, err
	}
	ledger, err := certified.Review(ctx, ledgers, sender, pattern)
	if backend.KindOf(err) == backend.NotFound {
		return certified.Ledger{Sender: sender}, nil
	}
	return ledger, err
}

// Held yields messages that a node's ledger holds, as a listener would store them, and with their subjects and
// times. It changes nothing.
func (c *Client) Held(ctx context.Context, name string, want certified.Selection) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		ledgers, sender, err := c.ledgerOf(ctx, name)
		if err != nil {
			yield(backend.Message{}, err)
			return
		}
		for delivery, err := range certified.Held(ctx, ledgers, sender, want) {
			message := Labelled(delivery)
			message.SentAt = delivery.Message.SentAt
			message.Details.Add(backend.TopicDetail, backend.Text(delivery.Subject))
			if !yield(message, err) {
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
	effect, err := ask(ctx, c, name, PreviewCommand, command)
	if backend.KindOf(err) == backend.Unknown {
		err = backend.Errorf(backend.Unreachable, "node %s did not answer, and nothing was changed", name)
	}
	return effect, err
}

// Apply has a running node carry out a ledger command.
func (c *Client) Apply(ctx context.Context, name string, command certified.Command) (certified.Effect, error) {
	return ask(ctx, c, name, ApplyCommand, command)
}

// Members lists the distributed queue that a node belongs to, whether or not the node is running.
func (c *Client) Members(ctx context.Context, name string) ([]distributed.Report, error) {
	status, err := c.Describe(ctx, name)
	if err != nil {
		return nil, err
	}
	if status.Delivery != DistributedQueue {
		return nil, invalid("%s is not a member of a distributed queue", name)
	}
	ledgers, err := LedgerStore(c.engine)
	if err != nil {
		return nil, err
	}
	members, err := distributed.Members(ctx, ledgers, string(status.CMName))
	if err != nil {
		return nil, fmt.Errorf("list the members of %s: %w", status.CMName, err)
	}
	return members, nil
}
