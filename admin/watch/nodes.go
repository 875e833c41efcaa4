package watch

import (
	"context"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

const nodesInterval = time.Second

// WatchNodes follows every node, by name, with live counters. It has one snapshot.
func (m Monitor) WatchNodes(ctx context.Context, caller admin.Caller) *feed.Watch[node.Status] {
	return feed.Follow(ctx, m.core.Feeds(), m.nodeQuery(caller))
}

func (m Monitor) nodeQuery(caller admin.Caller) feed.Query[node.Status] {
	return engineQuery(m, caller, "nodes", func(ctx context.Context, client *node.Client) ([]node.Status, error) {
		statuses, err := client.List(ctx)
		if err == nil {
			now := time.Now()
			m.core.RememberNodes(statuses)
			m.core.Feeds().History.Record(nodeListing(caller), len(statuses), func(i int) (string, backend.Count, time.Time) {
				return statuses[i].Name, statuses[i].Counter(node.CounterHeld), now
			})
		}
		return statuses, err
	})
}

// HeldHistory returns the latest counts of the messages that a node holds, oldest first. It does no I/O.
func (m Monitor) HeldHistory(caller admin.Caller, node string) []findings.Sample {
	return m.core.Feeds().History.Of(nodeListing(caller), node)
}

// nodeListing tells apart the callers who see different nodes.
func nodeListing(caller admin.Caller) string { return "nodes/" + strings.Join(caller.Contexts, " ") }

// LedgerItem is a subject of a ledger, or else the name of a listener that it has disallowed.
type LedgerItem struct {
	certified.LedgerRow
	Disallowed string
	// Use is that of the whole ledger, on each subject.
	Use findings.Use
}

// WatchLedger follows a node's ledger, subjects and then bans, whether the node
// runs or not. It has one snapshot, and writes nothing to the activity log.
func (m Monitor) WatchLedger(ctx context.Context, caller admin.Caller, name string) *feed.Watch[LedgerItem] {
	return feed.Follow(ctx, m.core.Feeds(), m.ledgerQuery(caller, name))
}

func (m Monitor) ledgerQuery(caller admin.Caller, name string) feed.Query[LedgerItem] {
	return engineQuery(m, caller, "ledger/"+name, func(ctx context.Context, client *node.Client) ([]LedgerItem, error) {
		ledger, err := client.Review(ctx, name, "")
		var items []LedgerItem
		use := findings.Use{Bytes: int64(ledger.Store.Bytes), Limit: int64(ledger.Store.MaxBytes)}
		for _, row := range ledger.Rows {
			items = append(items, LedgerItem{LedgerRow: row, Use: use})
		}
		for _, listener := range ledger.Disallowed {
			items = append(items, LedgerItem{Disallowed: listener})
		}
		return items, err
	})
}

func engineQuery[T any](
	m Monitor, caller admin.Caller, key string, fetch func(context.Context, *node.Client) ([]T, error),
) feed.Query[T] {
	query := feed.Query[T]{Key: key, Context: config.Local, Interval: nodesInterval}
	query.Fetch = func(ctx context.Context, _ feed.Poll) ([]T, error) {
		client, err := m.core.Nodes(ctx, caller)
		if err != nil {
			return nil, err
		}
		return fetch(ctx, client)
	}
	// Callers see different nodes, so they share a poller only with those who see the same.
	if !caller.MayUse(config.Local) {
		query.Key += " refused " + caller.User
	} else if caller.Contexts != nil {
		query.Key += " for " + nodeListing(caller)
	}
	return query
}
