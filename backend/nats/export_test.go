package nats

import (
	"context"
	"time"
)

// LockQueue takes a queue's lock and never gives it up, as a process does that is then killed.
func (c *Conn) LockQueue(ctx context.Context, queue string, length time.Duration) (bool, error) {
	_, err := c.lockQueue(ctx, queue, length)
	return err == nil, err
}

// Flush returns once the server has read all that was sent.
func (c *Conn) Flush() error { return c.nc.Flush() }
