package nats

import (
	"context"
	"time"
)

const (
	// clientGrace is how long a call that has been given up still waits for the client.
	clientGrace = 300 * time.Millisecond
	// tidyGrace is how long it waits for what it must undo, and Close for what is still to be written.
	tidyGrace = time.Second
)

// promptly runs a step of the client, and leaves it behind if it outlasts ctx. The client holds one lock while it
// writes to a full socket or waits for a server's greeting, and until then each of its methods
// blocks, deaf to any context.
func promptly[T any](ctx context.Context, step func() (T, error)) (T, error) {
	return leaveAfter(ctx, clientGrace, step)
}

// tidy runs work that is due even when ctx has ended, but then does not wait long for it.
func tidy(ctx context.Context, limit time.Duration, work func(context.Context)) {
	_, _ = leaveAfter(ctx, tidyGrace, func() (struct{}, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		work(ctx)
		return struct{}{}, nil
	})
}

func leaveAfter[T any](ctx context.Context, grace time.Duration, step func() (T, error)) (T, error) {
	var value, none T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = step()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
	}
	select {
	case <-done:
		return value, err
	case <-time.After(grace):
		return none, ctx.Err()
	}
}
