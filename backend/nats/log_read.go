package nats

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/store"
)

// logPoll is how soon a follower finds entries whose wake-up call was lost, or tries again after an outage.
const logPoll = time.Second

// ReadLog creates nothing on the server: each reader only keeps its own place in the two streams.
func (c *Conn) ReadLog(ctx context.Context, query store.LogQuery) iter.Seq2[store.LogBatch, error] {
	return func(yield func(store.LogBatch, error) bool) {
		reader := &logReader{conn: c, query: query, cursors: []*logCursor{{stream: adminStream}, {stream: advisoryStream}}}
		if err := reader.run(ctx, func(batch store.LogBatch) bool { return yield(batch, nil) }); err != nil {
			yield(store.LogBatch{}, translate(err, "read the activity log"))
		}
	}
}

type logReader struct {
	conn    *Conn
	query   store.LogQuery
	cursors []*logCursor
	// trimmedTo is the latest beginning of a stream that has lost entries.
	trimmedTo time.Time
}

// logCursor is a reader's place in one stream.
type logCursor struct {
	stream jetstream.StreamConfig
	// next is the sequence number expected, and lastTime when the one before it was stored.
	next     uint64
	lastTime time.Time
	// reconnects is the connection's count when next was known to be right. A
	// crash can lose the newest entries and give their numbers out again, so
	// after one the place is found by time.
	reconnects uint64
}

func (r *logReader) run(ctx context.Context, yield func(store.LogBatch) bool) error {
	wake := make(chan struct{}, 1)
	if r.query.Follow {
		sub, err := r.conn.subscribeNow(ctx, logAppendedSubject, func(*nats.Msg) { backend.Wake(wake) })
		if err != nil {
			return err
		}
		defer func() { _ = sub.Unsubscribe() }()
	}
	stored, err := r.readStored(ctx)
	if err != nil {
		return err
	}
	for entries := range slices.Chunk(stored, pageMessages) {
		if !yield(store.LogBatch{Entries: entries, TrimmedTo: r.trimmedTo}) {
			return nil
		}
	}
	if !r.query.Follow || len(stored) == 0 && !yield(store.LogBatch{}) {
		return nil
	}
	return r.follow(ctx, wake, yield)
}

// readStored holds all that matches in memory to put it in time order. The streams' limits bound that.
func (r *logReader) readStored(ctx context.Context) ([]backend.Entry, error) {
	var stored store.LogBatch
	for _, cursor := range r.cursors {
		end, err := r.place(ctx, cursor)
		for more := true; err == nil && more && cursor.next <= end; {
			more, err = r.readPage(ctx, cursor, &stored)
		}
		if err != nil {
			return nil, err
		}
	}
	sortByTime(stored.Entries)
	if last := r.query.Last; last > 0 && len(stored.Entries) > last {
		return stored.Entries[len(stored.Entries)-last:], nil
	}
	return stored.Entries, nil
}

// place puts the cursor at the first entry that the query could want, and returns the stream's last number.
func (r *logReader) place(ctx context.Context, cursor *logCursor) (end uint64, _ error) {
	cursor.next, cursor.reconnects = 1, r.conn.nc.Stats().Reconnects
	stream, err := r.conn.js.Stream(ctx, cursor.stream.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	state := stream.CachedInfo().State
	cursor.next = max(state.FirstSeq, 1)
	if state.FirstSeq > 1 && state.FirstTime.After(r.trimmedTo) {
		r.trimmedTo = state.FirstTime
	}
	if last := uint64(max(r.query.Last, 0)); last > 0 && last < state.Msgs {
		cursor.next = state.LastSeq - last + 1
	}
	return state.LastSeq, nil
}

// readPage adds the cursor's next entries to the batch, and reports whether there were any.
func (r *logReader) readPage(ctx context.Context, cursor *logCursor, batch *store.LogBatch) (bool, error) {
	reconnects := r.conn.nc.Stats().Reconnects
	request := streamRequest{Sequence: cursor.next, NextOn: cursor.stream.Subjects[0]}
	if reconnects != cursor.reconnects && !cursor.lastTime.IsZero() {
		request.Sequence, request.Since = 0, new(cursor.lastTime.Add(time.Nanosecond))
	}
	page, err := r.conn.scanPage(ctx, cursor.stream.Name, request)
	if isAny(err, noJournalErrors) {
		return false, nil
	}
	if err == nil && r.conn.nc.Stats().Reconnects != reconnects {
		return true, nil // asked of one engine and answered by the next: ask again
	}
	for _, msg := range page {
		if msg.sequence > cursor.next {
			batch.Dropped += int64(msg.sequence - cursor.next)
		}
		cursor.next, cursor.lastTime, cursor.reconnects = msg.sequence+1, msg.storedAt, reconnects
		var entry backend.Entry
		if json.Unmarshal(msg.Data, &entry) != nil {
			batch.Dropped++
		} else if !entry.Time.Before(r.query.Since) {
			batch.Entries = append(batch.Entries, entry)
		}
	}
	return len(page) > 0, err
}

// follow ends without an error when ctx does, and waits out an engine that is away.
func (r *logReader) follow(ctx context.Context, wake <-chan struct{}, yield func(store.LogBatch) bool) error {
	poll := time.NewTicker(logPoll)
	defer poll.Stop()
	for ctx.Err() == nil {
		var batch store.LogBatch
		busy := false
		for _, cursor := range r.cursors {
			more, err := r.readPage(ctx, cursor, &batch)
			if err != nil && ctx.Err() == nil && r.conn.nc.IsClosed() {
				return nats.ErrConnectionClosed
			}
			busy = busy || more
		}
		sortByTime(batch.Entries)
		if (len(batch.Entries) > 0 || batch.Dropped > 0) && !yield(batch) {
			break
		}
		if !busy {
			select {
			case <-ctx.Done():
			case <-wake:
			case <-poll.C:
			}
		}
	}
	return nil
}

func sortByTime(entries []backend.Entry) {
	slices.SortStableFunc(entries, func(a, b backend.Entry) int { return a.Time.Compare(b.Time) })
}
