package host

import (
	"context"
	"errors"
	"time"
)

// drainTime is how long a node that is ending goes on delivering what no sender holds.
const drainTime = 5 * time.Second

var (
	errEnded    = errors.New("the node ended before it could deliver")
	errOverflow = errors.New("messages came faster than they could be delivered")
)

// drain decides whether an ending node tries one more delivery. One goroutine uses it.
type drain struct {
	until time.Time
	// last is how long the last delivery took. One that would be cut off halfway is not begun.
	last time.Duration
	// over is set by a failure, since an ending node does not wait out an outage.
	over bool
}

// allows is always true while ctx lives.
func (d *drain) allows(ctx context.Context) bool {
	if ctx.Err() == nil {
		return true
	}
	if d.until.IsZero() {
		d.until = time.Now().Add(drainTime)
	}
	return !d.over && time.Until(d.until) > d.last
}

// timed makes one delivery, and notes how long it took.
func (d *drain) timed(deliver func() error) error {
	began := time.Now()
	defer func() { d.last = time.Since(began) }()
	return deliver()
}

// ended returns ctx as it is for a node that is ending, also when the cause is a failure of its own.
func ended(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

// endingAction is the action of the trash entry for what the node leaves as it ends.
func (n *Node) endingAction() string {
	if _, ordered := errors.AsType[stopOrder](context.Cause(n.life)); ordered {
		return trashStopped
	}
	return trashFailed
}
