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

// EventSource is a system that tells of its own events: advisories, event
// messages, changes of status. The core copies them into the activity log.
type EventSource interface {
	// Events yields entries as they happen, until the context ends. It changes
	// nothing unless the settings ask for that, and outlasts outages, which it
	// reports as entries too. An error ends the sequence, and the core calls again later.
	Events(ctx context.Context) iter.Seq2[Entry, error]
}
