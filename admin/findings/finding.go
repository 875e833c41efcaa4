// Package findings says what is wrong with a context. Each rule is a pure
// function of a [State], which the core fills from the polls that it makes anyway.
package findings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
)

// Severity is how soon a finding needs a person.
type Severity int

// The severities, in rising order.
const (
	Info Severity = iota
	Warning
	Critical
)

// SeverityNames are indexed by Severity.
var SeverityNames = []string{"info", "warning", "critical"}

// SeverityNamed is negative for an unknown name.
func SeverityNamed(name string) Severity { return Severity(slices.Index(SeverityNames, name)) }

func (s Severity) String() string { return SeverityNames[s] }

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Kind is the kind of object that a finding is about.
type Kind string

// The kinds.
const (
	OnQueue   Kind = "queue"
	OnTopic   Kind = "topic"
	OnNode    Kind = "node"
	OnChannel Kind = "channel"
	OnContext Kind = "context"
)

// Finding is one thing that is wrong. Its texts hold outside text.
type Finding struct {
	// ID is CONTEXT/RULE/OBJECT, and so the same in every process and at every recurrence.
	ID       string   `json:"id"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Context  string   `json:"context"`
	Kind     Kind     `json:"kind"`
	Object   string   `json:"object"`
	// Summary is a few words that follow the object's name, and Evidence the figures behind them.
	Summary  string `json:"summary"`
	Evidence string `json:"evidence"`
	// Since is when it began, where the system tells, and otherwise when a reading first showed it.
	Since time.Time `json:"since"`
	// Fix is the fitting command with its arguments, to be run on Context. It is empty if none fits.
	Fix []string `json:"fix"`
	// MutedUntil is zero unless the finding is muted now.
	MutedUntil time.Time `json:"muted_until,omitzero"`

	// part tells apart the findings of one rule on one object.
	part string
	// deadLetters is how many it is about, if any.
	deadLetters int64
	// standsFor are the ids of the findings that were folded into it.
	standsFor []string
	// symptom is what a finding elsewhere may account for, and explains what this one does.
	symptom  symptom
	explains []symptom
}

// Muted reports whether the finding was muted when it was made.
func (f Finding) Muted() bool { return !f.MutedUntil.IsZero() }

// StandsFor reports whether another finding was folded into this one, and so has not ended.
func (f Finding) StandsFor(id string) bool { return slices.Contains(f.standsFor, id) }

// Counts reports whether the finding needs a person: it is more than information, and not muted.
func (f Finding) Counts() bool { return f.Severity > Info && !f.Muted() }

// Rank sorts findings in place, and returns them: the muted last, and otherwise the most severe first.
// Among dead-letter queues the fullest leads.
func Rank(all []Finding) []Finding {
	weight := func(f Finding) Severity {
		if f.Muted() {
			return f.Severity - Critical - 1
		}
		return f.Severity
	}
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(ruleIndex(a.Rule), ruleIndex(b.Rule)),
			cmp.Compare(b.deadLetters, a.deadLetters), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// ParseID returns the context that an ID names, and its node if it is about one.
func ParseID(id string) (context, node string, err error) {
	parts := strings.Split(id, "/")
	if len(parts) < 3 || parts[2] == "" || ruleIndex(parts[1]) < 0 {
		return "", "", backend.Errorf(backend.Invalid, "%q is not the id of a finding", id).
			WithHint("qdesk check prints the ids, such as prod/dead-letters/orders-dlq")
	}
	if rules[ruleIndex(parts[1])].kind == OnNode {
		node = parts[2]
	}
	return parts[0], node, nil
}
