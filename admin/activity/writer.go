package activity

import (
	"context"
	"fmt"
	"sync"
	"time"

	"qdesk/backend"
)

// DroppedName names the entry in which a Writer says how many it could not keep.
const DroppedName = "LOG.DROPPED"

const (
	// maxWaiting bounds advisories and admin entries, each by itself.
	maxWaiting = 16384
	// gatherTime lets runs form, and is too short for a reader to notice.
	gatherTime   = 100 * time.Millisecond
	writeTimeout = 10 * time.Second
	closeTimeout = 3 * time.Second
)

// Appender is the part of a [store.LogStore] that a Writer needs.
type Appender interface {
	AppendLog(ctx context.Context, entries []backend.Entry) error
}

// Writer stores entries in the background, so that logging never slows
// delivery. Its methods may be called concurrently.
type Writer struct {
	store Appender
	wake  chan struct{}
	// turn is held while writing, which keeps batches in order.
	turn chan struct{}
	stop context.CancelFunc
	done chan struct{}

	mu                sync.Mutex
	waiting           batch
	admin, advisories int
	// unreported counts the entries that found no room since the last report.
	unreported int64
}

// NewWriter starts a Writer. Close ends it.
func NewWriter(store Appender) *Writer {
	ctx, stop := context.WithCancel(context.Background())
	w := &Writer{
		store: store, wake: make(chan struct{}, 1), turn: make(chan struct{}, 1), stop: stop, done: make(chan struct{}),
	}
	go w.run(ctx)
	return w
}

// Add queues an entry, timed now unless it has a time, and never blocks. When
// too many of its sort are waiting, the entry is dropped and counted.
func (w *Writer) Add(entry backend.Entry) {
	if entry.Time.IsZero() {
		entry.Time = time.Now()
	}
	w.mu.Lock()
	w.queue(entry)
	w.mu.Unlock()
	backend.Wake(w.wake)
}

func (w *Writer) queue(entry backend.Entry) {
	count := &w.advisories
	if entry.Source == backend.SourceAdmin {
		count = &w.admin
	}
	switch {
	case w.waiting.fold(entry):
	case *count < maxWaiting:
		*count++
		w.waiting.append(entry)
	default:
		w.unreported++
	}
}

// Flush returns once everything added so far can be read. After an error the
// entries wait for the next try, so some may be stored twice.
func (w *Writer) Flush(ctx context.Context) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	entries, dropped := w.take()
	all := entries
	if dropped > 0 {
		all = append(all, droppedEntry(dropped))
	}
	if len(all) == 0 {
		return nil
	}
	err := w.store.AppendLog(ctx, all)
	if err != nil {
		w.putBack(entries, dropped)
	}
	return err
}

func (w *Writer) take() (entries []backend.Entry, dropped int64) {
	w.mu.Lock()
	taken, dropped := w.waiting, w.unreported
	w.waiting, w.admin, w.advisories, w.unreported = batch{}, 0, 0, 0
	w.mu.Unlock()
	return taken.entries(), dropped
}

// putBack queues entries again, ahead of those that came meanwhile.
func (w *Writer) putBack(entries []backend.Entry, dropped int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entries = append(entries, w.waiting.entries()...)
	w.waiting, w.admin, w.advisories = batch{}, 0, 0
	w.unreported += dropped
	for _, entry := range entries {
		w.queue(entry)
	}
	backend.Wake(w.wake)
}

func droppedEntry(count int64) backend.Entry {
	return backend.Entry{
		Time: time.Now(), Class: backend.ClassWarn, Source: backend.SourceSystem, Name: DroppedName,
		Summary: fmt.Sprintf("%d log entries were dropped: they came faster than the log could take them", count),
		Fields:  backend.Fields{{Name: "dropped", Value: backend.Int(count)}},
	}
}

func (w *Writer) run(ctx context.Context) {
	defer close(w.done)
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(gatherTime):
			// Close does not cut a write short, which would store its entries twice.
			_ = w.flushWithin(writeTimeout) // a failure queues its own retry
		}
	}
}

func (w *Writer) flushWithin(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return w.Flush(ctx)
}

// Close stores what is waiting, and gives up after a few seconds if the store is away.
func (w *Writer) Close() error {
	w.stop()
	err := w.flushWithin(closeTimeout)
	if err == nil {
		<-w.done
	}
	return err
}
