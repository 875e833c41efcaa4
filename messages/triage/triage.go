// Package triage sorts dead letters into causes, and says what sets the messages of each apart.
//
// A message's cause follows from the message alone and from its template, so a cause that was printed chooses
// the same messages again in a later run that sees them one at a time.
package triage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/messages/triage/template"
)

// fewIDs is how many of a cause's messages are named, unless all are wanted.
const fewIDs = 5

// Cause is the messages that failed alike. It is message content, for the operator alone.
type Cause struct {
	Cause   string     `json:"cause"`
	Count   int64      `json:"count"`
	FirstAt *time.Time `json:"first_at"`
	LastAt  *time.Time `json:"last_at"`
	// Sources are where its messages came from, the commonest first.
	Sources []string `json:"sources"`
	Traits  []Trait  `json:"traits"`
	// IDs are the oldest first. Members are the same messages, by the order in which they were added.
	IDs     []string `json:"ids"`
	Members []int    `json:"-"`
}

// Sorter takes messages one at a time, from any goroutine. Its memory grows with the causes: what
// it must know of each message goes to a spool.
type Sorter struct {
	// By, if set, gives the failure's text. Misses counts the messages on which it fails.
	By     *search.Field
	Misses *search.Misses
	// AllIDs has each cause name all of its messages.
	AllIDs bool

	mu      sync.Mutex
	buckets []*bucket
	byLead  map[lead]int
	spool   spool
}

// bucket is the messages whose causes start alike.
type bucket struct {
	lead
	miner template.Miner
}

// Add counts one message.
func (s *Sorter) Add(body *content.Content) error {
	facts, err := examine(body, s.By, s.Misses)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at, known := s.byLead[facts.lead]
	if !known {
		if s.byLead == nil {
			s.byLead = map[lead]int{}
		}
		at = len(s.buckets)
		s.byLead[facts.lead], s.buckets = at, append(s.buckets, &bucket{lead: facts.lead})
	}
	key := 0
	if facts.mined {
		key = s.buckets[at].miner.Add(facts.masked)
	}
	message := body.Message()
	return s.spool.add(record{place{at, key}, message.SentAt, []byte(message.ID), []byte(facts.source), facts.fields})
}

// Close frees the spool.
func (s *Sorter) Close() { s.spool.close() }

// place is a bucket, and a key of its miner.
type place struct{ bucket, key int }

// tally is a cause while it is counted.
type tally struct {
	cause   string
	count   int64
	first   time.Time
	last    time.Time
	sources map[string]int64
	members []member
	traitTally
}

type member struct {
	id      string
	sentAt  time.Time
	ordinal int
}

func (a member) compare(b member) int {
	return cmp.Or(a.sentAt.Compare(b.sentAt), len(a.id)-len(b.id), strings.Compare(a.id, b.id))
}

// Causes are the largest first. They do not depend on the order in which the messages came.
func (s *Sorter) Causes() ([]Cause, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tallies, byPlace := s.mine()
	var total int
	err := s.spool.each(func(r record) {
		byPlace[r.place].add(r, total, s.AllIDs)
		total++
	})
	if err != nil {
		return nil, err
	}
	census := newTraitCensus(tallies)
	if err := s.spool.each(func(r record) { census.count(&byPlace[r.place].traitTally, r.fields) }); err != nil {
		return nil, err
	}
	causes := make([]Cause, len(tallies))
	for i, t := range tallies {
		causes[i] = t.result(s.AllIDs)
		causes[i].Traits = census.traits(&t.traitTally, t.count, int64(total)-t.count)
	}
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(int(b.Count-a.Count), strings.Compare(a.Cause, b.Cause))
	})
	return causes, nil
}

func (s *Sorter) mine() ([]*tally, map[place]*tally) {
	byCause, byPlace := map[string]*tally{}, map[place]*tally{}
	for at, b := range s.buckets {
		groups := []template.Group{{Keys: []int{0}}}
		if b.mined {
			groups = b.miner.Groups()
		}
		for _, group := range groups {
			cause := b.text + group.Template
			if byCause[cause] == nil {
				byCause[cause] = &tally{cause: cause}
			}
			for _, key := range group.Keys {
				byPlace[place{at, key}] = byCause[cause]
			}
		}
	}
	return slices.Collect(maps.Values(byCause)), byPlace
}

func (t *tally) add(r record, ordinal int, allIDs bool) {
	t.count++
	if !r.sentAt.IsZero() && (t.first.IsZero() || r.sentAt.Before(t.first)) {
		t.first = r.sentAt
	}
	if r.sentAt.After(t.last) {
		t.last = r.sentAt
	}
	if len(r.source) > 0 {
		if t.sources == nil {
			t.sources = map[string]int64{}
		}
		t.sources[string(r.source)]++
	}
	t.members = append(t.members, member{string(r.id), r.sentAt, ordinal})
	if !allIDs && len(t.members) == 4*fewIDs {
		slices.SortFunc(t.members, member.compare)
		t.members = t.members[:fewIDs]
	}
	t.vote(r.fields)
}

func (t *tally) result(allIDs bool) Cause {
	cause := Cause{Cause: t.cause, Count: t.count, Sources: append([]string{}, slices.Sorted(maps.Keys(t.sources))...)}
	if !t.first.IsZero() {
		cause.FirstAt, cause.LastAt = new(t.first.UTC()), new(t.last.UTC())
	}
	slices.SortStableFunc(cause.Sources, func(a, b string) int { return int(t.sources[b] - t.sources[a]) })
	slices.SortFunc(t.members, member.compare)
	for i, m := range t.members {
		if allIDs || i < fewIDs {
			cause.IDs, cause.Members = append(cause.IDs, m.id), append(cause.Members, m.ordinal)
		}
	}
	return cause
}

// Chooser tells the messages of one cause. It is safe for concurrent use.
type Chooser struct {
	cause string
	by    *search.Field
	// patterns are by the length of the lead. One is nil where the rest of the cause is no template.
	patterns sync.Map
}

// Choose takes a cause as it was printed, and the field, or nil, by which it was found.
func Choose(cause string, by *search.Field) *Chooser { return &Chooser{cause: cause, by: by} }

// Has reports whether a message is of the cause.
func (c *Chooser) Has(body *content.Content, misses *search.Misses) (bool, error) {
	facts, err := examine(body, c.by, misses)
	rest, starts := strings.CutPrefix(c.cause, facts.text)
	if err != nil || !starts || !facts.mined {
		return err == nil && starts && rest == "", err
	}
	known, has := c.patterns.Load(len(facts.text))
	if !has {
		known, _ = template.Parse(rest) // what is no template matches nothing
		c.patterns.Store(len(facts.text), known)
	}
	pattern, _ := known.(*template.Pattern)
	return pattern != nil && pattern.Matches(facts.masked), nil
}
