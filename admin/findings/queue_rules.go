package findings

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"qdesk/nodes/node"
)

const (
	// soon is the time to full, or to expiry, that makes a finding critical.
	soon = time.Hour
	// largestMaxDepth is the most that IBM MQ accepts.
	largestMaxDepth = 999_999_999
)

// eachQueue makes a rule of a test of one queue.
func eachQueue(test func(State, queue, Thresholds) (Finding, bool)) func(State, Thresholds) []Finding {
	return func(s State, limits Thresholds) (found []Finding) {
		for _, q := range s.queues {
			if f, wrong := test(s, q, limits); wrong {
				found = append(found, f)
			}
		}
		return found
	}
}

func queueFull(s State, q queue, limits Thresholds) (Finding, bool) {
	held := q.Held().N
	if !limits.isNear(held, q.MaxDepth.N) || q.Signs.IsCappedLog() {
		return Finding{}, false
	}
	f := q.finding("nearly full with "+messages(held),
		humanize.Comma(held)+" of "+messages(q.MaxDepth.N)+trendOf(s, q, limits).outlook(q.Queue))
	if q.ViewOnly == nil {
		f.Fix = []string{"queue", "set", q.Name, "--max-depth", fmt.Sprint(min(2*q.MaxDepth.N, largestMaxDepth))}
	}
	if held < q.MaxDepth.N {
		return f, true
	}
	f.Severity, f.Summary = Critical, "full at "+humanize.Comma(held)+": puts are refused"
	if q.Signs.DropsOldest {
		f.Summary = "full at " + humanize.Comma(held) + ": each put drops an unread message"
	}
	for _, n := range s.Nodes {
		if to := s.NodeSettings[n.Name].To; n.State == node.Running && n.Error != "" && to != nil &&
			s.isHere(to.Context) && to.Queue == q.Name {
			f.explains = append(append(f.explains, troubleOf(n.Name)), s.behind(n)...)
		}
	}
	return f, true
}

func queueGrowing(s State, q queue, limits Thresholds) (Finding, bool) {
	held := q.Held().N
	if q.Signs.Log && (q.MaxDepth.N <= 0 || q.Signs.DropsOldest) || held < int64(limits.GrowthMessages) {
		return Finding{}, false
	}
	t := trendOf(s, q, limits)
	fillsSoon := t.change > 0 && q.MaxDepth.N > 0 && t.timeFor(q.MaxDepth.N-held) < soon
	if t.change < int64(limits.GrowthMessages) || (q.Signs.Log && !fillsSoon) {
		return Finding{}, false
	}
	f := q.finding(messages(held)+" and growing",
		fmt.Sprintf("up %s in %s%s", humanize.Comma(t.change), span(t.over), t.outlook(q.Queue)))
	if fillsSoon {
		f.Severity = Critical
	}
	return f, true
}

func queueDeep(s State, q queue, limits Thresholds) (Finding, bool) {
	if q.rule.MaxDepth == nil || q.Depth.N <= int64(*q.rule.MaxDepth) {
		return Finding{}, false
	}
	evidence := "max_depth is " + humanize.Comma(int64(*q.rule.MaxDepth)) + "; " + q.ageClause() +
		trendOf(s, q, limits).outlook(q.Queue)
	return q.finding(messages(q.Depth.N)+" waiting", evidence), true
}

func oldMessages(s State, q queue, limits Thresholds) (Finding, bool) {
	limit := cmp.Or(q.rule.MaxAge, limits.MaxAge)
	if !q.isBacklog() || q.age() <= limit {
		return Finding{}, false
	}
	f := q.finding(messages(q.Held().N)+", some older than "+span(limit),
		q.ageClause()+trendOf(s, q, limits).outlook(q.Queue))
	f.Since = q.readAt.Add(limit - q.age())
	return f, true
}

func queueExpiring(_ State, q queue, limits Thresholds) (Finding, bool) {
	kept := seconds(q.RetentionSeconds.N)
	if !q.isBacklog() || !limits.isNear(int64(q.age()), int64(kept)) {
		return Finding{}, false
	}
	f := q.finding(messages(q.Held().N)+", the oldest about to expire", q.ageClause()+"; "+q.expiryClause(false))
	f.Since = q.readAt.Add(kept/100*time.Duration(limits.NearFullPercent) - q.age())
	if kept-q.age() < soon {
		f.Severity = Critical
	}
	return f, true
}

// expiryClause gives a time left only where an age was read, and says so where that is a bound.
func (q queue) expiryClause(agedElsewhere bool) string {
	kept := seconds(q.RetentionSeconds.N)
	switch left := span(max(kept-q.age(), 0)); {
	case !q.OldestSeconds.Known:
		return "the time left is unknown, of a retention of " + span(kept)
	case agedElsewhere:
		return "it expires in less than " + left + ", since its time in the source counts too"
	default:
		return "it expires in about " + left
	}
}

// noReader does not wait where nothing speaks for patience: a young message, a trigger or a rule.
func noReader(s State, q queue, limits Thresholds) (Finding, bool) {
	if !q.isBacklog() || !q.Readers.Known || q.Readers.N > 0 || q.Signs.Transmits && s.isServed(q) {
		return Finding{}, false
	}
	still, _ := q.still()
	if (q.OldestSeconds.Known || q.Signs.Triggered || q.rule.MaxAge > 0) &&
		still < cmp.Or(q.rule.MaxAge, limits.StallAfter) {
		return Finding{}, false
	}
	f := q.finding(messages(q.Depth.N)+" and no reader",
		"no program has it open for input; "+q.ageClause()+trendOf(s, q, limits).outlook(q.Queue))
	f.Fix, f.Since = []string{"queue", "handles", q.Name}, q.readAt.Add(-still)
	return f, true
}

func queueStalled(_ State, q queue, limits Thresholds) (Finding, bool) {
	if !q.isBacklog() || q.viewed || q.isHeldUp() {
		return Finding{}, false
	}
	still, guess := q.still()
	if still < max(limits.StallAfter, q.rule.MaxAge) {
		return Finding{}, false
	}
	f := q.finding(messages(q.Held().N)+" that nobody takes",
		"none was seen to go in "+spanAtLeast(still)+"; "+q.ageClause())
	return q.standing(f, still, guess), true
}

// standing dates a finding about messages that do not move. It is mere information where it rests on
// small counts alone, which a steady reader can leave the same for a few readings.
func (q queue) standing(f Finding, still time.Duration, guess bool) Finding {
	const few = 10
	f.Since = q.readAt.Add(-still)
	if guess && (q.Depth.N == 0 || q.Depth.N < few && q.course.StillReadings < few) {
		f.Severity, f.Summary = Info, messages(q.Held().N)+" at every reading"
		f.Evidence += ", and a steady reader would look the same"
	}
	return f
}

// isHeldUp tells a reader that takes messages from a look at a queue that has none.
func (q queue) isHeldUp() bool {
	return q.InFlight.N > 0 && (!q.course.isUntaken(q.readAt) || q.Signs.Progress != "")
}

func stuckInFlight(_ State, q queue, limits Thresholds) (Finding, bool) {
	if !q.isBacklog() || !q.isHeldUp() {
		return Finding{}, false
	}
	still, guess := q.still()
	if still < max(cmp.Or(limits.InFlightFor, max(limits.StallAfter, seconds(q.HoldSeconds.N))), q.rule.MaxAge) {
		return Finding{}, false
	}
	f := q.finding(messages(q.InFlight.N)+" stuck in flight",
		fmt.Sprintf("none was seen to finish in %s; %s more waiting; %s", spanAtLeast(still),
			humanize.Comma(q.Depth.N), q.ageClause()))
	return q.standing(f, still, guess), true
}

func outOfDeliveries(_ State, q queue, _ Thresholds) (Finding, bool) {
	if q.Signs.Exhausted == 0 {
		return Finding{}, false
	}
	f := q.finding(messages(q.Signs.Exhausted)+" out of deliveries",
		fmt.Sprintf("at least that many reached max_deliver of %d; they stay in %s, and are offered no more",
			q.MaxReceives.N, q.Signs.Stream))
	f.symptom, f.explains = symptom{}, []symptom{backlogOf(q.Signs.Stream)}
	return f, true
}
