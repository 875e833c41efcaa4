package admin

import (
	"slices"
	"sync"
	"time"

	"qdesk/admin/findings"
	"qdesk/backend"
)

const (
	// historySamples is how many depths are kept of each queue.
	historySamples = 120
	// A depth read sooner than historySpacing after the last two replaces the last, so that forced polls do not crowd out the past.
	historySpacing = time.Second
)

// queueHistory is the depths that the polls have seen, by context and queue.
type queueHistory struct {
	mu      sync.Mutex
	samples map[string]map[string][]findings.Sample
}

// QueueHistory returns the latest depths of a queue, oldest first. It does no I/O and checks no caller.
func (c *Core) QueueHistory(context, name string) []findings.Sample {
	c.history.mu.Lock()
	defer c.history.mu.Unlock()
	return slices.Clone(c.history.samples[context][name])
}

// record adds what is new in a whole listing, and forgets the queues that have gone.
func (h *queueHistory) record(context string, queues []backend.Queue, readAt func(row int) time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	kept := make(map[string][]findings.Sample, len(queues))
	for i, queue := range queues {
		samples := h.samples[context][queue.Name]
		if queue.Depth.Known {
			samples = withSample(samples, findings.Sample{At: readAt(i), Depth: queue.Depth.N})
		}
		kept[queue.Name] = samples
	}
	if h.samples == nil {
		h.samples = map[string]map[string][]findings.Sample{}
	}
	h.samples[context] = kept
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
