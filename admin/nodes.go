package admin

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

const (
	nodesInterval = time.Second
	// nodesFresh is how long a list of nodes may answer for their states.
	nodesFresh = 3 * nodesInterval
)

// nodeState is what a Core keeps about nodes.
type nodeState struct {
	inProcess bool

	mu       sync.Mutex
	listed   []node.Status
	listedAt time.Time
	hosted   map[string]*hostedNode
}

// Nodes returns the client that talks to nodes, for a caller who may use the
// engine. It applies no guard, so changes belong in an action's plan.
func (c *Core) Nodes(ctx context.Context, caller Caller) (*node.Client, error) {
	if _, err := c.Context(caller, config.Local); err != nil {
		return nil, err
	}
	client, err := c.nodeClient(ctx)
	if err == nil {
		client.Hides = func(name string) bool { return !c.maySeeNode(caller, name) }
	}
	return client, err
}

// maySeeNode reports whether all the contexts that a node reads or writes are
// the caller's. Those of a node with no settings here are not known. No name is no node.
func (c *Core) maySeeNode(caller Caller, name string) bool {
	if name == "" || caller.Contexts == nil {
		return true
	}
	settings, configured := c.Settings().Nodes[name]
	return configured && caller.mayUseAll(append(settings.Contexts(), config.Local, cmp.Or(settings.Context, config.Local)))
}

func (c *Core) nodeClient(ctx context.Context) (*node.Client, error) {
	engine, err := EngineAs[backend.Conn](ctx, c)
	if err != nil {
		return nil, err
	}
	client, err := node.NewClient(engine, c.Settings().Nodes)
	client.Shared = c.Settings().Engine != ""
	return client, err
}

// WatchNodes follows every node, by name, with live counters. It has one snapshot.
func (c *Core) WatchNodes(ctx context.Context, caller Caller) *Watch[node.Status] {
	return watchEngine(ctx, c, caller, "nodes", func(ctx context.Context, client *node.Client) ([]node.Status, error) {
		statuses, err := client.List(ctx)
		if err == nil {
			c.nodes.mu.Lock()
			defer c.nodes.mu.Unlock()
			c.nodes.listed, c.nodes.listedAt = statuses, time.Now()
			c.held.record(nodeListing(caller), len(statuses), func(i int) (string, backend.Count, time.Time) {
				return statuses[i].Name, statuses[i].Counter(node.CounterHeld), c.nodes.listedAt
			})
		}
		return statuses, err
	})
}

// LedgerItem is a subject of a ledger, or else the name of a listener that it has disallowed.
type LedgerItem struct {
	certified.LedgerRow
	Disallowed string
}

// WatchLedger follows a node's ledger, subjects and then bans, whether the node
// runs or not. It has one snapshot, and writes nothing to the activity log.
func (c *Core) WatchLedger(ctx context.Context, caller Caller, name string) *Watch[LedgerItem] {
	return watchEngine(ctx, c, caller, "ledger/"+name, func(ctx context.Context, client *node.Client) ([]LedgerItem, error) {
		ledger, err := client.Review(ctx, name, "")
		var items []LedgerItem
		for _, row := range ledger.Rows {
			items = append(items, LedgerItem{LedgerRow: row})
		}
		for _, listener := range ledger.Disallowed {
			items = append(items, LedgerItem{Disallowed: listener})
		}
		return items, err
	})
}

func watchEngine[T any](ctx context.Context, c *Core, caller Caller, key string, fetch func(context.Context, *node.Client) ([]T, error)) *Watch[T] {
	source := Source[T]{Key: key, Context: config.Local, Interval: nodesInterval}
	source.Fetch = func(ctx context.Context, _ Poll) ([]T, error) {
		client, err := c.Nodes(ctx, caller)
		if err != nil {
			return nil, err
		}
		return fetch(ctx, client)
	}
	// Callers see different nodes, so they share a poller only with those who see the same.
	if !caller.MayUse(config.Local) {
		source.Key += " refused " + caller.User
	} else if caller.Contexts != nil {
		source.Key += " for " + nodeListing(caller)
	}
	return WatchSources(ctx, c, source)
}

// HeldMessages yields what a node's ledger holds on a subject, oldest first from
// the number first (0 for all). Each message's Sequence is its number. It changes nothing.
func (c *Core) HeldMessages(ctx context.Context, caller Caller, name, subject string, first uint64) iter.Seq2[backend.Message, error] {
	client, err := c.Nodes(ctx, caller)
	if err != nil {
		return func(yield func(backend.Message, error) bool) { yield(backend.Message{}, err) }
	}
	return client.Held(ctx, name, certified.Range{Subject: subject, First: first})
}

// KnownNode returns what is known of a node without asking anybody: its row in
// a recent watch, or else what its settings say, with an empty State.
func (c *Core) KnownNode(name string) (node.Status, bool) {
	c.nodes.mu.Lock()
	defer c.nodes.mu.Unlock()
	i := slices.IndexFunc(c.nodes.listed, func(status node.Status) bool { return status.Name == name })
	if i >= 0 && time.Since(c.nodes.listedAt) < nodesFresh {
		return c.nodes.listed[i], true
	}
	settings, configured := c.Settings().Nodes[name]
	return settings.Describe(), configured
}
