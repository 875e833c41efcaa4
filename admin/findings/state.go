package findings

import (
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// Sample is a queue's depth at one moment.
type Sample struct {
	At    time.Time
	Depth int64
}

// State is what is known of one context. The rules change none of it.
type State struct {
	Context string
	Now     time.Time
	// Err is why the context could not be read. The rest is then what was last known.
	Err error
	// IsEngine marks a context whose topics are mere subjects, which nobody need listen to.
	IsEngine bool

	// Readings say when each listing was read, and what it could not cover.
	Readings []Reading
	Troubles []backend.Trouble

	Queues []backend.Queue
	// QueueReadAt says when a queue's figures were read.
	QueueReadAt func(queue string) time.Time
	// History returns a queue's samples, oldest first.
	History  func(queue string) []Sample
	Topics   []backend.Topic
	Channels []backend.Channel
	Nodes    []node.Status
	// Ledgers are by the name of the sending node.
	Ledgers map[string][]certified.LedgerRow

	// stalledSince is when each agreement with messages waiting last moved.
	stalledSince map[agreement]time.Time
}

// agreement is a listener's standing on one subject. It is another once the listener confirms, comes or goes.
type agreement struct {
	node, subject, listener string
	lastConfirmed           uint64
	online                  bool
}

// waiting yields each agreement that has messages unconfirmed, and how many.
func (s State) waiting(yield func(agreement, int64) bool) {
	for sender, rows := range s.Ledgers {
		for _, row := range rows {
			for _, listener := range row.Listeners {
				a := agreement{sender, row.Subject, listener.Name, listener.LastConfirmed, listener.Online}
				if listener.Unconfirmed > 0 && !yield(a, int64(listener.Unconfirmed)) {
					return
				}
			}
		}
	}
}
