package transport

import (
	"context"
	"sync/atomic"

	"qdesk/backend"
)

// What a Backlog keeps for a slow reader.
const (
	backlogMessages = 1024
	backlogBytes    = 32 << 20
)

// Backlog is the reading side of a [backend.Tail]. A tail empties its queue
// into it without waiting, since a full queue can make publishers fail.
// One goroutine calls Keep, and then End.
type Backlog struct {
	backend.GapCounter
	waiting        chan backend.Message
	bytes, dropped atomic.Int64
	// ending may be read once waiting is closed.
	ending error
}

// NewBacklog returns an empty backlog.
func NewBacklog() *Backlog { return &Backlog{waiting: make(chan backend.Message, backlogMessages)} }

// Keep adds a message, or drops it if the backlog is full.
func (b *Backlog) Keep(message backend.Message) {
	if len(b.waiting) == cap(b.waiting) || b.bytes.Load() >= backlogBytes {
		b.CountDrop()
		return
	}
	b.bytes.Add(int64(message.Size()))
	b.waiting <- message
}

// CountDrop counts a message that the reader will not get.
func (b *Backlog) CountDrop() { b.dropped.Add(1) }

// End makes Next return err once the waiting messages are read.
func (b *Backlog) End(err error) {
	b.ending = err
	close(b.waiting)
}

// Next implements [backend.Tail].
func (b *Backlog) Next(ctx context.Context) (backend.Message, error) {
	select {
	case message, open := <-b.waiting:
		if !open {
			return message, b.ending
		}
		b.bytes.Add(-int64(message.Size()))
		return message, nil
	case <-ctx.Done():
		return backend.Message{}, ctx.Err()
	}
}

// Dropped implements [backend.Tail].
func (b *Backlog) Dropped() int64 { return b.dropped.Load() }
