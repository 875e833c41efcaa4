package ui

import (
	"context"
	"sync"
	"time"

	"qdesk/backend"
)

// posted is work for the screen's goroutine.
type posted func()

// Go runs work in the background. [Shell.Run] waits for it, so that whatever it
// holds on a broker is given back before the program ends.
func (s *Shell) Go(work func()) { s.tasks.Go(work) }

// Post runs change on the screen's goroutine, unless ctx has ended by then. It
// is the only way for background work to touch a screen, and is called only from there.
func (s *Shell) Post(ctx context.Context, change func()) {
	s.program.Send(posted(func() {
		if ctx.Err() == nil {
			change()
		}
	}))
}

// Call is Post that waits. It returns nil only if change has run.
func (s *Shell) Call(ctx context.Context, change func()) error {
	done := make(chan struct{})
	s.Post(ctx, func() {
		change()
		close(done)
	})
	if receive(ctx, done) {
		return nil
	}
	return ctx.Err()
}

// batchInterval is how often a stream may redraw the screen.
const batchInterval = 100 * time.Millisecond

// Batcher carries a stream to the screen in batches, since a frame is drawn
// after every delivery. When the screen cannot keep up, the oldest items are dropped and counted.
type Batcher[T any] struct {
	mu      sync.Mutex
	pending window[*T]
	dropped int64
	wake    chan struct{}
}

// NewBatcher calls deliver on the screen's goroutine until ctx ends, with at most limit items at a time.
func NewBatcher[T any](
	ctx context.Context, shell *Shell, limit int, deliver func(items []*T, dropped int64),
) *Batcher[T] {
	b := &Batcher[T]{pending: window[*T]{limit: limit}, wake: make(chan struct{}, 1)}
	shell.Go(func() {
		for receive(ctx, b.wake) {
			items, dropped := b.take()
			shell.Post(ctx, func() { deliver(items, dropped) })
			receive(ctx, time.After(batchInterval))
		}
	})
	return b
}

// Spare is as [Table.Spare], for the items that wait.
func (b *Batcher[T]) Spare(picks func(*T) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending.spare = picks
}

// Add never blocks. It keeps items; dropped counts those lost before they got here.
func (b *Batcher[T]) Add(items []T, dropped int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dropped += dropped
	added := make([]*T, len(items))
	for i := range items {
		added[i] = &items[i]
	}
	b.dropped += int64(b.pending.add(added...))
	backend.Wake(b.wake)
}

func (b *Batcher[T]) take() ([]*T, int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	dropped := b.dropped
	b.dropped = 0
	return b.pending.take(), dropped
}

// receive waits for a value and reports whether it came before ctx ended.
func receive[T any](ctx context.Context, from <-chan T) bool {
	select {
	case <-from:
		return true
	case <-ctx.Done():
		return false
	}
}
