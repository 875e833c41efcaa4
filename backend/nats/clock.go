package nats

import (
	"sync/atomic"
	"time"
)

// serverClock is how far the server's clock is ahead of ours. Holds are timed by it, since many machines share a queue.
type serverClock struct{ ahead atomic.Int64 }

// set takes the time in a reply that has just come. An old server gives none.
func (c *serverClock) set(stamp time.Time) {
	if !stamp.IsZero() {
		c.ahead.Store(int64(time.Until(stamp)))
	}
}

// Now is the server's time. It is never ahead.
func (c *Conn) Now() time.Time { return time.Now().Add(time.Duration(c.clock.ahead.Load())).Round(0) }
