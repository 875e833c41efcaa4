package views

import (
	"context"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/queues"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func newQueues(c *console) *liveTable[backend.Queue, backend.Queue] {
	type queue = backend.Queue
	takesDeadLetters := map[rowKey]bool{}
	rows := func(all []queue) []queue {
		clear(takesDeadLetters)
		byContext := map[string][]queue{}
		for _, q := range all {
			byContext[q.Context] = append(byContext[q.Context], q)
		}
		for context, listed := range byContext {
			for name := range c.monitor.DeadLetterQueues(context, listed) {
				takesDeadLetters[rowKey{context, name}] = true
			}
		}
		c.addAges(all)
		return all
	}
	return newLiveTable(c, liveSpec[queue, queue]{
		title: "Queues", kind: admin.OnQueue, rows: rows, sort: "DEPTH",
		watch: func(ctx context.Context) *feed.Watch[queue] { return c.monitor.WatchQueues(ctx, c.scoped()) },
		columns: append(columnsOf(queues.Layout, nil),
			trendColumn(1, func(q *queue) backend.Count { return q.Depth }, func(q *queue) []findings.Sample {
				return c.monitor.QueueHistory(q.Context, q.Name)
			}),
			ui.Column[queue]{
				Title: "DEAD LETTERS TO", Priority: 6, Has: func(q *queue) bool { return q.DeadLetterQueue != "" },
				Text: func(q *queue) string { return string(q.DeadLetterQueue) },
				Tone: func(*queue) themes.Tone { return themes.Muted },
				// A filter for a dead-letter queue must not put the cursor on its source.
				Search: notFiltered[queue],
			}),
		extra:  c.chartBindings,
		note:   func(q *queue) (string, themes.Tone) { return queueNote(q, takesDeadLetters[rowKey{q.Context, q.Name}]) },
		system: func(q queue) bool { return q.System },
		key:    func(q *queue) rowKey { return rowKey{q.Context, q.Name} },
		empty: func() ui.Document {
			return c.advice("No queues yet.",
				ui.Offer(":queue create orders", "makes a durable queue"),
				ui.Offer(":queue put orders hello", "puts a message on it"))
		},
	})
}

// addAges fills in those that the findings have read, where a listing has none.
func (c *console) addAges(queues []backend.Queue) {
	var ages map[string]time.Duration
	for i := range queues {
		q := &queues[i]
		if i == 0 || q.Context != queues[i-1].Context {
			ages = c.monitor.OldestAges(q.Context)
		}
		if age, known := ages[q.Name]; known && q.Held().N > 0 {
			q.OldestSeconds = backend.CountOf(age / time.Second)
		}
	}
}

func queueNote(q *backend.Queue, takesDeadLetters bool) (string, themes.Tone) {
	switch {
	case q.Error != "":
		return string(q.Error), themes.Bad
	case q.Inhibited != "":
		return string(q.Inhibited) + " inhibited", themes.Warn
	case q.MaxDepth.N > 0 && q.Depth.N >= q.MaxDepth.N && !q.Signs.IsCappedLog():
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
