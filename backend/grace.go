package backend

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultGrace is how long work goes on after it was told to stop. With the closing of
// connections, a command then ends within ten seconds of an interrupt or its time-out.
const DefaultGrace = 6 * time.Second

type graceKey struct{}

// grace is shared by all the work of one action, so that its steps cannot each take their own.
type grace struct {
	length time.Duration
	action context.Context
	// stopped is the moment at which the action was told to stop.
	stopped func() time.Time
	// over frees what the action started and what outlives it, such as a node or a connection.
	over atomic.Bool
}

// WithGrace says how long, in all, the work under ctx may go on once ctx has ended. Call end when that work returns.
func WithGrace(ctx context.Context, length time.Duration) (_ context.Context, end func()) {
	g := &grace{length: length, action: ctx, stopped: sync.OnceValue(time.Now)}
	forget := context.AfterFunc(ctx, func() { g.stopped() })
	return context.WithValue(ctx, graceKey{}, g), func() { forget(); g.over.Store(true) }
}

// Finishing is for a step that should not be cut off halfway, which would only leave its outcome
// unknown. It ends after limit, or half of the grace after ctx does.
func Finishing(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return outlasting(ctx, limit, 2)
}

// Tidying is Finishing for giving back what is held. It has all of the grace.
func Tidying(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return outlasting(ctx, limit, 1)
}

func outlasting(parent context.Context, limit, share time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(parent), limit)
	forget := context.AfterFunc(parent, func() {
		left := DefaultGrace / share
		if g, shared := parent.Value(graceKey{}).(*grace); shared && !g.over.Load() && g.action.Err() != nil {
			left = time.Until(g.stopped().Add(g.length / share))
		}
		_ = Pause(ctx, left)
		cancel()
	})
	return ctx, func() { forget(); cancel() }
}
