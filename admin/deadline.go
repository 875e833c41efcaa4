package admin

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"qdesk/backend"
)

// errAbandoned ends a call that did not come back when it was told to stop.
var errAbandoned = errors.New("a request is still unanswered, so how far it came is unknown")

// within runs work under the core's grace, and stops waiting for it soon after that has run out. Most
// calls end with their context; this is for those that cannot, such as one inside a vendor's library.
func (c *Call) within(ctx context.Context, work func(context.Context) error) error {
	if c.Action.Hosts {
		return work(ctx)
	}
	length := cmp.Or(c.Core.grace, backend.DefaultGrace)
	ctx, end := backend.WithGrace(ctx, length)
	var err error
	var panicked any
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer end()
		defer func() { panicked = recover() }()
		err = work(ctx)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(length + length/6):
			c.gate.closed.Store(true)
			return backend.Errorf(backend.Unknown, "%w: %w", ctx.Err(), errAbandoned).WithHint("look before trying again")
		}
	}
	if panicked != nil {
		panic(panicked) // the front end's goroutine is the one that recovers
	}
	return err
}

// gate keeps an abandoned call from the front end.
// Above all, its Show must fail, or a get would remove what nobody saw.
type gate struct {
	Output
	closed atomic.Bool
}

func (g *gate) Show(result Result) error {
	if g.closed.Load() {
		return errAbandoned
	}
	return g.Output.Show(result)
}

func (g *gate) Note(text string) {
	if !g.closed.Load() {
		g.Output.Note(text)
	}
}

func (g *gate) Progress(progress Progress) {
	if !g.closed.Load() {
		g.Output.Progress(progress)
	}
}
