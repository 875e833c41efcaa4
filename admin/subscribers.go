package admin

import (
	"context"
	"slices"
	"time"

	"qdesk/backend"
)

// mostTopicsCounted bounds the requests that a context's subscriber counts may cost.
const mostTopicsCounted = 200

// subscriberCounts fills in the counts that a listing leaves out because each is a billed request.
type subscriberCounts map[string]subscriberCount

type subscriberCount struct {
	count  backend.Count
	readAt time.Time
}

// WatchSubscribers is [Core.WatchTopics] with the counts that a listing leaves out. Its rows can come much later.
func (c *Core) WatchSubscribers(ctx context.Context, caller Caller) *Watch[backend.Topic] {
	return watchContexts(ctx, c, caller, c.countedTopicSource)
}

// countedTopicSource is the shared topic listing, with subscribers.
func (c *Core) countedTopicSource(name string) Source[backend.Topic] {
	var listing *Watch[backend.Topic]
	var counts subscriberCounts
	return Source[backend.Topic]{
		Key: "subscribers/" + name, Context: name, Interval: findingsInterval, RowsWithError: true,
		Start: func(ctx context.Context) { listing = WatchSources(ctx, c, c.topicSource(name)) },
		Fetch: func(ctx context.Context, poll Poll) ([]backend.Topic, error) {
			listed := loaded(ctx, listing)
			topics := slices.Clone(listed.Rows)
			counts = counts.fill(ctx, c.openConn(name), topics, poll.Forced)
			return topics, listed.Err
		},
	}
}

// fill sets the topics' counts, and returns those to remember. After a change it asks again about the topics that had none.
func (old subscriberCounts) fill(ctx context.Context, conn backend.Conn, topics []backend.Topic, changed bool) subscriberCounts {
	system, hasSubscriptions := conn.(subscribable)
	counts := subscriberCounts{}
	for i, topic := range topics {
		if !hasSubscriptions || topic.Subscribers.Known || topic.System || len(counts) == mostTopicsCounted {
			continue
		}
		known := old[topic.Name]
		if ctx.Err() == nil && (time.Since(known.readAt) >= hiddenInterval || (changed && known.count == backend.CountOf(0))) {
			known = subscriberCount{countSubscribers(ctx, system, topic.Name), time.Now()}
		}
		counts[topic.Name], topics[i].Subscribers = known, known.count
	}
	return counts
}

type subscribable interface {
	backend.TopicLister
	backend.Subscriber
}

// countSubscribers checks a count of 0 against the list: it raises a finding, and emulators of SNS always give it.
// A failure leaves the count as it was.
func countSubscribers(ctx context.Context, system subscribable, topic string) backend.Count {
	whole, _ := system.InquireTopic(ctx, topic)
	if whole.Subscribers != backend.CountOf(0) {
		return whole.Subscribers
	}
	subscriptions, _ := system.Subscriptions(ctx, topic)
	return backend.CountOf(len(slices.DeleteFunc(subscriptions, func(s backend.Subscription) bool { return s.Error != "" })))
}
