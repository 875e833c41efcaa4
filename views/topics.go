package views

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/actions/topics"
	"qdesk/admin/feed"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func newTopics(c *console) *liveTable[backend.Topic, backend.Topic] {
	type topic = backend.Topic
	return newLiveTable(c, liveSpec[topic, topic]{
		title: "Topics", kind: admin.OnTopic, rows: asRows[topic],
		watch:   func(ctx context.Context) *feed.Watch[topic] { return c.monitor.WatchTopics(ctx, c.scoped()) },
		columns: columnsOf(topics.Layout(func(t *topic) backend.Count { return c.scopeWatch.subscribers(t) }), nil),
		note:    func(t *topic) (string, themes.Tone) { return c.scopeWatch.topicNote(t) },
		system:  func(t topic) bool { return t.System },
		key:     func(t *topic) rowKey { return rowKey{t.Context, t.Name} },
		empty: func() ui.Document {
			return c.advice("No topics yet.",
				ui.Offer(":topic create news", "makes a topic"),
				ui.Offer(":topic tail news", "shows what is published on it"))
		},
	})
}
