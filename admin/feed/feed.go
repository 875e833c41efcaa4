// Package feed polls on behalf of any number of watchers: all who ask the same query share one poller.
// It knows nothing of callers or connections.
package feed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/retry"
)

const (
	// PollTimeout bounds one poll, so that a context that hangs shows as stale.
	PollTimeout = 30 * time.Second
	// outageInterval is the longest pause between polls of what cannot be reached.
	outageInterval = 5 * time.Second
)

// Poll is what a fetch is told.
type Poll struct {
	// Visible names the rows that some console has on screen.
	Visible []string
	// Forced is set when an operator asked for fresh data or changed something.
	Forced bool
	// Everything asks for every row to be read, whatever that costs. It comes with Forced.
	Everything bool
}

// Query is something to poll. All who watch the same key share one poller.
type Query[T any] struct {
	Key      string
	Context  string
	Interval time.Duration
	// Fetch is never called concurrently. It may return rows with a Partial error. If it is nil, Start is all there is.
	Fetch func(ctx context.Context, poll Poll) ([]T, error)
	// Start, if set, comes before the first Fetch, with a context that lasts as long as the poller.
	Start func(ctx context.Context)
	// RowsWithError marks a query whose rows are current even when Fetch fails.
	RowsWithError bool
	// Date, if set, follows a Fetch that gave rows. It corrects their times, where they come from older readings.
	Date func(*Snapshot[T])
}

// read polls once, and returns what is then known.
func (q Query[T]) read(ctx context.Context, poll Poll, known Snapshot[T]) Snapshot[T] {
	rows, err := q.Fetch(ctx, poll)
	known.Err = err
	if WholeFailure(err) == nil {
		known.At = time.Now()
	} else if !q.RowsWithError {
		return known
	}
	known.Rows = rows
	if q.Date != nil {
		q.Date(&known)
	}
	return known
}

// Once reads the query without a poller.
func (q Query[T]) Once(ctx context.Context) Snapshot[T] {
	return q.read(ctx, Poll{}, Snapshot[T]{Context: q.Context})
}

// WholeFailure is nil for an error that came with rows.
func WholeFailure(err error) error {
	if backend.KindOf(err) == backend.Partial {
		return nil
	}
	return err
}

// Watch is one console's view of some queries. It ends with the context it was made with.
type Watch[T any] struct {
	pool    *Pool
	feeds   []*feed[T]
	changed chan struct{}
}

// Follow starts watching. It does no I/O itself.
func Follow[T any](ctx context.Context, pool *Pool, queries ...Query[T]) *Watch[T] {
	watch := &Watch[T]{pool: pool, changed: make(chan struct{}, 1)}
	for _, query := range queries {
		feed := watch.join(query)
		watch.feeds = append(watch.feeds, feed)
		context.AfterFunc(ctx, func() { watch.leave(feed) })
	}
	return watch
}

// Changed signals that Snapshots has something new. Signals that are not taken are merged.
func (w *Watch[T]) Changed() <-chan struct{} { return w.changed }

// Snapshots returns one snapshot for each query, at once.
func (w *Watch[T]) Snapshots() []Snapshot[T] {
	snapshots := make([]Snapshot[T], len(w.feeds))
	for i, feed := range w.feeds {
		feed.mu.Lock()
		snapshots[i] = feed.latest
		feed.mu.Unlock()
	}
	return snapshots
}

// Refresh is [Pool.Refresh] for the contexts that are watched.
func (w *Watch[T]) Refresh() {
	for _, feed := range w.feeds {
		w.pool.Refresh(feed.query.Context)
	}
}

// ReadAll asks for a poll that reads every row. It returns the time to give to [Snapshot.Answers].
func (w *Watch[T]) ReadAll() time.Time {
	now := time.Now()
	for _, feed := range w.feeds {
		feed.ask(demand{everything: now})
	}
	return now
}

// SetVisible says which rows are on screen, by context. Where requests are
// billed, those are polled often and the others rarely.
func (w *Watch[T]) SetVisible(namesByContext map[string][]string) {
	for _, feed := range w.feeds {
		feed.mu.Lock()
		if _, watching := feed.watchers[w]; watching {
			feed.watchers[w] = namesByContext[feed.query.Context]
		}
		feed.mu.Unlock()
	}
}

// feed is the poller of one query. It runs while anybody watches.
type feed[T any] struct {
	query  Query[T]
	wake   chan struct{}
	cancel context.CancelFunc

	mu       sync.Mutex
	latest   Snapshot[T]
	demand   demand
	watchers map[*Watch[T]][]string
}

func (f *feed[T]) contextName() string { return f.query.Context }

// demand is when an operator last asked for every row, and for another try of a refused login.
type demand struct{ everything, login time.Time }

// ask has the feed polled now.
func (f *feed[T]) ask(more demand) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if more.everything.After(f.demand.everything) {
		f.demand.everything = more.everything
	}
	if more.login.After(f.demand.login) {
		f.demand.login = more.login
	}
	backend.Wake(f.wake)
}

func (f *feed[T]) run(ctx context.Context) {
	if f.query.Start != nil {
		f.query.Start(ctx)
	}
	for forced := false; f.query.Fetch != nil; {
		pause := f.query.Interval
		if err := f.poll(ctx, forced); backend.KindOf(err) == backend.Unreachable {
			pause = min(pause, outageInterval)
		}
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
			forced = true
		case <-time.After(pause):
			forced = false
		}
	}
}

func (f *feed[T]) poll(ctx context.Context, forced bool) error {
	f.mu.Lock()
	known, demand := f.latest, f.demand
	poll := Poll{Visible: slices.Concat(slices.Collect(maps.Values(f.watchers))...)}
	f.mu.Unlock()
	poll.Everything = !known.Answers(demand.everything)
	poll.Forced = forced || poll.Everything

	ctx, cancel := context.WithTimeout(retry.Asked(ctx, demand.login), PollTimeout)
	defer cancel()
	known = f.query.read(ctx, poll, known)
	known.served = demand.everything

	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest = known
	for watch := range f.watchers {
		backend.Wake(watch.changed)
	}
	return known.Err
}
