package watch

import (
	"slices"
	"time"

	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

// watching knows for how long a context has been read without a break. A finding that rests on a
// change is missing after a restart or an outage until the change has been seen again, and has not ended.
type watching struct {
	// slowest is the longest time between two readings of a queue.
	slowest time.Duration
	since   time.Time
	// seen are those of such findings that have turned up since.
	seen map[string]bool
}

func newWatching(watched config.Context) *watching {
	return &watching{slowest: backend.FeaturesOf(watched.Connection).Pace.Hidden}
}

// concealedIn takes each snapshot in turn, and says which findings cannot be told from it to have ended.
func (w *watching) concealedIn(
	snapshot feed.Snapshot[findings.Finding], limits findings.Thresholds, now time.Time,
) func(id string) bool {
	if w.since.IsZero() || snapshot.Err != nil {
		w.since, w.seen = now, map[string]bool{}
	}
	for _, f := range snapshot.Rows {
		if snapshot.Err == nil && findings.WatchingNeeded(f.ID, limits) > 0 {
			w.seen[f.ID] = true
		}
	}
	return func(id string) bool {
		needed := findings.WatchingNeeded(id, limits)
		isEarly := needed > 0 && !w.seen[id] && now.Sub(w.since) < w.slowest+needed
		isFolded := slices.ContainsFunc(snapshot.Rows, func(f findings.Finding) bool { return f.StandsFor(id) })
		return isEarly || isFolded || snapshot.Coverage.Conceals(id)
	}
}
