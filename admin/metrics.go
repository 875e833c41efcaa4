package admin

import (
	"context"
	"time"

	"qdesk/backend"
)

// MetricsSpan is how far back a queue's metrics go.
const MetricsSpan = time.Hour

// WatchMetrics follows what a queue's own system records of it. It has one
// snapshot, which has no rows if the system records nothing.
func (c *Core) WatchMetrics(ctx context.Context, caller Caller, name, queue string) *Watch[backend.Metric] {
	source := Source[backend.Metric]{Key: "metrics/" + name + "/" + queue, Context: name, Interval: backend.MetricPeriod}
	if !caller.MayUse(name) {
		source.Key = "refused " + caller.User + " " + source.Key
	}
	var last Snapshot[backend.Metric]
	source.Fetch = func(ctx context.Context, poll Poll) ([]backend.Metric, error) {
		// Any change to the context forces a poll, but a request is billed and would tell nothing new.
		if poll.Forced && time.Since(last.At) < backend.MetricPeriod {
			return last.Rows, last.Err
		}
		conn, err := c.Conn(ctx, caller, name)
		reader, keepsMetrics := conn.(backend.MetricReader)
		if !keepsMetrics {
			return nil, err
		}
		last.At = time.Now()
		last.Rows, last.Err = reader.QueueMetrics(ctx, queue, last.At.Add(-MetricsSpan), last.At)
		return last.Rows, last.Err
	}
	return WatchSources(ctx, c, source)
}
