package findings

import (
	"cmp"
	"slices"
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

// trendOf looks back over the window, and at least to the sample before the last. The depth must move the same
// way in both halves and in the last quarter, so that neither a burst nor a change that has ended is a trend.
func trendOf(s State, q queue, limits Thresholds) trend {
	samples := q.course.Samples
	if s.History != nil {
		samples = s.History(q.Name)
	}
	if len(samples) < 2 {
		return trend{}
	}
	last := samples[len(samples)-1]
	firstWithin := func(length time.Duration) int {
		return slices.IndexFunc(samples, func(sample Sample) bool { return last.At.Sub(sample.At) <= length })
	}
	from := min(firstWithin(limits.GrowthWindow), len(samples)-2)
	first, middle := samples[from], samples[(from+len(samples))/2]
	lately := samples[max(firstWithin(limits.GrowthWindow/4)-1, from)]
	way := cmp.Compare(last.Depth, first.Depth)
	goesOn := func(a, b Sample) bool { return cmp.Compare(b.Depth, a.Depth) == way }
	steady := goesOn(first, middle) && goesOn(middle, last) && goesOn(lately, last)
	if from == len(samples)-2 { // one step is a trend unless it starts from nothing, or the step before went otherwise
		steady = first.Depth > 0 && (from == 0 || goesOn(samples[from-1], first))
	}
	if !steady {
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
