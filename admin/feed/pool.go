package feed

import (
	"context"
	"slices"
	"sync"
	"time"

	"qdesk/admin/findings"
	"qdesk/backend"
)

// poller is a feed of any row type.
type poller interface {
	contextName() string
	ask(demand)
}

// Pool is the running pollers of a process.
type Pool struct {
	// History outlasts the pollers that write it.
	History History

	life    context.Context
	end     context.CancelFunc
	mu      sync.Mutex
	byKey   map[string]poller
	running sync.WaitGroup
}

// NewPool makes a pool that polls nothing yet.
func NewPool() *Pool {
	life, end := context.WithCancel(context.Background())
	return &Pool{
		History: History{samples: map[string]map[string][]findings.Sample{}}, life: life, end: end,
		byKey: map[string]poller{},
	}
}

// Share runs work once for all who give the same key, until the ctx of the last of them ends.
func (p *Pool) Share(ctx context.Context, key string, work func(context.Context)) {
	Follow(ctx, p, Query[struct{}]{Key: key, Start: work})
}

func (w *Watch[T]) join(query Query[T]) *feed[T] {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if f, exists := p.byKey[query.Key].(*feed[T]); exists {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.watchers[w] = nil
		backend.Wake(w.changed)
		return f
	}
	ctx, cancel := context.WithCancel(p.life)
	f := &feed[T]{
		query: query, wake: make(chan struct{}, 1), cancel: cancel,
		latest: Snapshot[T]{Context: query.Context}, watchers: map[*Watch[T]][]string{w: nil},
	}
	p.byKey[query.Key] = f
	if ctx.Err() == nil {
		p.running.Go(func() { f.run(ctx) })
	}
	return f
}

func (w *Watch[T]) leave(f *feed[T]) {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.watchers, w)
	if len(f.watchers) == 0 {
		f.cancel()
		delete(w.pool.byKey, f.query.Key)
	}
}

// Refresh is an operator's wish to have all of a context read now. A refused login is tried once more.
func (p *Pool) Refresh(context string) {
	now := time.Now()
	p.ask(demand{everything: now, login: now}, context)
}

// PollNow polls whatever a change to those contexts may have touched.
func (p *Pool) PollNow(contexts ...string) { p.ask(demand{}, contexts...) }

func (p *Pool) ask(more demand, contexts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, poller := range p.byKey {
		if slices.Contains(contexts, poller.contextName()) {
			poller.ask(more)
		}
	}
}

// Close stops every poller and waits for it. None starts afterwards.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.running.Wait()
}

// Latest returns the rows of the query with that key, if anybody is watching it. It starts nothing.
func Latest[T any](p *Pool, key string) []T {
	p.mu.Lock()
	f, running := p.byKey[key].(*feed[T])
	p.mu.Unlock()
	if !running {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest.Rows
}
