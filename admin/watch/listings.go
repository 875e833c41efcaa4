package watch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

const (
	channelsInterval = 5 * time.Second
	trashInterval    = 30 * time.Second
	// remoteTopicsInterval is long because topics seldom change and requests may have a cost.
	remoteTopicsInterval = 30 * time.Second
)

// listing polls one capability of a context. A system without it has no rows.
func listing[S, T any](
	m Monitor, kind, name string, interval time.Duration, list func(S, context.Context) ([]T, error),
) feed.Query[T] {
	fetch := func(ctx context.Context, _ feed.Poll) ([]T, error) {
		conn, err := m.core.Connect(ctx, name)
		if system, capable := conn.(S); capable {
			return list(system, ctx)
		}
		return nil, err
	}
	return feed.Query[T]{Key: kind + "/" + name, Context: name, Interval: interval, Fetch: fetch}
}

// ListTopics returns every topic of one context, by name.
func (m Monitor) ListTopics(ctx context.Context, caller admin.Caller, name string) ([]backend.Topic, error) {
	return fetchOnce(ctx, m, caller, m.topicQuery(name))
}

// WatchTopics follows the topics of every context that the caller may use.
func (m Monitor) WatchTopics(ctx context.Context, caller admin.Caller) *feed.Watch[backend.Topic] {
	return watchContexts(ctx, m, caller, m.topicQuery)
}

func (m Monitor) topicQuery(name string) feed.Query[backend.Topic] {
	interval := remoteTopicsInterval
	if name == config.Local {
		interval = listInterval
	}
	return listing(m, "topics", name, interval,
		func(system backend.TopicLister, ctx context.Context) ([]backend.Topic, error) {
			topics, err := system.ListTopics(ctx)
			for i := range topics {
				topics[i].Context = name
			}
			slices.SortFunc(topics, func(a, b backend.Topic) int { return cmp.Compare(a.Name, b.Name) })
			return topics, err
		})
}

// ListChannels returns every channel of one context, by name.
func (m Monitor) ListChannels(ctx context.Context, caller admin.Caller, name string) ([]backend.Channel, error) {
	return fetchOnce(ctx, m, caller, m.channelQuery(name))
}

// WatchChannels follows the channels of every context that the caller may use.
func (m Monitor) WatchChannels(ctx context.Context, caller admin.Caller) *feed.Watch[backend.Channel] {
	return watchContexts(ctx, m, caller, m.channelQuery)
}

func (m Monitor) channelQuery(name string) feed.Query[backend.Channel] {
	return listing(m, "channels", name, channelsInterval,
		func(system backend.ChannelAdmin, ctx context.Context) ([]backend.Channel, error) {
			channels, err := system.ListChannels(ctx)
			for i := range channels {
				channels[i].Context = name
			}
			return channels, err
		})
}

func (m Monitor) troubleQuery(name string) feed.Query[backend.Trouble] {
	return listing(m, "troubles", name, listInterval, backend.Diagnoser.Troubles)
}

// trashQuery has one row. The trash is this machine's, and its findings go with the engine's.
func (m Monitor) trashQuery() feed.Query[findings.Use] {
	fetch := func(context.Context, feed.Poll) ([]findings.Use, error) {
		taken, limit, err := m.core.Trash().Use()
		return []findings.Use{{Bytes: int64(taken), Limit: int64(limit)}}, err
	}
	return feed.Query[findings.Use]{Key: "trash", Context: config.Local, Interval: trashInterval, Fetch: fetch}
}
