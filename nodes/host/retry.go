package host

import (
	"context"
	"fmt"
	"time"

	"qdesk/backend"
	"qdesk/messages/intake"
)

var backOff = backend.BackOff{First: 100 * time.Millisecond, Most: 5 * time.Second}

const (
	// warnEvery spaces the warnings about one outage.
	warnEvery = 30 * time.Second
	// attemptTimeout keeps a destination that hangs from hiding as one that works.
	attemptTimeout = 30 * time.Second
)

// retrier paces a worker that keeps failing, and sees to it that the failure is
// never silent. One goroutine uses it.
type retrier struct {
	node *Node
	// name starts the names of its advisories, such as DESTINATION.
	name string
	// failures counts those since the last success.
	failures int
	warned   time.Time
}

// failed warns of an error and backs off. It reports whether ctx is still alive.
func (r *retrier) failed(ctx context.Context, err error) bool {
	if ctx.Err() != nil {
		return false
	}
	r.node.retries.Add(1)
	r.failures++
	r.node.trouble.note(err)
	if time.Since(r.warned) >= warnEvery {
		r.warned = time.Now()
		fields := backend.Fields{{Name: "attempts", Value: backend.Int(r.failures)}}
		r.node.announce(backend.ClassWarn, r.name+".RETRY", err.Error()+"; trying again, and later messages wait", fields)
	}
	return backend.Pause(ctx, backOff.After(r.failures)) == nil
}

// succeeded ends an outage, if there was one.
func (r *retrier) succeeded() {
	if r.failures > 0 {
		r.node.announce(backend.ClassInfo, r.name+".RESUMED",
			fmt.Sprintf("going on after %d failed attempts", r.failures), nil)
		r.reset()
	}
}

// reset forgets an outage that was got around.
func (r *retrier) reset() {
	r.node.trouble.Store(nil)
	r.failures, r.warned = 0, time.Time{}
}

// attempt returns the context of one try, which a stop does not cut off halfway.
func attempt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stopLingering := intake.Lingering(ctx, closeTimeout)
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	return ctx, func() { cancel(); stopLingering() }
}
