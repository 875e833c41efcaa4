package watch

import (
	"context"
	"sync"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

// reloadInterval is how soon new settings are noticed.
const reloadInterval = 250 * time.Millisecond

// inEveryContext runs work for each of the caller's contexts until ctx ends. A reload starts and stops
// it only for the contexts that come, go or move, so that the pollers of the others keep what they know.
func (m Monitor) inEveryContext(ctx context.Context, caller admin.Caller, work func(context.Context, config.Context)) {
	type place struct{ name, address string }
	var running sync.WaitGroup
	defer running.Wait()
	stops := map[place]context.CancelFunc{}
	var current *config.Settings
	for ; ctx.Err() == nil; _ = backend.Pause(ctx, reloadInterval) {
		if m.core.Settings() == current {
			continue
		}
		current = m.core.Settings()
		gone := stops
		stops = map[place]context.CancelFunc{}
		for _, each := range m.core.DistinctContexts(caller) {
			at := place{each.Name, each.Connection.Address()}
			if stops[at] = gone[at]; stops[at] == nil {
				working, stop := context.WithCancel(ctx)
				stops[at] = stop
				running.Go(func() { work(working, each) })
			}
			delete(gone, at)
		}
		for _, stop := range gone {
			stop()
		}
	}
}

// followFindings hands over each reading of a context's findings until ctx ends.
func (m Monitor) followFindings(ctx context.Context, name string, take func(feed.Snapshot[findings.Finding])) {
	watch := feed.Follow(ctx, m.core.Feeds(), m.findingQuery(admin.Caller{}, name))
	for {
		select {
		case <-ctx.Done():
			return
		case <-watch.Changed():
		}
		if snapshot := watch.Snapshots()[0]; !snapshot.Loading() && ctx.Err() == nil {
			take(snapshot)
		}
	}
}
