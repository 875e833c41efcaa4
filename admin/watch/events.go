package watch

import (
	"context"
	"errors"
	"iter"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	// handOverPatience is how long the holder of a lease takes to leave things in order.
	handOverPatience = time.Second
	// eventsFailedName names the entry that says why a context's events are missing.
	eventsFailedName = "EVENTS.UNAVAILABLE"
)

// leaseBackOff paces the tries for a lease. Its first pause is about the longest gap of a take-over.
var leaseBackOff = backend.BackOff{First: 500 * time.Millisecond, Most: 30 * time.Second}

// ReadLog is [admin.Core.ReadLog]. While anyone follows the log, the events and findings of their
// contexts are copied into it.
func (m Monitor) ReadLog(
	ctx context.Context, caller admin.Caller, query store.LogQuery,
) iter.Seq2[store.LogBatch, error] {
	if !query.Follow {
		return m.core.ReadLog(ctx, caller, query)
	}
	return func(yield func(store.LogBatch, error) bool) {
		if _, err := m.core.Connect(ctx, config.Local); err != nil {
			yield(store.LogBatch{}, err)
			return
		}
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		for _, settings := range m.core.DistinctContexts(caller) {
			copier := &eventCopier{monitor: m, context: settings}
			m.core.Feeds().Share(ctx, "copy events/"+settings.Name, copier.run)
			m.core.Feeds().Share(ctx, "log findings/"+settings.Name, func(ctx context.Context) { m.logFindings(ctx, settings) })
		}
		m.core.ReadLog(ctx, caller, query)(yield)
	}
}

// eventCopier copies one context's events into the activity log, whenever it holds the lease to do so.
type eventCopier struct {
	monitor Monitor
	context config.Context
	// lastFailure keeps a lasting failure to one entry.
	lastFailure string
}

func (c *eventCopier) run(ctx context.Context) {
	for tries := 2; ; tries++ {
		began := time.Now()
		conn, err := c.monitor.core.Connect(ctx, c.context.Name)
		if source, hasEvents := conn.(backend.EventSource); hasEvents {
			err = c.monitor.underLease(ctx, "events", c.context, func(ctx context.Context, add func(backend.Entry)) error {
				return c.copy(ctx, source, add)
			})
		} else if err == nil {
			return
		}
		if _, taken := errors.AsType[*store.NodeTakenError](err); taken || err == nil ||
			time.Since(began) > leaseBackOff.Most {
			tries = 1
		} else if ctx.Err() == nil {
			c.monitor.core.Logger("admin").Debug("events are not being copied", "context", c.context.Name, "error", err)
		}
		if backend.Pause(ctx, leaseBackOff.After(tries)) != nil {
			return
		}
	}
}

// underLease lets one process at a time do a duty that writes about a context to the activity log.
func (m Monitor) underLease(
	ctx context.Context, duty string, settings config.Context, do func(context.Context, func(backend.Entry)) error,
) error {
	leases, err := admin.EngineAs[store.Leases](ctx, m.core)
	if err != nil {
		return err
	}
	writer := m.core.LogWriter()
	// The address is part of the name because two settings files may give one name to different systems.
	lease, err := leases.ClaimLease(ctx, duty+" "+settings.Name+" "+settings.Connection.Address())
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOverPatience)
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
