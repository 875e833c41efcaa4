package views

import (
	"context"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func newQueues(c *console) *watched[backend.Queue, backend.Queue] {
	type queue = backend.Queue
	seconds := func(n int64) string { return ui.Age(time.Duration(n) * time.Second) }
	return newWatched(c, listing[queue, queue]{
		title: "Queues", kind: admin.OnQueue, rows: asRows[queue],
		watch: func(ctx context.Context) *admin.Watch[queue] { return c.core.WatchQueues(ctx, c.scoped()) },
		columns: []ui.Column[queue]{
			{Title: "CONTEXT", Shrink: 12, Text: func(q *queue) string { return q.Context }},
			{Title: "NAME", Shrink: 28, Text: func(q *queue) string { return q.Name }},
			countColumn("DEPTH", 0, func(q *queue) backend.Count { return q.Depth }, ui.Grouped),
			countColumn("IN FLIGHT", 1, func(q *queue) backend.Count { return q.InFlight }, ui.Grouped),
			countColumn("DELAYED", 4, func(q *queue) backend.Count { return q.Delayed }, ui.Grouped),
			countColumn("READERS", 3, func(q *queue) backend.Count { return q.Readers }, ui.Grouped),
			countColumn("OLDEST", 2, func(q *queue) backend.Count { return q.OldestSeconds }, seconds),
		},
		note:   queueNote,
		key:    func(q *queue) (string, string) { return q.Context, q.Name },
		object: func(q *queue) object { return named(admin.OnQueue, q.Context, q.Name) },
		empty: func() ui.Document {
			return c.advice("No queues yet.",
				ui.Paragraph{Label: ":queue create orders", Text: "makes a durable queue"},
				ui.Paragraph{Label: ":queue put orders hello", Text: "puts a message on it"})
		},
	})
}

func queueNote(q *backend.Queue) (string, themes.Tone) {
	switch {
	case q.Error != "":
		return string(q.Error), themes.Bad
	case q.MaxDepth.N > 0 && q.Depth.N >= q.MaxDepth.N:
		return "full", themes.Bad
	case q.DeadLetterQueue != "":
		return "dead letters go to " + string(q.DeadLetterQueue), themes.Muted
	case q.FIFO:
		return "FIFO", themes.Muted
	}
	return "", themes.Plain
}

// advice is the text of an empty screen: what is missing, what to type, and how to see more.
func (c *console) advice(headline string, steps ...ui.Paragraph) ui.Document {
	text := append(ui.Document{{Text: headline, Tone: themes.Strong}, {}}, steps...)
	if c.scope != "" && len(c.contextNames()) > 1 {
		text.Add(":ctx all", themes.Plain, "shows the other contexts too")
	}
	if !c.caller.Remote {
		text = append(text, ui.Paragraph{},
			ui.Paragraph{Text: "Your systems and nodes go in " + c.core.Settings().Paths.Settings, Tone: themes.Muted},
			ui.Paragraph{Text: "To look around with live traffic, run: qdesk demo", Tone: themes.Muted})
	}
	return text
}
