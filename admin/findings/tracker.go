package findings

import (
	"slices"
	"time"
)

type rule struct {
	name string
	kind Kind
	find func(State, Thresholds) []Finding
}

// rules are in the order that ranks findings of one severity.
var rules = []rule{
	{"unreachable", OnContext, unreachable},
	{diskFull, OnContext, troubleNamed(diskFull)},
	{reloadFailed, OnContext, troubleNamed(reloadFailed)},
	{"trouble", OnContext, otherTroubles},
	{unreadRule, OnContext, unread},
	{queueUnreadRule, OnQueue, queueUnread},
	{"queue-full", OnQueue, queueFull},
	{"node-failed", OnNode, nodeFailed},
	{"node-loss", OnNode, nodeLoss},
	{"listener-offline", OnNode, listenerOffline},
	{"listener-stalled", OnNode, listenerStalled},
	{"dead-letters", OnQueue, deadLetters},
	{"sink-retrying", OnNode, sinkRetrying},
	{"channel-retrying", OnChannel, channelRetrying},
	{"queue-growing", OnQueue, queueGrowing},
	{"no-reader", OnQueue, noReader},
	{"dead-letter-retention", OnQueue, deadLetterRetention},
	{"no-subscriber", OnTopic, noSubscriber},
}

func ruleIndex(name string) int {
	return slices.IndexFunc(rules, func(r rule) bool { return r.name == name })
}

// Tracker applies the rules to one context time after time, and remembers how long things have been so.
type Tracker struct {
	since        map[string]time.Time
	stalledSince map[agreement]time.Time
}

// Find returns the findings of a state, ranked.
func (t *Tracker) Find(state State, limits Thresholds, mutes Mutes) []Finding {
	state.stalledSince = map[agreement]time.Time{}
	for a := range state.waiting {
		state.stalledSince[a] = firstSeen(t.stalledSince, a, state.Now)
	}
	var all []Finding
	since := map[string]time.Time{}
	for _, rule := range rules {
		for _, f := range rule.find(state, limits.WithDefaults()) {
			f.Rule, f.Kind, f.Context = rule.name, rule.kind, state.Context
			f.ID = f.Context + "/" + f.Rule + "/" + f.Object + f.part
			if f.Since.IsZero() {
				f.Since = firstSeen(t.since, f.ID, state.Now)
			}
			if f.Kind == OnQueue {
				f.Evidence += state.ageNote(f.Object)
			}
			since[f.ID] = f.Since
			if until := mutes[f.ID]; until.After(state.Now) {
				f.MutedUntil = until
			}
			all = append(all, f)
		}
	}
	t.since, t.stalledSince = since, state.stalledSince
	return Rank(all)
}

func firstSeen[K comparable](seen map[K]time.Time, key K, now time.Time) time.Time {
	if at, known := seen[key]; known {
		return at
	}
	return now
}
