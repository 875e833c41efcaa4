package admin

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"qdesk/admin/activity"
	"qdesk/admin/audit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/store"
)

// ReadLog yields the entries of the activity log that the caller may see.
func (c *Core) ReadLog(ctx context.Context, caller Caller, query store.LogQuery) iter.Seq2[store.LogBatch, error] {
	return func(yield func(store.LogBatch, error) bool) {
		logs, err := EngineAs[store.LogStore](ctx, c)
		if err != nil {
			yield(store.LogBatch{}, err)
			return
		}
		for batch, err := range logs.ReadLog(ctx, query) {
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
		return caller.Role == Admin || entry.Fields.Get(activity.UserField).String() == caller.User
	}
	contexts := append(strings.Fields(entry.Fields.Get(contextsField).String()), EntryContext(entry))
	return caller.mayUseAll(contexts) && c.maySeeNode(caller, string(entry.Node))
}

// EntryContext is the context that a log entry belongs to.
func EntryContext(entry backend.Entry) string { return cmp.Or(string(entry.Context), config.Local) }

// ReadAudit returns the records that the caller may see: those whose contexts
// are all theirs. Other people's logins are for admins.
func (c *Core) ReadAudit(caller Caller, query audit.Query) ([]audit.Record, error) {
	match := query.Match
	query.Match = func(record audit.Record) bool {
		foreign := slices.ContainsFunc(record.Targets, func(target audit.Target) bool {
			return !caller.MayUse(target.Context)
		})
		if record.Action == loginAction {
			foreign = caller.Role != Admin && record.User != caller.User
		}
		return !foreign && c.maySeeNode(caller, record.Node) && match(record)
	}
	return c.audit.Read(query)
}
