package findings

import (
	"testing"
	"time"

	"qdesk/backend"
)

func TestFindingsForecastOnlyASteadyChange(t *testing.T) {
	for want, depths := range map[string][]int64{
		"; full in about 40s":   {400, 500, 600},
		"; drains in about 10s": {900, 600, 300},
		"":                      {0, 500, 500, 500},
	} {
		var samples []Sample
		for i, depth := range depths {
			samples = append(samples, Sample{time.Unix(int64(10*i), 0), depth})
		}
		q := backend.Queue{Depth: backend.CountOf(depths[len(depths)-1]), MaxDepth: backend.CountOf(1000)}
		state := State{History: func(string) []Sample { return samples }}
		if got := trendOf(state, queue{Queue: q}, Thresholds{}.WithDefaults()).outlook(q); got != want {
			t.Errorf("%v: got %q, want %q", depths, got, want)
		}
	}
}
