package views

import (
	"context"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func newQueues(c *console) *watched[backend.Queue, backend.Queue] {
	type queue = backend.Queue
	depth := func(q *queue) backend.Count { return q.Depth }
	seconds := func(n int64) string { return ui.Age(time.Duration(n) * time.Second) }
	takesDeadLetters := map[rowKey]bool{}
	rows := func(queues []queue) []queue {
		clear(takesDeadLetters)
		for _, q := range queues {
			if q.DeadLetterQueue != "" {
				takesDeadLetters[rowKey{q.Context, string(q.DeadLetterQueue)}] = true
			}
		}
		return queues
	}
	return newWatched(c, listing[queue, queue]{
		title: "Queues", kind: admin.OnQueue, rows: rows,
		watch: func(ctx context.Context) *feed.Watch[queue] { return c.monitor.WatchQueues(ctx, c.scoped()) },
		columns: []ui.Column[queue]{
			{Title: "CONTEXT", Shrink: 12, Text: func(q *queue) string { return q.Context }},
			{Title: "NAME", Pinned: true, Shrink: 26, Text: func(q *queue) string { return q.Name }},
			{Title: "TYPE", Priority: 4, Has: func(q *queue) bool { return q.Type != "" }, Text: func(q *queue) string { return string(q.Type) }},
			countColumn("DEPTH", 0, depth, ui.Grouped),
			sparseCount("MAX", 2, func(q *queue) backend.Count { return q.MaxDepth }, ui.Grouped),
			applicableCount("IN FLIGHT", 2, func(q *queue) backend.Count { return q.InFlight }),
			applicableCount("DELAYED", 5, func(q *queue) backend.Count { return q.Delayed }),
			sparseCount("READERS", 4, func(q *queue) backend.Count { return q.Readers }, ui.Grouped),
			sparseCount("WRITERS", 5, func(q *queue) backend.Count { return q.Writers }, ui.Grouped),
			sparseCount("OLDEST", 3, func(q *queue) backend.Count { return q.OldestSeconds }, seconds),
			trendColumn(1, depth, func(q *queue) []findings.Sample { return c.monitor.QueueHistory(q.Context, q.Name) }),
			{
				Title: "DEAD LETTERS TO", Priority: 6, Has: func(q *queue) bool { return q.DeadLetterQueue != "" },
				Text: func(q *queue) string { return string(q.DeadLetterQueue) }, Tone: func(*queue) themes.Tone { return themes.Muted },
				// A filter for a dead-letter queue must not put the cursor on its source.
				Search: unsearched[queue],
			},
		},
		extra:  c.chartBindings,
		note:   func(q *queue) (string, themes.Tone) { return queueNote(q, takesDeadLetters[rowKey{q.Context, q.Name}]) },
		system: func(q queue) bool { return q.System },
		key:    func(q *queue) (string, string) { return q.Context, q.Name },
		object: func(q *queue) object { return named(admin.OnQueue, q.Context, q.Name) },
		empty: func() ui.Document {
			return c.advice("No queues yet.",
				ui.Offer(":queue create orders", "makes a durable queue"),
				ui.Offer(":queue put orders hello", "puts a message on it"))
		},
	})
}

// sparseCount is a column that is shown while some queue has the figure.
func sparseCount(title string, priority int, count func(*backend.Queue) backend.Count, format func(int64) string) ui.Column[backend.Queue] {
	column := countColumn(title, priority, count, format)
	column.Has = func(q *backend.Queue) bool { return count(q).Known }
	return column
}

// applicableCount is a column that gives its room up when all queues are typed ones, which lack the figure.
func applicableCount(title string, priority int, count func(*backend.Queue) backend.Count) ui.Column[backend.Queue] {
	column := countColumn(title, priority, count, ui.Grouped)
	column.Has = func(q *backend.Queue) bool { return q.Type == "" || count(q).Known }
	return column
}

func queueNote(q *backend.Queue, takesDeadLetters bool) (string, themes.Tone) {
	takesDeadLetters = takesDeadLetters || q.Details.Get(backend.HoldsDeadLettersDetail).Known()
	switch {
	case q.Error != "":
		return string(q.Error), themes.Bad
	case q.Inhibited != "":
		return string(q.Inhibited) + " inhibited", themes.Warn
	case q.MaxDepth.N > 0 && q.Depth.N >= q.MaxDepth.N:
		return "full", themes.Bad
	case takesDeadLetters && q.Depth.N+q.InFlight.N > 0:
		return "dead letters", themes.Warn
	case takesDeadLetters:
		return "DLQ", themes.Muted
	case q.FIFO:
		return "FIFO", themes.Muted
	}
	return "", themes.Plain
}
