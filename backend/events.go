package backend

import (
	"context"
	"iter"
)

// EventSource is a system that tells of its own events: advisories, event
// messages, changes of status. The core copies them into the activity log.
type EventSource interface {
	// Events yields entries as they happen, until the context ends. It changes
	// nothing unless the settings ask for that, and outlasts outages, which it
	// reports as entries too. An error ends the sequence, and the core calls again later.
	Events(ctx context.Context) iter.Seq2[Entry, error]
}
