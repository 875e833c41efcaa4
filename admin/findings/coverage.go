package findings

import (
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"qdesk/backend"
)

// Listing names one of the readings that a [State] is made of.
type Listing string

// The listings.
const (
	Queues   Listing = "queues"
	Topics   Listing = "topics"
	Channels Listing = "channels"
	Nodes    Listing = "nodes"
	Ledgers  Listing = "ledgers"
	Troubles Listing = "troubles"
)

// Reading is how one listing went.
type Reading struct {
	Of Listing
	// At is when its oldest row was read. With no Err, zero means that the first answer is still to come.
	At time.Time
	// Err is why some or all of it could not be read.
	Err error
}

// Coverage is what the absence of findings rests on.
type Coverage struct {
	// Objects counts the queues, topics, channels, nodes and ledgers that were read.
	Objects int
	// Oldest is the time of the oldest reading.
	Oldest time.Time
	// Pending is set while a listing has yet to answer.
	Pending bool
	// States are what was known of each context.
	States []State

	unreadQueues []string
}

// Coverage sums up what was read.
func (s State) Coverage() Coverage {
	c := Coverage{States: []State{s}}
	for _, q := range unreadQueues(s) {
		c.unreadQueues = append(c.unreadQueues, q.name)
	}
	if s.Err == nil {
		c.Objects = len(s.Queues) - len(c.unreadQueues) + len(s.Topics) - len(unreadTopics(s)) +
			len(s.Channels) + len(s.Nodes) + len(s.Ledgers)
	}
	for _, reading := range s.Readings {
		c = c.Plus(Coverage{Oldest: reading.At, Pending: reading.At.IsZero() && reading.Err == nil})
	}
	return c
}

// Plus is the coverage of both.
func (c Coverage) Plus(other Coverage) Coverage {
	c.Objects, c.Pending = c.Objects+other.Objects, c.Pending || other.Pending
	c.States = slices.Concat(c.States, other.States)
	if c.Oldest.IsZero() || (!other.Oldest.IsZero() && other.Oldest.Before(c.Oldest)) {
		c.Oldest = other.Oldest
	}
	return c
}

// Hides reports whether a finding may be missing only because its queue could not be read.
func (c Coverage) Hides(id string) bool {
	parts := strings.SplitN(id, "/", 3)
	if len(parts) < 3 || parts[1] == queueUnreadRule {
		return false
	}
	i := ruleIndex(parts[1])
	return i >= 0 && rules[i].kind == OnQueue && slices.Contains(c.unreadQueues, parts[2])
}

func (c Coverage) String() string {
	text := english.Plural(c.Objects, "object", "") + " read"
	if c.Oldest.IsZero() {
		return text
	}
	return text + "; the oldest reading is " + span(time.Since(c.Oldest)) + " old"
}

// OldFigure is the age from which a figure is shown with its age.
const OldFigure = 20 * time.Second

// ageNote dates the evidence of a finding that rests on an old figure.
func (s State) ageNote(queue string) string {
	if at := s.QueueReadAt(queue); !at.IsZero() && s.Now.Sub(at) >= OldFigure {
		return "; read " + span(s.Now.Sub(at)) + " ago"
	}
	return ""
}

// hasRead reports whether a listing has answered in full.
func (s State) hasRead(of Listing) bool {
	return slices.ContainsFunc(s.Readings, func(r Reading) bool { return r.Of == of && r.Err == nil && !r.At.IsZero() })
}

// failure is the error of a listing. One that the system does not offer has not failed.
func (s State) failure(of Listing) error {
	for _, reading := range s.Readings {
		if reading.Of == of && reading.Err != nil && backend.KindOf(reading.Err) != backend.Unsupported {
			return reading.Err
		}
	}
	return nil
}
