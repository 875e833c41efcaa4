package findings

import (
	"slices"
	"strings"
	"time"

	"qdesk/backend"
)

// restsOn names the listings whose rows the findings of each kind are about.
var restsOn = map[Kind][]Listing{
	OnQueue: {Queues}, OnTopic: {Topics}, OnChannel: {Channels}, OnNode: {Nodes, Ledgers}, OnContext: {Troubles},
}

// onSubscriptions are the rules that may rest on subscriptions, whatever their kind.
var onSubscriptions = []string{"dead-letters", "queue-missing", "subscription-refused"}

// Conceals reports whether a finding may be missing only because its context, its
// listing or its queue was not read. Such a finding has not ended.
func (c Coverage) Conceals(id string) bool {
	if slices.ContainsFunc(c.States, func(s State) bool { return s.Err != nil }) {
		return true
	}
	name := ruleOf(id)
	if ruleIndex(name) < 0 || name == unreachableRule {
		return false
	}
	if name == unreadRule {
		return c.Pending
	}
	return c.Pending || c.Hides(id) || slices.ContainsFunc(c.States, func(s State) bool {
		// A login that may never read subscriptions has no finding that rests on them.
		if slices.Contains(onSubscriptions, name) && backend.KindOf(s.failure(Topics)) == backend.Unreachable {
			return true
		}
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

// WatchingNeeded is how long a process must watch before it can find a finding that compares readings, and else 0.
func WatchingNeeded(id string, limits Thresholds) time.Duration {
	switch ruleOf(id) {
	case "queue-growing":
		return limits.GrowthWindow
	case "listener-stalled", "node-stuck":
		return limits.ConfirmWithin
	case "queue-stalled", "stuck-in-flight":
		return max(limits.StallAfter, limits.InFlightFor)
	}
	return 0
}

func ruleOf(id string) string {
	_, rest, _ := strings.Cut(id, "/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}
