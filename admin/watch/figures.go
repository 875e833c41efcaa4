package watch

import (
	"context"
	"sync"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/admin/metrics"
)

// Figures are the latest that the shared pollers know of every context.
type Figures struct {
	mu      sync.Mutex
	watches map[string]*feed.Watch[findings.Finding]
}

// FollowFigures keeps the figures of the caller's contexts current until ctx ends. It follows reloads.
func (m Monitor) FollowFigures(ctx context.Context, caller admin.Caller) *Figures {
	figures := &Figures{watches: map[string]*feed.Watch[findings.Finding]{}}
	go m.inEveryContext(ctx, caller, func(ctx context.Context, each config.Context) {
		watch := feed.Follow(ctx, m.core.Feeds(), m.findingQuery(caller, each.Name))
		figures.mu.Lock()
		figures.watches[each.Name] = watch
		figures.mu.Unlock()
		<-ctx.Done()
		figures.mu.Lock()
		defer figures.mu.Unlock()
		if figures.watches[each.Name] == watch { // a context that moved has a new one
			delete(figures.watches, each.Name)
		}
	})
	return figures
}

// Text is the figures in Prometheus's format. It asks no system anything.
func (f *Figures) Text() string {
	var states []findings.State
	var found []findings.Finding
	f.mu.Lock()
	for _, watch := range f.watches {
		snapshot := watch.Snapshots()[0]
		states, found = append(states, snapshot.Coverage.States...), append(found, snapshot.Rows...)
	}
	f.mu.Unlock()
	return metrics.Text(states, found)
}
