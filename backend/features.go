package backend

import (
	"strings"
	"time"
)

// Features are the facts about a system that the core goes by, in place of its name.
// The zero Features carry any message whole and in order, and nothing has a cost.
type Features struct {
	// WhyTextOnly is set where a body must be text. It is a clause for the operator who wants to send anything else.
	WhyTextOnly string
	// Descriptors says that the system's messages have an MQ descriptor.
	Descriptors bool
	Drops       Drops
	// Loses names what is lost of every message that is read or written here, and Lossless the way that loses nothing.
	Loses, Lossless string
	// UnloadFrom names the queue manager from which dmpmqmsg can unload the messages that cannot be read here.
	UnloadFrom string

	// CountsLag is how long a queue's counts may take to show a change.
	CountsLag time.Duration
	// IDsByQueue says that each queue numbers its own messages, so that an id means nothing on another.
	IDsByQueue bool

	// Unordered says that only FIFO queues keep their order.
	Unordered bool
	// FIFOSuffix ends the name of every FIFO queue and topic.
	FIFOSuffix string
	// DedupOption names the queue option by which a FIFO queue deduplicates by content.
	DedupOption string
	// EveryTopic is the name, if there is one, for which a [Subscriber] lists all subscriptions at once.
	EveryTopic string
	// Redrives says that a connection is a [Redriver].
	Redrives bool

	// WhyHoldsEnd is set where a hold is an open transaction: it ends with the Conn that took it, a receipt is
	// good on that Conn alone, and a browse does not see a held message. It is a sentence for the operator.
	WhyHoldsEnd string
	// ClaimsInFlight says that a [Claimer] can take a message from the reader that holds it.
	ClaimsInFlight bool
	// Batch is how many messages are best browsed, claimed or sent together. 0 leaves it to the caller.
	Batch int
	// ClaimSize is the most messages in one claim, or 0.
	ClaimSize int
	Scan      ScanLimits
	Pace      Pace

	// PurgeCost and TailCost are what a purge and a tail do besides their purpose.
	PurgeCost, TailCost Cost
	// ChangingKey names a setting under which a connection changes its system unasked. It cannot go with read_only.
	ChangingKey string
}

// ScanLimits pace the reading of a whole queue on a system that is no [Browser], where a look is a receive.
type ScanLimits struct {
	// Batch is the most messages in one call, and Pollers the most calls at once. They pace the extending
	// and releasing of holds too, which otherwise take one call.
	Batch, Pollers int
	// MaxHeld is the most messages that may be hidden at once, or 0.
	MaxHeld int
	// ShortestPoll is how long a receive waits even when asked not to.
	ShortestPoll time.Duration
}

// Pace is how often the queues of a [QueueNamer] are asked about. A zero interval is at every poll.
type Pace struct {
	// Visible is for a queue on screen, DeadLetter for a dead-letter queue, where a first message
	// is news, and Hidden for the rest. Names is for the list itself.
	Visible, DeadLetter, Hidden, Names time.Duration
	// Workers is how many queues are asked about at once.
	Workers int
}

// Featured is a driver's [Settings] and its [Conn], which give the same Features, without I/O.
type Featured interface {
	Features() Features
}

// FeaturesOf returns the features of settings, of a connection or of a capability of one.
func FeaturesOf[System any](system System) Features {
	if featured, ok := any(system).(Featured); ok {
		return featured.Features()
	}
	return Features{}
}

// IsFIFO reports whether a queue or topic needs a group and a deduplication id.
// It goes by the name, as a sender may have no right to inquire.
func (f Features) IsFIFO(name string) bool {
	return f.FIFOSuffix != "" && strings.HasSuffix(name, f.FIFOSuffix)
}
