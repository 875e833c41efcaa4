package feed

import (
	"slices"
	"sync"
	"time"

	"qdesk/admin/findings"
	"qdesk/backend"
)

const (
	// historySamples is how many depths are kept of each queue or node.
	historySamples = 120
	// A depth read sooner than historySpacing after the last two replaces the last, so that forced
	// polls do not crowd out the past.
	historySpacing = time.Second
)

// History is the depths that the polls have seen, by listing and name.
type History struct {
	mu      sync.Mutex
	samples map[string]map[string][]findings.Sample
}

// Of returns the latest depths of one row, oldest first.
func (h *History) Of(listing, name string) []findings.Sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.samples[listing][name])
}

// Record adds what is new in a whole listing of n rows, and forgets the names that have gone.
func (h *History) Record(listing string, n int, row func(i int) (name string, depth backend.Count, readAt time.Time)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	kept := make(map[string][]findings.Sample, n)
	for i := range n {
		name, depth, readAt := row(i)
		samples := h.samples[listing][name]
		if depth.Known {
			samples = withSample(samples, findings.Sample{At: readAt, Depth: depth.N})
		}
		kept[name] = samples
	}
	h.samples[listing] = kept
}

func withSample(samples []findings.Sample, sample findings.Sample) []findings.Sample {
	switch n := len(samples); {
	case n > 0 && !sample.At.After(samples[n-1].At):
		return samples
	case n > 1 && sample.At.Sub(samples[n-2].At) < historySpacing:
		samples = samples[:n-1]
	case n == historySamples:
		samples = slices.Delete(samples, 0, 1)
	}
	return append(samples, sample)
}
