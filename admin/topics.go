package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
)

// remoteTopicsInterval is long because topics seldom change and requests may be billed.
const remoteTopicsInterval = 30 * time.Second

// ListTopics returns every topic of one context, by name.
func (c *Core) ListTopics(ctx context.Context, caller Caller, name string) ([]backend.Topic, error) {
	return fetchOnce(ctx, c, caller, c.topicSource(name))
}

// WatchTopics follows the topics of every context that the caller may use.
func (c *Core) WatchTopics(ctx context.Context, caller Caller) *Watch[backend.Topic] {
	return watchContexts(ctx, c, caller, c.topicSource)
}

func (c *Core) topicSource(name string) Source[backend.Topic] {
	fetch := func(ctx context.Context, _ Poll) ([]backend.Topic, error) {
		conn, err := c.link(name).open(ctx)
		lister, hasTopics := conn.(backend.TopicLister)
		if !hasTopics {
			return nil, err
		}
		topics, err := lister.ListTopics(ctx)
		for i := range topics {
			topics[i].Context = name
		}
		slices.SortFunc(topics, func(a, b backend.Topic) int { return cmp.Compare(a.Name, b.Name) })
		return topics, err
	}
	source := Source[backend.Topic]{Key: "topics/" + name, Context: name, Interval: remoteTopicsInterval, Fetch: fetch}
	if name == config.Local {
		source.Interval = listInterval
	}
	return source
}
