package alerts

import (
	"time"

	"qdesk/backend"
)

var RetryAfter = retryAfter

// Hurry shortens the back-off, and sets the time that a receiver has.
func (d *Dispatcher) Hurry(patience time.Duration) {
	d.timing = timing{backend.BackOff{First: time.Millisecond, Most: 20 * time.Millisecond}, patience}
}
