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
			{Title: "TYPE", Priority: 3, Has: func(q *queue) bool { return q.Type != "" }, Text: func(q *queue) string { return string(q.Type) }},
			countColumn("DEPTH", 0, func(q *queue) backend.Count { return q.Depth }, ui.Grouped),
			sparseCount("MAX", 1, func(q *queue) backend.Count { return q.MaxDepth }),
			applicableCount("IN FLIGHT", 1, func(q *queue) backend.Count { return q.InFlight }),
			applicableCount("DELAYED", 4, func(q *queue) backend.Count { return q.Delayed }),
			countColumn("READERS", 3, func(q *queue) backend.Count { return q.Readers }, ui.Grouped),
			sparseCount("WRITERS", 3, func(q *queue) backend.Count { return q.Writers }),
			countColumn("OLDEST", 2, func(q *queue) backend.Count { return q.OldestSeconds }, seconds),
			c.trendColumn(),
		},
		extra:  c.chartBindings,
		note:   queueNote,
		system: func(q queue) bool { return q.System },
		key:    func(q *queue) (string, string) { return q.Context, q.Name },
		object: func(q *queue) object { return named(admin.OnQueue, q.Context, q.Name) },
		empty: func() ui.Document {
			return c.advice("No queues yet.",
				ui.Paragraph{Label: ":queue create orders", Text: "makes a durable queue"},
				ui.Paragraph{Label: ":queue put orders hello", Text: "puts a message on it"})
		},
	})
}

// sparseCount is a column that is shown while some queue has the figure.
func sparseCount(title string, priority int, count func(*backend.Queue) backend.Count) ui.Column[backend.Queue] {
	column := countColumn(title, priority, count, ui.Grouped)
	column.Has = func(q *backend.Queue) bool { return count(q).Known }
	return column
}

// applicableCount is a column that gives its room up when all queues are typed ones, which lack the figure.
func applicableCount(title string, priority int, count func(*backend.Queue) backend.Count) ui.Column[backend.Queue] {
	column := countColumn(title, priority, count, ui.Grouped)
	column.Has = func(q *backend.Queue) bool { return q.Type == "" || count(q).Known }
	return column
}

func queueNote(q *backend.Queue) (string, themes.Tone) {
	switch {
	case q.Error != "":
		return string(q.Error), themes.Bad
	case q.Inhibited != "":
		return string(q.Inhibited) + " inhibited", themes.Warn
	case q.MaxDepth.N > 0 && q.Depth.N >= q.MaxDepth.N:
		return "full", themes.Bad
	case q.Details.Get(backend.HoldsDeadLettersDetail).Known():
		return "dead letters", themes.Muted
	case q.DeadLetterQueue != "":
		return "dead letters go to " + string(q.DeadLetterQueue), themes.Muted
	case q.FIFO:
		return "FIFO", themes.Muted
	}
	return "", themes.Plain
}
