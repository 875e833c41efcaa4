package watch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

// listInterval is how often a listing that costs one request is polled.
const listInterval = 2 * time.Second

// ListQueues returns every queue of one context with its figures, by name. A
// queue that could not be read has its Error set.
func (m Monitor) ListQueues(ctx context.Context, caller admin.Caller, name string) ([]backend.Queue, error) {
	return fetchOnce(ctx, m, caller, m.queueQuery(name))
}

// WatchQueues follows the queues of every context that the caller may use.
func (m Monitor) WatchQueues(ctx context.Context, caller admin.Caller) *feed.Watch[backend.Queue] {
	return watchContexts(ctx, m, caller, m.queueQuery)
}

// QueueHistory returns the latest counts of the messages that a queue holds, oldest first. Those in flight count,
// so that a look which receives is not taken for traffic. It does no I/O and checks no caller.
func (m Monitor) QueueHistory(context, name string) []findings.Sample {
	return m.core.Feeds().History.Of("queues/"+context, name)
}

// DeadLetterQueues has a key for each of a context's queues that takes dead letters. It does no I/O and checks
// no caller, and knows of subscriptions while findings are watched.
func (m Monitor) DeadLetterQueues(name string, queues []backend.Queue) map[string][]string {
	state := m.configuredState(name, queues, feed.Latest[findings.Survey](m.core.Feeds(), surveyKey(name)))
	return state.DeadLetterQueues(m.core.Settings().Findings)
}

// OldestAges has, by queue, the ages that a context's listing lacks. It does no I/O and checks no caller, and
// knows them while findings are watched.
func (m Monitor) OldestAges(name string) map[string]time.Duration {
	return only(feed.Latest[findings.Survey](m.core.Feeds(), surveyKey(name))).Ages
}

func (m Monitor) queueQuery(name string) feed.Query[backend.Queue] {
	paced := pacedQueues{
		deadLetters: func(queues []backend.Queue) map[string][]string { return m.DeadLetterQueues(name, queues) },
	}
	fetch := func(ctx context.Context, poll feed.Poll) ([]backend.Queue, error) {
		conn, err := m.core.Connect(ctx, name)
		if err != nil {
			return nil, err
		}
		var queues []backend.Queue
		now := time.Now()
		readAt := func(int) time.Time { return now }
		switch system := conn.(type) {
		case backend.QueueLister:
			queues, err = system.ListQueues(ctx)
		case backend.QueueNamer:
			paced.deep = int64(m.core.Settings().Findings.WithDefaults().GrowthMessages)
			queues, err = paced.poll(ctx, system, poll, now)
			readAt = func(row int) time.Time { return paced.rows[row].triedAt }
		}
		if feed.WholeFailure(err) == nil {
			m.core.Feeds().History.Record("queues/"+name, len(queues), func(i int) (string, backend.Count, time.Time) {
				return queues[i].Name, queues[i].Held(), readAt(i)
			})
		}
		for i := range queues {
			queues[i].Context = name
		}
		slices.SortFunc(queues, func(a, b backend.Queue) int { return cmp.Compare(a.Name, b.Name) })
		return queues, err
	}
	date := func(snapshot *feed.Snapshot[backend.Queue]) {
		if !paced.answeredAt.IsZero() {
			snapshot.At, snapshot.Times = paced.answeredAt, paced.times()
		}
	}
	return feed.Query[backend.Queue]{
		Key: "queues/" + name, Context: name, Interval: listInterval, Fetch: fetch, Date: date,
	}
}

// MetricsSpan is how far back a queue's metrics go.
const MetricsSpan = time.Hour

// WatchMetrics follows what a queue's own system records of it. It has one
// snapshot, which has no rows if the system records nothing.
func (m Monitor) WatchMetrics(
	ctx context.Context, caller admin.Caller, name, queue string,
) *feed.Watch[backend.Metric] {
	query := feed.Query[backend.Metric]{
		Key: "metrics/" + name + "/" + queue, Context: name, Interval: backend.MetricPeriod,
	}
	if !caller.MayUse(name) {
		query.Key = "refused " + caller.User + " " + query.Key
	}
	var last feed.Snapshot[backend.Metric]
	query.Fetch = func(ctx context.Context, poll feed.Poll) ([]backend.Metric, error) {
		// Any change to the context forces a poll, but a request has a cost and would tell nothing new.
		if poll.Forced && time.Since(last.At) < backend.MetricPeriod {
			return last.Rows, last.Err
		}
		conn, err := m.core.Conn(ctx, caller, name)
		reader, keepsMetrics := conn.(backend.MetricReader)
		if !keepsMetrics {
			return nil, err
		}
		last.At = time.Now()
		last.Rows, last.Err = reader.QueueMetrics(ctx, queue, last.At.Add(-MetricsSpan), last.At)
		return last.Rows, last.Err
	}
	return feed.Follow(ctx, m.core.Feeds(), query)
}
