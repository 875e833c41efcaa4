// Package admin is the one core under every front end. The CLI and the console
// hand it a [Request]; it checks the arguments, plans, guards, audits and runs.
// It also owns the connections and the pool of pollers that all consoles share.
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
	"qdesk/admin/feed"
	"qdesk/backend"
	"qdesk/codec/spelling"
	"qdesk/messages/content"
)

// Options are what a Core is made of.
type Options struct {
	Settings *config.Settings
	Actions  Table
	// Formats are those of bodies, beyond those of the settings and those that need none.
	Formats []*content.Format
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
	current atomic.Pointer[generation]
	actions Table
	formats []*content.Format
	log     *slog.Logger
	audit   *audit.File
	feeds   *feed.Pool
	mirror  *mirror
	nodes   nodeState
	jobs    jobs
	trouble atomic.Pointer[backend.Trouble]
	grace   time.Duration
	// refusedLogins paces the records of strangers.
	refusedLogins refusedLogins
	// adding lets one context be added at a time.
	adding sync.Mutex
}

// New makes a core. It connects to nothing until asked.
func New(options Options) *Core {
	core := &Core{
		actions: options.Actions, formats: options.Formats, log: options.Log, grace: options.Grace,
		audit: &audit.File{Path: options.Settings.Paths.Audit()},
		nodes: nodeState{inProcess: options.HostsNodes, hosted: map[string]*hostedNode{}}, feeds: feed.NewPool(),
	}
	core.jobs.enabled = options.Jobs
	if core.log == nil {
		core.log = slog.New(slog.DiscardHandler)
	}
	core.current.Store(core.newGeneration(options.Settings, nil))
	core.mirror = newMirror(core)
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
	for _, settings := range c.Contexts(caller) {
		if settings.Name == name {
			return settings, nil
		}
	}
	names := c.ContextNames(caller)
	if !caller.MayUse(name) {
		return config.Context{}, backend.Errorf(backend.Denied, "%s may not use the context %s", caller.User, name).
			WithHint("%s", spelling.Ask(name, names))
	}
	return config.Context{}, backend.Errorf(backend.NotFound, "there is no context %q", name).
		WithHint("%s", spelling.Hint(name, names, "the contexts are: "+strings.Join(names, ", ")))
}

// Conn returns the connection of a context that the caller may use, opening it on first use.
func (c *Core) Conn(ctx context.Context, caller Caller, name string) (backend.Conn, error) {
	if _, err := c.Context(caller, name); err != nil {
		return nil, err
	}
	return c.Connect(ctx, name)
}

// Connect is Conn for the program's own work: whoever calls it has checked the caller.
func (c *Core) Connect(ctx context.Context, name string) (backend.Conn, error) {
	return c.link(name).open(ctx)
}

// CurrentConn returns a context's connection if it is open already, and nil if not.
func (c *Core) CurrentConn(name string) backend.Conn {
	return c.link(name).current()
}

// EngineAs returns a capability of the engine, which it starts if need be. It
// is for the core's own work: whoever calls it has checked the caller.
func EngineAs[T any](ctx context.Context, core *Core) (T, error) {
	conn, err := core.Connect(ctx, config.Local)
	if err != nil {
		var none T
		return none, err
	}
	return backend.As[T](conn, "serve as the engine")
}

// LogWriter returns this process's writer of the activity log. The core closes it.
func (c *Core) LogWriter() *activity.Writer { return c.mirror.writer }

// Feeds returns the pollers that all consoles share.
func (c *Core) Feeds() *feed.Pool { return c.feeds }

// Close cancels the jobs and waits for them, stops all polling and the nodes that it hosts, and
// closes every connection.
func (c *Core) Close() error {
	c.jobs.close()
	c.feeds.Close()
	c.nodes.stopThose(func(*hostedNode) bool { return true })
	c.mirror.close()
	var errs []error
	for _, link := range c.current.Load().links {
		errs = append(errs, link.close())
	}
	return errors.Join(errs...)
}

// Account is what is known of a context's account. It does no I/O, so it may be asked while drawing.
func (c *Core) Account(name string) backend.Account {
	if holder, ok := c.CurrentConn(name).(backend.AccountHolder); ok {
		return holder.Account()
	}
	if holder, ok := c.link(name).settings.Connection.(backend.AccountHolder); ok {
		return holder.Account()
	}
	return backend.Account{}
}
