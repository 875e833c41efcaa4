package findings

import (
	"time"

	"qdesk/backend"
)

// horizon caps a forecast, which would otherwise overflow for a huge, slow queue.
const horizon = 365 * 24 * time.Hour

// trend is a steady change of depth. It is zero where there is none.
type trend struct {
	change int64
	over   time.Duration
}

// trendOf looks back over the window, and at least to the sample before the last.
// Both halves must move the same way, so that one burst is not a trend.
func trendOf(s State, q backend.Queue, limits Thresholds) trend {
	samples := s.History(q.Name)
	if len(samples) < 2 {
		return trend{}
	}
	last := samples[len(samples)-1]
	for len(samples) > 2 && last.At.Sub(samples[0].At) > limits.GrowthWindow {
		samples = samples[1:]
	}
	first, middle := samples[0], samples[len(samples)/2]
	rising := first.Depth < middle.Depth && middle.Depth < last.Depth
	falling := first.Depth > middle.Depth && middle.Depth > last.Depth
	if len(samples) > 2 && !rising && !falling {
		return trend{}
	}
	return trend{last.Depth - first.Depth, last.At.Sub(first.At)}
}

// timeFor is how long the depth takes to change by n, which has the trend's sign.
func (t trend) timeFor(n int64) time.Duration {
	return time.Duration(min(float64(t.over)*float64(n)/float64(t.change), float64(horizon)))
}

// outlook is a clause to end the evidence with, or nothing.
func (t trend) outlook(q backend.Queue) string {
	switch {
	case t.change < 0:
		return "; drains in about " + span(t.timeFor(-q.Depth.N))
	case t.change > 0 && q.MaxDepth.N > q.Depth.N:
		return "; full in about " + span(t.timeFor(q.MaxDepth.N-q.Depth.N))
	}
	return ""
}
