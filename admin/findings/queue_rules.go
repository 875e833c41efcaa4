package findings

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"qdesk/backend"
)

// soon is the time to full, or to expiry, that makes a finding critical.
const soon = time.Hour

func queueFull(s State, limits Thresholds) (found []Finding) {
	for _, q := range s.Queues {
		held := q.Depth.N + q.InFlight.N
		if q.MaxDepth.N <= 0 || held*100 < q.MaxDepth.N*int64(limits.NearFullPercent) {
			continue
		}
		f := Finding{
			Severity: Warning, Object: q.Name, Summary: "nearly full", Fix: []string{"queue", "set", q.Name},
			Evidence: humanize.Comma(held) + " of " + messages(q.MaxDepth.N) + trendOf(s, q, limits).outlook(q),
		}
		if held >= q.MaxDepth.N {
			f.Severity, f.Summary = Critical, "full: puts are refused"
		}
		f.Fix = append(f.Fix, "--max-depth", fmt.Sprint(min(2*q.MaxDepth.N, largestMaxDepth)))
		found = append(found, f)
	}
	return found
}

// largestMaxDepth is the most that IBM MQ accepts.
const largestMaxDepth = 999_999_999

func queueGrowing(s State, limits Thresholds) (found []Finding) {
	for _, q := range s.Queues {
		if q.Depth.N < int64(limits.GrowthMessages) {
			continue
		}
		t := trendOf(s, q, limits)
		if t.change < int64(limits.GrowthMessages) {
			continue
		}
		f := Finding{
			Severity: Warning, Object: q.Name, Summary: "depth is growing", Fix: []string{"queue", "inquire", q.Name},
			Evidence: fmt.Sprintf("%s, up %s in %s%s", messages(q.Depth.N), humanize.Comma(t.change), span(t.over), t.outlook(q)),
		}
		if q.MaxDepth.N > 0 && t.timeFor(q.MaxDepth.N-q.Depth.N) < soon {
			f.Severity = Critical
		}
		found = append(found, f)
	}
	return found
}

func noReader(s State, limits Thresholds) (found []Finding) {
	sources := deadLetterSources(s.Queues)
	for _, q := range s.Queues {
		if _, dead := sources[q.Name]; dead || q.System || q.Depth.N == 0 || !q.Readers.Known || q.Readers.N > 0 {
			continue
		}
		found = append(found, Finding{
			Severity: Warning, Object: q.Name, Summary: "messages and no reader", Fix: []string{"queue", "handles", q.Name},
			Evidence: messages(q.Depth.N) + ", and no program has it open for input" + trendOf(s, q, limits).outlook(q),
		})
	}
	return found
}

// deadLetterSources has a key for each dead-letter queue, with the queues that are known to feed it.
func deadLetterSources(queues []backend.Queue) map[string][]backend.Queue {
	sources := map[string][]backend.Queue{}
	for _, q := range queues {
		if target := string(q.DeadLetterQueue); target != "" {
			sources[target] = append(sources[target], q)
		}
		if q.Details.Get(backend.HoldsDeadLettersDetail).Known() && sources[q.Name] == nil {
			sources[q.Name] = nil
		}
	}
	return sources
}

func deadLetters(s State, _ Thresholds) (found []Finding) {
	sources := deadLetterSources(s.Queues)
	for _, q := range s.Queues {
		feeders, dead := sources[q.Name]
		held := q.Depth.N + q.InFlight.N // looking at dead letters hides them for a while
		if !dead || held == 0 {
			continue
		}
		f := Finding{
			Severity: Warning, Object: q.Name, Summary: "dead letters", Fix: []string{"queue", "triage", q.Name},
			Evidence: messages(held) + " from " + sourceNames(feeders),
		}
		if q.RetentionSeconds.Known {
			// Only a receive would tell a message's true age, and a receive counts against it.
			left := seconds(max(q.RetentionSeconds.N-q.OldestSeconds.N, 0))
			f.Evidence += "; the first expires in " + span(left) + " at most (a bound: its age is not read)"
			if left < soon {
				f.Severity = Critical
			}
		}
		found = append(found, f)
	}
	return found
}

func sourceNames(queues []backend.Queue) string {
	if len(queues) == 0 {
		return "the queues that their headers name"
	}
	return someOf(queues, func(q backend.Queue) string { return q.Name })
}

func deadLetterRetention(s State, _ Thresholds) (found []Finding) {
	sources := deadLetterSources(s.Queues)
	for _, q := range s.Queues {
		if len(sources[q.Name]) == 0 || !q.RetentionSeconds.Known {
			continue
		}
		longest := slices.MaxFunc(sources[q.Name], func(a, b backend.Queue) int { return int(a.RetentionSeconds.N - b.RetentionSeconds.N) })
		if kept, needed := seconds(q.RetentionSeconds.N), seconds(longest.RetentionSeconds.N); kept < needed {
			found = append(found, Finding{
				Severity: Warning, Object: q.Name, Summary: "expires sooner than its source",
				Evidence: fmt.Sprintf("keeps messages for %s, and %s for %s; a dead letter can expire as it arrives", span(kept), longest.Name, span(needed)),
				Fix:      []string{"queue", "set", q.Name, "--retention", exactSpan(needed)},
			})
		}
	}
	return found
}
