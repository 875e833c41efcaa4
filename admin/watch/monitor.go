// Package watch reads what goes on in the contexts: their listings, metrics, findings and events, once or continually.
package watch

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/feed"
)

// Monitor reads through one core. It keeps nothing itself: pollers and history are
// in the core's pool, so all monitors of a core share them.
type Monitor struct{ core *admin.Core }

// On returns the monitor of a core.
func On(core *admin.Core) Monitor { return Monitor{core} }

// watchContexts watches one query for each context that the caller may use.
func watchContexts[T any](
	ctx context.Context, m Monitor, caller admin.Caller, queryOf func(context string) feed.Query[T],
) *feed.Watch[T] {
	var queries []feed.Query[T]
	for _, settings := range m.core.DistinctContexts(caller) {
		queries = append(queries, queryOf(settings.Name))
	}
	return feed.Follow(ctx, m.core.Feeds(), queries...)
}

// fetchOnce reads a query without a poller, if the caller may use its context.
func fetchOnce[T any](ctx context.Context, m Monitor, caller admin.Caller, query feed.Query[T]) ([]T, error) {
	if _, err := m.core.Context(caller, query.Context); err != nil {
		return nil, err
	}
	return query.Fetch(ctx, feed.Poll{})
}
