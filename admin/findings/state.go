package findings

import (
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// Sample is how many messages a queue held at one moment, those in flight included.
type Sample struct {
	At    time.Time `json:"at"`
	Depth int64     `json:"depth"`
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
	// History returns a queue's samples, oldest first. Without it, those that the tracker has seen are used.
	History  func(queue string) []Sample
	Topics   []backend.Topic
	Channels []backend.Channel
	Nodes    []node.Status
	// Ledgers are by the name of the sending node.
	Ledgers   map[string][]certified.LedgerRow
	LedgerUse map[string]Use
	// NodeSettings are those of every node, and EngineName the second name of the local context, if it has one.
	NodeSettings map[string]node.Settings
	EngineName   string
	Survey       Survey
	Trash        Use

	// The tracker works out the rest. firstSeen is since when a condition has been so at every reading.
	queues      []queue
	deadLetters map[string][]string
	firstSeen   func(condition string) time.Time
}

// isHere reports whether a context, as a node's settings name it, is this one.
func (s State) isHere(context string) bool {
	isEngine := func(name string) bool { return name == "" || name == node.LocalContext || name == s.EngineName }
	return context == s.Context || isEngine(context) && isEngine(s.Context)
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
