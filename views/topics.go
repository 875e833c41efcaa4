package views

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func newTopics(c *console) *watched[backend.Topic, backend.Topic] {
	type topic = backend.Topic
	return newWatched(c, listing[topic, topic]{
		title: "Topics", kind: admin.OnTopic, rows: asRows[topic],
		watch: func(ctx context.Context) *feed.Watch[topic] { return c.monitor.WatchTopics(ctx, c.scoped()) },
		columns: []ui.Column[topic]{
			{Title: "CONTEXT", Shrink: 12, Text: func(t *topic) string { return t.Context }},
			{Title: "NAME", Pinned: true, Shrink: 28, Text: func(t *topic) string { return t.Name }},
			countColumn("SUBSCRIBERS", 1, func(t *topic) backend.Count { return c.scopeWatch.subscribers(t) }, ui.Grouped),
		},
		note:   func(t *topic) (string, themes.Tone) { return c.scopeWatch.topicNote(t) },
		system: func(t topic) bool { return t.System },
		key:    func(t *topic) (string, string) { return t.Context, t.Name },
		object: func(t *topic) object { return named(admin.OnTopic, t.Context, t.Name) },
		empty: func() ui.Document {
			return c.advice("No topics yet.",
				ui.Offer(":topic create news", "makes a topic"),
				ui.Offer(":topic tail news", "shows what is published on it"))
		},
	})
}

// selectedSubscription is the object of a row in a topic's list of subscriptions.
func selectedSubscription(d draft, row *resultRow) (object, bool) {
	if row == nil {
		return object{}, false
	}
	subscriptions, ok := admin.Items[backend.Subscription](row.result)
	if !ok {
		return object{}, false
	}
	id := subscriptions[row.index].ID
	return object{kind: admin.OnSubscription, context: d.context, name: id, args: admin.Args{"topic": d.args["topic"], "id": {id}}}, true
}
