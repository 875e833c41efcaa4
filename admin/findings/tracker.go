package findings

import (
	"cmp"
	"slices"
	"time"
)

type rule struct {
	name string
	kind Kind
	find func(State, Thresholds) []Finding
}

// rules are in the order that ranks findings of one severity. A cause comes before its symptoms.
var rules = []rule{
	{unreachableRule, OnContext, unreachable},
	{diskFull, OnContext, troubleNamed(diskFull)},
	{diskLow, OnContext, troubleNamed(diskLow)},
	{ReloadFailed, OnContext, troubleNamed(ReloadFailed)},
	{"trouble", OnContext, otherTroubles},
	{queueUnreadRule, OnQueue, queueUnread},
	{"queue-missing", OnQueue, queueMissing},
	{"subscription-refused", OnQueue, eachQueue(subscriptionRefused)},
	{"node-failed", OnNode, nodeFailed},
	{"sink-retrying", OnNode, sinkRetrying},
	{"node-stuck", OnNode, nodeStuck},
	{"node-loss", OnNode, nodeLoss},
	{"listener-offline", OnNode, listenerOffline},
	{"listener-stalled", OnNode, listenerStalled},
	{"ledger-full", OnNode, ledgerFull},
	{"dead-letters", OnQueue, eachQueue(deadLetters)},
	{"out-of-deliveries", OnQueue, eachQueue(outOfDeliveries)},
	{"channel-retrying", OnChannel, channelRetrying},
	{"no-channel", OnQueue, eachQueue(noChannel)},
	{"queue-inhibited", OnQueue, eachQueue(queueInhibited)},
	{"no-reader", OnQueue, eachQueue(noReader)},
	{"stuck-in-flight", OnQueue, eachQueue(stuckInFlight)},
	{"queue-stalled", OnQueue, eachQueue(queueStalled)},
	{"queue-full", OnQueue, eachQueue(queueFull)},
	{"queue-expiring", OnQueue, eachQueue(queueExpiring)},
	{"old-messages", OnQueue, eachQueue(oldMessages)},
	{"queue-deep", OnQueue, eachQueue(queueDeep)},
	{"queue-growing", OnQueue, eachQueue(queueGrowing)},
	{unreadRule, OnContext, unread}, // a narrow login always has this one, and it must not push incidents down
	{"trash-full", OnContext, trashFull},
	{"dead-letter-retention", OnQueue, deadLetterRetention},
	{"no-subscriber", OnTopic, noSubscriber},
}

func ruleIndex(name string) int {
	return slices.IndexFunc(rules, func(r rule) bool { return r.name == name })
}

// Tracker applies the rules to one context time after time, and remembers how long things have been so.
type Tracker struct{ memory memory }

// Find returns the findings of a state, ranked.
func (t *Tracker) Find(state State, limits Thresholds, mutes Mutes) []Finding {
	limits = limits.WithDefaults()
	before, after := t.memory, memory{At: state.Now, Since: map[string]time.Time{}, Queues: map[string]course{}}
	if state.Now.Sub(before.At) > rememberFor {
		before = memory{}
	}
	remember := func(key string, began time.Time) time.Time {
		after.Since[key] = cmp.Or(before.Since[key], began, state.Now)
		return after.Since[key]
	}
	state.firstSeen = func(condition string) time.Time { return remember(condition, state.Now) }
	state.deadLetters = state.DeadLetterQueues(limits)
	state.queues = state.describeQueues(limits, before, after)
	var all []Finding
	for _, rule := range rules {
		found := rule.find(state, limits)
		slices.SortFunc(found, func(a, b Finding) int { return cmp.Compare(a.Object+a.part, b.Object+b.part) })
		for _, f := range found {
			f.Rule, f.Kind, f.Context = rule.name, rule.kind, state.Context
			f.ID = f.Context + "/" + f.Rule + "/" + f.Object + f.part
			f.Since = remember(f.ID, f.Since)
			if f.Kind == OnQueue {
				f.Evidence += state.ageNote(f.Object)
			}
			if until := mutes[f.ID]; until.After(state.Now) {
				f.MutedUntil = until
			}
			all = append(all, f)
		}
	}
	after.keepUnseen(before, state)
	t.memory = after
	return Rank(oneForEachCause(all))
}
