package views

import (
	"cmp"
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/node"
	"qdesk/themes"
	"qdesk/ui"
)

// scopeWatch keeps the scope checked whichever screen is open: findings keep their age, the header can count
// them, and names are known before their view is visited. Its lists are those that the findings poll anyway.
type scopeWatch struct {
	stop     context.CancelFunc
	findings *feed.Watch[findings.Finding]
	queues   *feed.Watch[backend.Queue]
	topics   *feed.Watch[backend.Topic]
	nodes    *feed.Watch[node.Status]
}

// watchScope starts on the scope as it is now. The old watches end last, so that pollers that are still needed go on.
func (c *console) watchScope() {
	if old := c.scopeWatch; old != nil {
		defer old.stop()
	}
	ctx, stop := context.WithCancel(c.ctx)
	c.scopeWatch = &scopeWatch{
		stop: stop, findings: c.monitor.WatchFindings(ctx, c.scoped()), queues: c.monitor.WatchQueues(ctx, c.scoped()),
		topics: c.monitor.WatchSubscribers(ctx, c.scoped()), nodes: c.monitor.WatchNodes(ctx, c.caller),
	}
}

// contextsChanged follows a new scope or a new context, since a screen polls the contexts that it started with.
func (c *console) contextsChanged() {
	c.watchScope()
	c.shell.RestartTab()
}

// alert counts the findings that need a person, in the tone of the worst.
func (s *scopeWatch) alert() ui.Line {
	var count int
	var worst findings.Finding
	for _, snapshot := range s.findings.Snapshots() {
		for _, f := range snapshot.Rows {
			if !f.Muted() && f.Severity > findings.Info {
				count, worst.Severity = count+1, max(worst.Severity, f.Severity)
			}
		}
	}
	if count == 0 {
		return nil
	}
	return ui.Line{ui.Text(severityTone(&worst), "("+ui.Grouped(count)+") ")}
}

func queueName(q *backend.Queue) string { return q.Name }
func topicName(t *backend.Topic) string { return t.Name }

// queue is a queue as it was last listed, or an empty one.
func (s *scopeWatch) queue(context, name string) *backend.Queue {
	return rowNamed(s.queues, context, name, queueName)
}

// sourcesOf names the queues that were last listed with this one as their dead-letter queue.
func (s *scopeWatch) sourcesOf(context, deadLetterQueue string) (names []string) {
	for _, q := range snapshotOf(s.queues.Snapshots(), context).Rows {
		if q.DeadLetterQueue != "" && string(q.DeadLetterQueue) == deadLetterQueue {
			names = append(names, q.Name)
		}
	}
	return names
}

// subscribers is a topic's count, also where its listing leaves that out.
func (s *scopeWatch) subscribers(topic *backend.Topic) backend.Count {
	if topic.Subscribers.Known {
		return topic.Subscribers
	}
	return rowNamed(s.topics, topic.Context, topic.Name, topicName).Subscribers
}

// topicNote says why a topic has no count, or how old its count is.
func (s *scopeWatch) topicNote(topic *backend.Topic) (string, themes.Tone) {
	if failure := cmp.Or(topic.Error, rowNamed(s.topics, topic.Context, topic.Name, topicName).Error); failure != "" {
		return string(failure), themes.Bad
	}
	return rowAge(snapshotOf(s.topics.Snapshots(), topic.Context), topic.Name), themes.Muted
}

// holders are the contexts whose last listing had a queue, or a topic, of that name.
func (s *scopeWatch) holders(kind admin.ObjectKind, contexts []string, name string) []string {
	return slices.DeleteFunc(contexts, func(context string) bool {
		if kind == admin.OnTopic {
			return rowNamed(s.topics, context, name, topicName).Name == ""
		}
		return s.queue(context, name).Name == ""
	})
}

// names are those of one context's queues or topics.
func (s *scopeWatch) names(kind admin.ParamType, context string) []string {
	if kind == admin.TopicName {
		return rowNames(s.topics, context, topicName)
	}
	return rowNames(s.queues, context, queueName)
}

func (s *scopeWatch) nodeNames() []string {
	return rowNames(s.nodes, config.Local, func(status *node.Status) string { return status.Name })
}

func rowNames[T any](watch *feed.Watch[T], context string, nameOf func(*T) string) (names []string) {
	rows := snapshotOf(watch.Snapshots(), context).Rows
	for i := range rows {
		names = append(names, nameOf(&rows[i]))
	}
	return names
}

// rowNamed searches rows that are in the order of their names. Failing that, it returns an empty row.
func rowNamed[T any](watch *feed.Watch[T], context, name string, nameOf func(*T) string) *T {
	rows := snapshotOf(watch.Snapshots(), context).Rows
	byName := func(row T, name string) int { return cmp.Compare(nameOf(&row), name) }
	if at, found := slices.BinarySearchFunc(rows, name, byName); found {
		return &rows[at]
	}
	return new(T)
}
