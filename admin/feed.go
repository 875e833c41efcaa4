package admin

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
	// pollTimeout bounds one poll, so that a context that hangs shows as stale.
	pollTimeout = 30 * time.Second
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

// Source is something to poll. All who watch the same key share one poller.
type Source[T any] struct {
	Key      string
	Context  string
	Interval time.Duration
	// Fetch is never called concurrently. It may return rows with a Partial error.
	Fetch func(ctx context.Context, poll Poll) ([]T, error)
	// Start, if set, comes before the first Fetch, with a context that lasts as long as the poller.
	Start func(ctx context.Context)
	// RowsWithError marks a source whose rows are current even when Fetch fails.
	RowsWithError bool
	// Date, if set, follows a Fetch that gave rows. It corrects their times, where they come from older readings.
	Date func(*Snapshot[T])
}

// read polls once, and returns what is then known.
func (s Source[T]) read(ctx context.Context, poll Poll, known Snapshot[T]) Snapshot[T] {
	rows, err := s.Fetch(ctx, poll)
	known.Err = err
	if wholeFailure(err) == nil {
		known.At = time.Now()
	} else if !s.RowsWithError {
		return known
	}
	known.Rows = rows
	if s.Date != nil {
		s.Date(&known)
	}
	return known
}

// Watch is one console's view of some sources. It ends with the context it was made with.
type Watch[T any] struct {
	core    *Core
	feeds   []*feed[T]
	changed chan struct{}
}

// WatchSources starts watching. It does no I/O itself and checks no caller.
func WatchSources[T any](ctx context.Context, core *Core, sources ...Source[T]) *Watch[T] {
	watch := &Watch[T]{core: core, changed: make(chan struct{}, 1)}
	for _, source := range sources {
		feed := join(&core.feeds, source, watch)
		watch.feeds = append(watch.feeds, feed)
		context.AfterFunc(ctx, func() { leave(&core.feeds, feed, watch) })
	}
	return watch
}

// watchContexts watches one source for each context that the caller may use.
func watchContexts[T any](ctx context.Context, core *Core, caller Caller, sourceOf func(context string) Source[T]) *Watch[T] {
	var sources []Source[T]
	for _, settings := range core.DistinctContexts(caller) {
		sources = append(sources, sourceOf(settings.Name))
	}
	return WatchSources(ctx, core, sources...)
}

// fetchOnce reads a source without a poller, if the caller may use its context.
func fetchOnce[T any](ctx context.Context, core *Core, caller Caller, source Source[T]) ([]T, error) {
	if _, err := core.Context(caller, source.Context); err != nil {
		return nil, err
	}
	return source.Fetch(ctx, Poll{})
}

// Changed signals that Snapshots has something new. Signals that are not taken are merged.
func (w *Watch[T]) Changed() <-chan struct{} { return w.changed }

// Snapshots returns one snapshot for each source, at once.
func (w *Watch[T]) Snapshots() []Snapshot[T] {
	snapshots := make([]Snapshot[T], len(w.feeds))
	for i, feed := range w.feeds {
		feed.mu.Lock()
		snapshots[i] = feed.latest
		feed.mu.Unlock()
	}
	return snapshots
}

// Refresh is [Core.Refresh] for the contexts that are watched.
func (w *Watch[T]) Refresh() {
	for _, feed := range w.feeds {
		w.core.Refresh(feed.source.Context)
	}
}

// Refresh is an operator's wish to have all of a context read now. A refused login is tried once more.
func (c *Core) Refresh(context string) {
	now := time.Now()
	c.feeds.ask(demand{everything: now, login: now}, context)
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
			feed.watchers[w] = namesByContext[feed.source.Context]
		}
		feed.mu.Unlock()
	}
}

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// feed is the poller of one source. It runs while anybody watches.
type feed[T any] struct {
	source Source[T]
	wake   chan struct{}
	cancel context.CancelFunc

	mu       sync.Mutex
	latest   Snapshot[T]
	demand   demand
	watchers map[*Watch[T]][]string
}

func (f *feed[T]) contextName() string { return f.source.Context }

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
	signal(f.wake)
}

func (f *feed[T]) stop() { f.cancel() }

func (f *feed[T]) run(ctx context.Context) {
	if f.source.Start != nil {
		f.source.Start(ctx)
	}
	for forced := false; ; {
		pause := f.source.Interval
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

	ctx, cancel := context.WithTimeout(retry.Asked(ctx, demand.login), pollTimeout)
	defer cancel()
	known = f.source.read(ctx, poll, known)
	known.served = demand.everything

	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest = known
	for watch := range f.watchers {
		signal(watch.changed)
	}
	return known.Err
}

// poller is a feed of any row type.
type poller interface {
	contextName() string
	ask(demand)
	stop()
}

// feeds are the running pollers, by key.
type feeds struct {
	mu      sync.Mutex
	byKey   map[string]poller
	running sync.WaitGroup
}

func join[T any](all *feeds, source Source[T], watch *Watch[T]) *feed[T] {
	all.mu.Lock()
	defer all.mu.Unlock()
	f, exists := all.byKey[source.Key].(*feed[T])
	if exists {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.watchers[watch] = nil
		signal(watch.changed)
		return f
	}
	ctx, cancel := context.WithCancel(context.Background())
	f = &feed[T]{
		source: source, wake: make(chan struct{}, 1), cancel: cancel,
		latest: Snapshot[T]{Context: source.Context}, watchers: map[*Watch[T]][]string{watch: nil},
	}
	if all.byKey == nil {
		all.byKey = map[string]poller{}
	}
	all.byKey[source.Key] = f
	all.running.Go(func() { f.run(ctx) })
	return f
}

func leave[T any](all *feeds, f *feed[T], watch *Watch[T]) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.watchers, watch)
	if len(f.watchers) == 0 {
		f.stop()
		delete(all.byKey, f.source.Key)
	}
}

// refresh polls whatever a change may have touched.
func (all *feeds) refresh(targets []Target) {
	all.ask(demand{}, Plan{Targets: targets}.Contexts()...)
}

func (all *feeds) ask(more demand, contexts ...string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, poller := range all.byKey {
		if slices.Contains(contexts, poller.contextName()) {
			poller.ask(more)
		}
	}
}

func (all *feeds) close() {
	all.mu.Lock()
	for _, poller := range all.byKey {
		poller.stop()
	}
	all.mu.Unlock()
	all.running.Wait()
}
