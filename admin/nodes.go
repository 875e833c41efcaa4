package admin

import (
	"context"
	"slices"
	"sync"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/nodes/node"
)

// nodesFresh is how long a list of nodes may answer for their states: a few polls.
const nodesFresh = 3 * time.Second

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
	engine, err := EngineAs[backend.Conn](ctx, c)
	if err != nil {
		return nil, err
	}
	client, err := node.NewClient(engine, c.Settings().Nodes)
	client.Shared = c.Settings().Engine != ""
	client.Hides = func(name string) bool { return !c.maySeeNode(caller, name) }
	return client, err
}

// maySeeNode reports whether all the contexts that a node reads or writes are
// the caller's. Those of a node with no settings here are not known. No name is no node.
func (c *Core) maySeeNode(caller Caller, name string) bool {
	if name == "" || caller.Contexts == nil {
		return true
	}
	settings := c.Settings()
	_, configured := settings.Nodes[name]
	return configured && caller.mayUseAll(settings.NodeContexts(name))
}

// RememberNodes keeps a listing for [Core.KnownNode].
func (c *Core) RememberNodes(statuses []node.Status) {
	c.nodes.mu.Lock()
	defer c.nodes.mu.Unlock()
	c.nodes.listed, c.nodes.listedAt = statuses, time.Now()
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
