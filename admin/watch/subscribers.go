package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/backend"
)

// qdesk's own bounds on the requests that subscriber counts cost, on any system whose listing leaves them out.
const (
	mostTopicsCounted = 200
	recountInterval   = 5 * time.Minute
)

// subscriberCounts fills in the counts that a listing leaves out because each costs a request.
type subscriberCounts map[string]subscriberCount

type subscriberCount struct {
	count  backend.Count
	readAt time.Time
	err    error
}

// WatchSubscribers is [Monitor.WatchTopics] with the counts that a listing leaves out. Its rows can come much later.
func (m Monitor) WatchSubscribers(ctx context.Context, caller admin.Caller) *feed.Watch[backend.Topic] {
	return watchContexts(ctx, m, caller, m.countedTopicQuery)
}

// countedTopicQuery is the shared topic listing, with subscribers.
func (m Monitor) countedTopicQuery(name string) feed.Query[backend.Topic] {
	var listing *feed.Watch[backend.Topic]
	var listed feed.Snapshot[backend.Topic]
	var counts subscriberCounts
	return feed.Query[backend.Topic]{
		Key: "subscribers/" + name, Context: name, Interval: findingsInterval, RowsWithError: true,
		Start: func(ctx context.Context) { listing = feed.Follow(ctx, m.core.Feeds(), m.topicQuery(name)) },
		Fetch: func(ctx context.Context, poll feed.Poll) ([]backend.Topic, error) {
			listed = loaded(ctx, listing)
			topics := slices.Clone(listed.Rows)
			counts = counts.fill(ctx, m.core.CurrentConn(name), topics, poll)
			return topics, listed.Err
		},
		Date: func(snapshot *feed.Snapshot[backend.Topic]) {
			snapshot.At, snapshot.Times = listed.At, map[string]time.Time{}
			for topic, known := range counts {
				if known.count.Known {
					snapshot.Times[topic] = known.readAt
				}
			}
		},
	}
}

// fill sets the topics' counts, and returns those to remember. A topic whose count cannot be read gets its Error set.
func (old subscriberCounts) fill(
	ctx context.Context, conn backend.Conn, topics []backend.Topic, poll feed.Poll,
) subscriberCounts {
	system, hasSubscriptions := conn.(subscribable)
	counts := subscriberCounts{}
	for i, topic := range topics {
		if !hasSubscriptions || topic.Subscribers.Known || topic.System || len(counts) == mostTopicsCounted {
			continue
		}
		known := old[topic.Name]
		switch {
		case !known.isDue(poll):
		case ctx.Err() == nil:
			known.count, known.err = countSubscribers(ctx, system, topic.Name)
			if ctx.Err() == nil {
				known.readAt = time.Now()
			}
		case known.readAt.IsZero():
			known.err = fmt.Errorf("count the subscribers of %s: %w", topic.Name, ctx.Err())
		}
		counts[topic.Name], topics[i].Subscribers = known, known.count
		// A topic that was deleted since the listing is not unread.
		if known.err != nil && backend.KindOf(known.err) != backend.NotFound {
			topics[i].Error = backend.OptionalText(known.err.Error())
		}
	}
	return counts
}

// isDue asks again, after a change, about a topic that had no subscriber or no count.
func (s subscriberCount) isDue(poll feed.Poll) bool {
	return poll.Everything || time.Since(s.readAt) >= recountInterval || (poll.Forced && s.count.N == 0)
}

type subscribable interface {
	backend.TopicLister
	backend.Subscriber
}

// countSubscribers checks a count of 0 against the list: it raises a finding, and an emulator may always give it.
func countSubscribers(ctx context.Context, system subscribable, topic string) (backend.Count, error) {
	whole, err := system.InquireTopic(ctx, topic)
	if err != nil || whole.Subscribers != backend.CountOf(0) {
		return whole.Subscribers, err
	}
	subscriptions, err := system.Subscriptions(ctx, topic)
	if feed.WholeFailure(err) != nil {
		return backend.Count{}, err
	}
	return backend.CountOf(len(slices.DeleteFunc(subscriptions, func(s backend.Subscription) bool {
		return s.Error != ""
	}))), nil
}
