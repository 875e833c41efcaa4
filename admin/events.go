package admin

import (
	"context"
	"errors"
	"sync"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	// claimEvents is the pause between two tries for the lease, and so about the longest gap of a take-over.
	claimEvents = 500 * time.Millisecond
	// After a failure the pause doubles, up to slowestEventRetry.
	slowestEventRetry = 30 * time.Second
	// eventsFailedName names the entry that says why a context's events are missing.
	eventsFailedName = "EVENTS.UNAVAILABLE"
)

// eventCopiers runs one copier for each context that somebody in this process follows the log of.
type eventCopiers struct {
	mu      sync.Mutex
	wanted  map[string]*eventCopier
	closed  bool
	running sync.WaitGroup
}

// eventCopier copies one context's events into the activity log, whenever it holds the lease to do so.
type eventCopier struct {
	core      *Core
	context   config.Context
	followers int
	stop      context.CancelFunc
	// lastFailure keeps a lasting failure to one entry.
	lastFailure string
}

// want keeps a context's copier running until the returned function is called. It does no I/O.
func (e *eventCopiers) want(core *Core, settings config.Context) (done func()) {
	if settings.Name == core.Settings().Engine {
		settings = core.link(config.Local).settings // one cluster under two names is copied once
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return func() {}
	}
	copier := e.wanted[settings.Name]
	if copier == nil {
		ctx, stop := context.WithCancel(context.Background())
		copier = &eventCopier{core: core, context: settings, stop: stop}
		if e.wanted == nil {
			e.wanted = map[string]*eventCopier{}
		}
		e.wanted[settings.Name] = copier
		e.running.Go(func() { copier.run(ctx) })
		e.running.Go(func() { core.logFindings(ctx, settings) })
	}
	copier.followers++
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if copier.followers--; copier.followers == 0 {
			copier.stop()
			delete(e.wanted, settings.Name)
		}
	}
}

func (e *eventCopiers) close() {
	e.mu.Lock()
	e.closed = true
	for _, copier := range e.wanted {
		copier.stop()
	}
	e.mu.Unlock()
	e.running.Wait()
}

func (c *eventCopier) run(ctx context.Context) {
	for pause := claimEvents; ; {
		began := time.Now()
		conn, err := c.core.link(c.context.Name).open(ctx)
		if source, hasEvents := conn.(backend.EventSource); hasEvents {
			err = c.core.underLease(ctx, "events", c.context, func(ctx context.Context, add func(backend.Entry)) error {
				return c.copy(ctx, source, add)
			})
		} else if err == nil {
			return
		}
		pause = min(2*pause, slowestEventRetry)
		if _, taken := errors.AsType[*store.NodeTakenError](err); taken || err == nil || time.Since(began) > slowestEventRetry {
			pause = claimEvents
		} else if ctx.Err() == nil {
			c.core.Logger("admin").Debug("events are not being copied", "context", c.context.Name, "error", err)
		}
		if backend.Pause(ctx, pause) != nil {
			return
		}
	}
}

// underLease lets one process at a time do a duty that writes about a context to the activity log.
func (c *Core) underLease(ctx context.Context, duty string, settings config.Context, do func(context.Context, func(backend.Entry)) error) error {
	leases, err := EngineAs[store.Leases](ctx, c)
	if err != nil {
		return err
	}
	writer, err := c.LogWriter(ctx)
	if err != nil {
		return err
	}
	// The address is part of the name because two settings files may give one name to different systems.
	lease, err := leases.ClaimLease(ctx, duty+" "+settings.Name+" "+settings.Connection.Address())
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), mirrorPatience)
		defer cancel()
		_ = writer.Flush(ctx)                      // the next holder reads what this one wrote
		_ = lease.Release(ctx, store.NodeEnding{}) // the next holder takes over unaided
	}()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-lease.Lost():
			stop()
		case <-ctx.Done():
		}
	}()
	return do(ctx, writer.Add)
}

func (c *eventCopier) copy(ctx context.Context, source backend.EventSource, add func(backend.Entry)) error {
	name := backend.OptionalText(c.context.Name)
	for entry, err := range source.Events(ctx) {
		if err == nil {
			entry.Context, c.lastFailure = name, ""
			add(entry)
			continue
		}
		if ctx.Err() == nil && err.Error() != c.lastFailure {
			c.lastFailure = err.Error()
			add(backend.Entry{
				Class: backend.ClassWarn, Source: backend.SourceSystem, Name: eventsFailedName, Context: name,
				Summary: "the events of " + c.context.Name + " cannot be read: " + err.Error(),
			})
		}
		return err
	}
	return nil
}
