package findings

import (
	"slices"
	"strings"

	"qdesk/backend"
)

// restsOn names the listings whose rows the findings of each kind are about.
var restsOn = map[Kind][]Listing{
	OnQueue: {Queues}, OnTopic: {Topics}, OnChannel: {Channels}, OnNode: {Nodes, Ledgers}, OnContext: {Troubles},
}

// Conceals reports whether a finding may be missing only because its context, its
// listing or its queue was not read. Such a finding has not ended.
func (c Coverage) Conceals(id string) bool {
	if slices.ContainsFunc(c.States, func(s State) bool { return s.Err != nil }) {
		return true
	}
	name := ruleOf(id)
	if ruleIndex(name) < 0 || name == "unreachable" {
		return false
	}
	if name == unreadRule {
		return c.Pending
	}
	return c.Pending || c.Hides(id) || slices.ContainsFunc(c.States, func(s State) bool {
		return slices.ContainsFunc(restsOn[rules[ruleIndex(name)].kind], func(of Listing) bool { return s.misses(of, id) })
	})
}

// misses reports whether a listing failed, or failed for the object that a finding is about.
func (s State) misses(of Listing, id string) bool {
	object := strings.TrimPrefix(id, s.Context+"/"+ruleOf(id)+"/")
	err := s.failure(of)
	switch {
	case of == Queues && backend.KindOf(err) == backend.Partial:
		return !slices.ContainsFunc(s.Queues, func(q backend.Queue) bool { return q.Name == object })
	case of == Topics && err == nil:
		return slices.ContainsFunc(s.Topics, func(t backend.Topic) bool { return t.Name == object && t.Error != "" })
	}
	return err != nil
}

// overTime are the rules that compare readings.
var overTime = []string{"queue-growing", "listener-stalled"}

// TakesWatching reports whether a process finds a finding only after it has watched for a while.
func TakesWatching(id string) bool { return slices.Contains(overTime, ruleOf(id)) }

func ruleOf(id string) string {
	_, rest, _ := strings.Cut(id, "/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}
