package aws

import (
	"sync/atomic"
	"time"
)

// slowReply is the longest wait for a reply whose date still tells the time well.
const slowReply = time.Second

// serviceClock follows the dates of the service's replies. It errs on the late side only.
type serviceClock struct{ last atomic.Pointer[clockReading] }

// clockReading says that the service's clock showed no more than latest when this machine's showed local.
type clockReading struct{ latest, local time.Time }

// now is this machine's time until a reply has come.
func (s *serviceClock) now() time.Time {
	if reading := s.last.Load(); reading != nil {
		return reading.latest.Add(time.Since(reading.local))
	}
	return time.Now()
}

// learn takes the date of a reply, which was written after its request was sent and cut to the second.
// A slow reply, such as a long poll's, counts only if the clock is unknown or proves to be behind.
func (s *serviceClock) learn(date, sent time.Time) {
	if time.Since(sent) <= slowReply || s.last.Load() == nil || date.After(s.now()) {
		s.last.Store(&clockReading{latest: date.Add(time.Second), local: sent})
	}
}

// Now implements [backend.Clock].
func (c *conn) Now() time.Time { return c.http.clock.now() }
