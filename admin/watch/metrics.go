package watch

import (
	"context"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/backend"
)

// MetricsSpan is how far back a queue's metrics go.
const MetricsSpan = time.Hour

// WatchMetrics follows what a queue's own system records of it. It has one
// snapshot, which has no rows if the system records nothing.
func (m Monitor) WatchMetrics(ctx context.Context, caller admin.Caller, name, queue string) *feed.Watch[backend.Metric] {
	query := feed.Query[backend.Metric]{Key: "metrics/" + name + "/" + queue, Context: name, Interval: backend.MetricPeriod}
	if !caller.MayUse(name) {
		query.Key = "refused " + caller.User + " " + query.Key
	}
	var last feed.Snapshot[backend.Metric]
	query.Fetch = func(ctx context.Context, poll feed.Poll) ([]backend.Metric, error) {
		// Any change to the context forces a poll, but a request is billed and would tell nothing new.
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
