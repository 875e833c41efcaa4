package backend

import (
	"context"
	"time"
)

// Pause waits, and returns the context's error if that ends first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// BackOff is a wait that doubles from First up to Most.
type BackOff struct{ First, Most time.Duration }

// After is the wait after that many tries, counted from 1.
func (b BackOff) After(tries int) time.Duration {
	return min(b.First<<min(max(tries-1, 0), 16), b.Most)
}

// Wake leaves a signal in a channel with room for one, unless one is waiting there.
func Wake(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
