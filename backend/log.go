package backend

import (
	"context"
	"iter"
	"time"
)

// Class is how serious a log entry is.
type Class string

// The classes.
const (
	ClassInfo  Class = "INFO"
	ClassWarn  Class = "WARN"
	ClassError Class = "ERROR"
)

// Source is what raised a log entry.
type Source string

// The sources.
const (
	SourceSystem Source = "SYSTEM"
	SourceRVCM   Source = "RVCM"
	SourceNATS   Source = "NATS"
	SourceMQ     Source = "MQ"
	SourceAdmin  Source = "ADMIN"
)

// Entry is one line of the activity log. It never holds a message body.
type Entry struct {
	Time   time.Time `json:"time"`
	Class  Class     `json:"class"`
	Source Source    `json:"source"`
	// Name is the advisory's or the command's, such as DELIVERY.FAILED.ORDERS.NEW.
	Name    string       `json:"name"`
	Context OptionalText `json:"context"`
	Node    OptionalText `json:"node"`
	// Task is AdvisoryMessage, or the admin command that wrote the entry.
	Task    OptionalText `json:"task"`
	Summary string       `json:"summary"`
	Fields  Fields       `json:"fields"`
}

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
	Entries []Entry
	// Dropped counts the entries before these that the reader was too slow to get.
	Dropped int64
}

// LogStore keeps the activity log. It is bounded in size, survives restarts,
// and never lets other entries push out those of SourceAdmin.
type LogStore interface {
	// AppendLog returns once the entries can be read. It does not wait for the disk.
	AppendLog(ctx context.Context, entries []Entry) error
	// ReadLog yields batches in time order. A follower gets a first batch, even
	// an empty one, once it is live, and carries on across engine restarts.
	ReadLog(ctx context.Context, query LogQuery) iter.Seq2[LogBatch, error]
}
