package watch

import (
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
	// seen are the findings that turned up before the watching was long enough.
	seen map[string]bool
}

func newWatching(watched config.Context) *watching {
	return &watching{slowest: backend.FeaturesOf(watched.Connection).Pace.Hidden}
}

// concealedIn takes each snapshot in turn, and says which findings cannot be told from it to have ended.
func (w *watching) concealedIn(snapshot feed.Snapshot[findings.Finding], limits findings.Thresholds, now time.Time) func(id string) bool {
	if w.since.IsZero() || snapshot.Err != nil {
		w.since, w.seen = now, map[string]bool{}
	}
	if now.Sub(w.since) >= w.slowest+max(limits.GrowthWindow, limits.ConfirmWithin) {
		return snapshot.Coverage.Conceals
	}
	if snapshot.Err == nil {
		for _, f := range snapshot.Rows {
			w.seen[f.ID] = true
		}
	}
	return func(id string) bool {
		return snapshot.Coverage.Conceals(id) || (findings.TakesWatching(id) && !w.seen[id])
	}
}
