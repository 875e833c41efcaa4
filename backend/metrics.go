package backend

import (
	"context"
	"time"
)

// Measure is a figure that a system records about a queue.
type Measure string

// The measures.
const (
	OldestAge  Measure = "oldest_seconds"
	SendRate   Measure = "sent_per_second"
	DeleteRate Measure = "deleted_per_second"
)

// MetricPeriod is the time that one Point covers.
const MetricPeriod = time.Minute

// Point is a measure's value in the period that starts at At.
type Point struct {
	At    time.Time
	Value float64
}

// Metric is the record of one measure, oldest first. A period that nothing is known of has no point.
type Metric struct {
	Measure Measure
	Points  []Point
}

// MetricReader is a system that keeps a history of its queues. Each call may be billed.
type MetricReader interface {
	QueueMetrics(ctx context.Context, queue string, from, to time.Time) ([]Metric, error)
}
