package admin

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"qdesk/admin/activity"
	"qdesk/admin/config"
	"qdesk/backend"
)

// mirrorPatience is all the time that an engine in trouble may add to each end of an action.
const mirrorPatience = time.Second

// mirror copies a call's records into the activity log. With no engine running it does nothing.
type mirror struct {
	writer *activity.Writer
	// background is set when the call does not wait for its records to be stored.
	background bool
}

func (c *Core) openMirror(ctx context.Context) mirror {
	if c.clusterMirror != nil {
		return mirror{writer: c.clusterMirror.open(), background: true}
	}
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	writer, err := c.runningLog(ctx)
	if err != nil {
		c.Logger("admin").Debug("the activity log is not being written", "error", err)
	}
	return mirror{writer: writer}
}

func (m mirror) add(entry backend.Entry) {
	if m.writer != nil {
		m.writer.Add(entry)
	}
}

func (m mirror) close() {
	if m.writer == nil || m.background {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	_ = m.writer.Flush(ctx) // the audit file is the authority
}

// ReadLog yields the entries of the activity log that the caller may see.
// While anyone follows it, the events and findings of their contexts are copied into it.
func (c *Core) ReadLog(ctx context.Context, caller Caller, query backend.LogQuery) iter.Seq2[backend.LogBatch, error] {
	return func(yield func(backend.LogBatch, error) bool) {
		store, err := EngineAs[backend.LogStore](ctx, c)
		if err != nil {
			yield(backend.LogBatch{}, err)
			return
		}
		if query.Follow {
			for _, settings := range c.DistinctContexts(caller) {
				defer c.events.want(c, settings)()
			}
		}
		for batch, err := range store.ReadLog(ctx, query) {
			if caller.Contexts != nil || caller.Role != Admin {
				batch.Entries = slices.DeleteFunc(slices.Clone(batch.Entries), func(entry backend.Entry) bool {
					return !c.maySeeEntry(caller, entry)
				})
			}
			if !yield(batch, err) {
				return
			}
		}
	}
}

// contextsField lists, with spaces, the contexts of a command that touched several.
const contextsField = "contexts"

func (c *Core) maySeeEntry(caller Caller, entry backend.Entry) bool {
	if entry.Source == backend.SourceAdmin && entry.Name == loginAction {
		return caller.Role == Admin || entry.Fields.Get("user").String() == caller.User
	}
	contexts := append(strings.Fields(entry.Fields.Get(contextsField).String()), EntryContext(entry))
	return caller.mayUseAll(contexts) && c.maySeeNode(caller, string(entry.Node))
}

// EntryContext is the context that a log entry belongs to.
func EntryContext(entry backend.Entry) string {
	if entry.Context == "" {
		return config.Local
	}
	return string(entry.Context)
}
