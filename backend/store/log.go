package store

import (
	"context"
	"iter"
	"time"

	"qdesk/backend"
)

// LogQuery chooses stored entries.
type LogQuery struct {
	// Since leaves out older entries.
	Since time.Time
	// Last keeps only that many of the newest stored entries; 0 keeps all.
	Last int
	// Follow goes on with new entries until the context ends.
	Follow bool
}

// LogBatch is a run of entries, oldest first.
type LogBatch struct {
	Entries []backend.Entry
	// Dropped counts the entries before these that the reader was too slow to get.
	Dropped int64
	// TrimmedTo is set on stored entries once the log has pushed out old ones: it is whole from then on.
	TrimmedTo time.Time
}

// LogStore keeps the activity log. It is bounded in size, survives restarts,
// and never lets other entries push out those of SourceAdmin.
type LogStore interface {
	// AppendLog returns once the entries can be read. It does not wait for the disk.
	AppendLog(ctx context.Context, entries []backend.Entry) error
	// ReadLog yields batches in time order. A follower gets a first batch, even
	// an empty one, once it is live, and carries on across engine restarts.
	ReadLog(ctx context.Context, query LogQuery) iter.Seq2[LogBatch, error]
}
