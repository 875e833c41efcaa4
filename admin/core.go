// Package admin is the one core under every front end. The CLI and the console
// hand it a [Request]; it checks the arguments, plans, guards, audits and runs.
// It also owns the connections and the polling that all consoles share.
package admin

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/admin/activity"
	"qdesk/admin/audit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/store"
)

// Options are what a Core is made of.
type Options struct {
	Settings *config.Settings
	Actions  Table
	// Log may be nil.
	Log *slog.Logger
	// HostsNodes has `node start` run nodes in this process, until the core is closed, and not each in its own.
	HostsNodes bool
	// Jobs lets the transfers that consoles start outlive them, as under qdesk serve.
	Jobs bool
	// Grace is how long an action may go on after it was told to stop; 0 is [backend.DefaultGrace].
	Grace time.Duration
}

// Core is safe for concurrent use by any number of callers.
type Core struct {
	// current is replaced whole by Reload.
	current  atomic.Pointer[generation]
	actions  Table
	log      *slog.Logger
	audit    *audit.File
	feeds    feeds
	nodes    nodeState
	events   eventCopiers
	jobs     jobs
	depths   history
	held     history
	troubles troubles
	grace    time.Duration
	// refusedLogins paces the records of strangers.
	refusedLogins refusedLogins
	// clusterMirror is nil with the embedded engine.
	clusterMirror *clusterMirror
	// adding lets one context be added at a time.
	adding sync.Mutex

	mu        sync.Mutex
	logWriter *activity.Writer
	// logStore is the connection that logWriter writes to.
	logStore store.LogStore
}

// New makes a core. It connects to nothing until asked.
func New(options Options) *Core {
	core := &Core{
		actions: options.Actions, log: options.Log, grace: options.Grace,
		audit: &audit.File{Path: options.Settings.Paths.Audit()},
		nodes: nodeState{inProcess: options.HostsNodes, hosted: map[string]*hostedNode{}},
	}
	core.jobs.enabled = options.Jobs
	if core.log == nil {
		core.log = slog.New(slog.DiscardHandler)
	}
	core.current.Store(core.newGeneration(options.Settings, nil))
	if options.Settings.Engine != "" {
		core.clusterMirror = newClusterMirror(core.link(config.Local))
	}
	return core
}

// Settings returns the settings, which nobody may change. After a reload it returns others.
func (c *Core) Settings() *config.Settings { return c.current.Load().settings }

// Actions returns the action table.
func (c *Core) Actions() Table { return c.actions }

// Logger returns the diagnostic log of one component.
func (c *Core) Logger(component string) *slog.Logger { return c.log.With("component", component) }

// Contexts returns the contexts that the caller may use, local first.
func (c *Core) Contexts(caller Caller) []config.Context {
	return slices.DeleteFunc(slices.Clone(c.Settings().Contexts), func(settings config.Context) bool {
		return !caller.MayUse(settings.Name)
	})
}

// DistinctContexts is Contexts without a second name for the engine, so that nothing is listed twice.
func (c *Core) DistinctContexts(caller Caller) []config.Context {
	return slices.DeleteFunc(c.Contexts(caller), func(settings config.Context) bool {
		return settings.Name == c.Settings().Engine && caller.MayUse(config.Local)
	})
}

// Context returns one context that the caller may use.
func (c *Core) Context(caller Caller, name string) (config.Context, error) {
	if !caller.MayUse(name) {
		return config.Context{}, backend.Errorf(backend.Denied, "%s may not use the context %s", caller.User, name)
	}
	var names []string
	for _, settings := range c.Contexts(caller) {
		if settings.Name == name {
			return settings, nil
		}
		names = append(names, settings.Name)
	}
	return config.Context{}, backend.Errorf(backend.NotFound, "there is no context %q", name).
		WithHint("the contexts are: %s", strings.Join(names, ", "))
}

// Conn returns the connection of a context that the caller may use, opening it on first use.
func (c *Core) Conn(ctx context.Context, caller Caller, name string) (backend.Conn, error) {
	if _, err := c.Context(caller, name); err != nil {
		return nil, err
	}
	return c.link(name).open(ctx)
}

// openConn returns a context's connection if it is open already, and nil if not.
func (c *Core) openConn(name string) backend.Conn {
	return c.link(name).current()
}

// EngineAs returns a capability of the engine, which it starts if need be. It
// is for the core's own work: whoever calls it has checked the caller.
func EngineAs[T any](ctx context.Context, core *Core) (T, error) {
	conn, err := core.link(config.Local).open(ctx)
	if err != nil {
		var none T
		return none, err
	}
	return backend.As[T](conn, "serve as the engine")
}

// LogWriter returns this process's writer of the activity log. The core closes it.
func (c *Core) LogWriter(ctx context.Context) (*activity.Writer, error) {
	store, err := EngineAs[store.LogStore](ctx, c)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.logStore != store {
		if dead := c.logWriter; dead != nil {
			go dead.Close() // it waits in vain for its connection
		}
		c.logWriter, c.logStore = activity.NewWriter(store), store
	}
	return c.logWriter, nil
}

// Close cancels the jobs and waits for them, stops all polling and the nodes that it hosts, and closes every connection.
func (c *Core) Close() error {
	c.jobs.close()
	c.feeds.close()
	c.events.close()
	c.nodes.stopHosted()
	if c.clusterMirror != nil {
		c.clusterMirror.close()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.logWriter != nil {
		c.logWriter.Close()
	}
	var errs []error
	for _, link := range c.current.Load().links {
		errs = append(errs, link.close())
	}
	return errors.Join(errs...)
}
