package activity

import (
	"slices"
	"testing"
	"time"

	"qdesk/backend"
)

func step(id, phase, summary, outcome string) backend.Entry {
	entry := backend.Entry{Source: backend.SourceAdmin, Class: backend.ClassInfo, Summary: summary}
	for name, value := range map[string]string{CommandField: id, PhaseField: phase, UserField: "ann", OutcomeField: outcome} {
		entry.Fields.Add(name, backend.Text(value))
	}
	if outcome != "" && outcome != OutcomeDone {
		entry.Class = backend.ClassError
	}
	return entry
}

func TestDigest(t *testing.T) {
	start := func(id, effect string) backend.Entry {
		return step(id, PhaseStart, Started("ann", effect), "")
	}
	result := func(id, summary string) backend.Entry { return step(id, PhaseResult, summary, "") }
	done := func(id string) backend.Entry { return step(id, PhaseEnd, "done in 1ms", OutcomeDone) }
	event := func(summary string, minute int) backend.Entry {
		return backend.Entry{Source: backend.SourceMQ, Name: "QUEUE.FULL", Summary: summary, Time: time.Unix(int64(60*minute), 0)}
	}
	for name, c := range map[string]struct {
		entries []backend.Entry
		want    []string
	}{
		"commands that overlap": {
			[]backend.Entry{start("1", "move"), start("2", "purge"), start("3", "load"), result("1", "5 sent"), done("2"), done("1")},
			[]string{"ann started: load", "ann: purge -> done", "ann: move -> 5 sent"},
		},
		"a failure among repeats": {
			[]backend.Entry{start("1", "put"), done("1"), start("2", "put"), step("2", PhaseEnd, "failed: full", "failed"), start("3", "put"), done("3")},
			[]string{"ann: put -> failed: full", "2x ann: put -> done"},
		},
		"several results": {
			[]backend.Entry{start("1", "review"), result("1", "A"), result("1", "B"), done("1")},
			[]string{"ann: review -> 2 results, the last: B"},
		},
		"a start out of sight": {[]backend.Entry{result("1", "5 sent"), done("1")}, []string{"5 sent", "done in 1ms"}},
		"names that differ in a digit": {
			[]backend.Entry{event("Q1 holds 50", 0), event("Q2 holds 50", 1), event("Q1 holds 1,051", 2)},
			[]string{"Q2 holds 50", "2x Q1 holds 1,051"},
		},
		"after a silence": {[]backend.Entry{event("Q1", 0), event("Q1", 9), event("Q1", 20)}, []string{"2x Q1", "Q1"}},
	} {
		var digest Digest
		var lines []*Line
		for _, entry := range c.entries {
			lines = digest.Fold(append(lines, digest.Add(entry)))
		}
		var got []string
		for _, line := range lines {
			got = append(got, line.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
