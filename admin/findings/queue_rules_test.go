package findings

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/codec/pattern"
)

var firstReading = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

// counted is a queue of a system that tells counts alone, and managed one of a system that counts readers.
func counted(depth, inFlight int) backend.Queue {
	return backend.Queue{Name: "q", Depth: backend.CountOf(depth), InFlight: backend.CountOf(inFlight)}
}

func managed(depth, readers int) backend.Queue {
	return backend.Queue{Name: "q", Depth: backend.CountOf(depth), Readers: backend.CountOf(readers)}
}

func aged(q backend.Queue, age time.Duration) backend.Queue {
	q.OldestSeconds = backend.CountOf(age / time.Second)
	return q
}

func stateAt(at time.Time, queues ...backend.Queue) State {
	return State{Context: "prod", Now: at, Queues: queues, QueueReadAt: func(string) time.Time { return at }}
}

func rulesOf(found []Finding) string {
	var names []string
	for _, f := range found {
		names = append(names, f.Severity.String()+" "+f.Rule)
	}
	return strings.Join(names, ", ")
}

func TestWhatChecksFiveMinutesApartFindByDefault(t *testing.T) {
	type readings = []backend.Queue
	for name, c := range map[string]struct {
		readings readings
		// last is what the last reading gives. The others must give nothing, or the same.
		last string
	}{
		"empty with no reader":       {readings{managed(0, 0), managed(0, 0)}, ""},
		"busy":                       {readings{counted(5, 3), counted(7, 3), counted(9, 3), counted(12, 3), counted(15, 3)}, ""},
		"busy with a counted reader": {readings{managed(1, 1), managed(1, 1), managed(2, 1), managed(2, 1), managed(3, 1)}, ""},
		"briefly deep":               {readings{counted(0, 0), counted(9000, 10), counted(0, 0)}, ""},
		"a burst on a steady depth":  {readings{counted(20, 5), counted(10, 5), counted(900, 5), counted(30, 5)}, ""},
		"taken in batches":           {readings{counted(40, 0), counted(50, 0), counted(30, 0), counted(45, 0), counted(60, 0)}, ""},
		"always young":               {readings{aged(counted(1, 0), 1), aged(counted(1, 0), 1), aged(counted(1, 0), 1), aged(counted(1, 0), 1)}, ""},
		"old and being drained":      {readings{aged(counted(900, 9), 20*time.Minute), aged(counted(500, 0), 20*time.Minute)}, ""},
		"young with no reader yet":   {readings{aged(managed(3, 0), time.Second)}, ""},
		"one steady worker":          {readings{counted(0, 1), counted(0, 1), counted(0, 1), counted(0, 1)}, "info stuck-in-flight"},
		"standing":                   {readings{counted(4, 0), counted(4, 0), counted(6, 0), counted(6, 0)}, "warning queue-stalled"},
		"a reader that hangs":        {readings{counted(50, 2), counted(50, 2), counted(50, 2), counted(50, 2)}, "warning stuck-in-flight"},
		"growing":                    {readings{counted(0, 0), counted(200, 5), counted(400, 5)}, "warning queue-growing"},
		"one reading, untaken":       {readings{aged(counted(4, 0), 20*time.Minute)}, "warning queue-stalled"},
		"one reading, far behind":    {readings{aged(counted(4, 2), 2*time.Hour)}, "warning old-messages"},
		"one reading, no reader":     {readings{managed(3, 0)}, "warning no-reader"},
	} {
		var tracker Tracker
		for i, q := range c.readings {
			got := rulesOf(tracker.Find(stateAt(firstReading.Add(time.Duration(i)*5*time.Minute), q), Thresholds{}, nil))
			if got != c.last && (got != "" || i == len(c.readings)-1) {
				t.Errorf("%s: reading %d gives %q, want %q", name, i, got, c.last)
			}
		}
	}
}

func TestALookDoesNotEndAStandingBacklog(t *testing.T) {
	var tracker Tracker
	tracker.Find(stateAt(firstReading, counted(400, 0)), Thresholds{}, nil)
	for i, q := range []backend.Queue{counted(400, 0), counted(0, 400), counted(200, 200), counted(400, 0)} {
		found := tracker.Find(stateAt(firstReading.Add(20*time.Minute+time.Duration(i)*10*time.Second), q), Thresholds{}, nil)
		if rulesOf(found) != "warning queue-stalled" || !found[0].Since.Equal(firstReading) || strings.Contains(found[0].Evidence, "growing") {
			t.Errorf("reading %d gives %+v", i, found)
		}
	}
}

func TestGrowthEndsSoonAfterTheLastSend(t *testing.T) {
	var samples []Sample
	for second := 0; second <= 160; second += 2 {
		depth := 10 * min(second, 120)
		samples = append(samples, Sample{firstReading.Add(time.Duration(second) * time.Second), int64(depth)})
		state := stateAt(samples[len(samples)-1].At, counted(depth, 0))
		state.History = func(string) []Sample { return samples }
		growing := rulesOf(new(Tracker).Find(state, Thresholds{}, nil)) == "warning queue-growing"
		if growing != (second >= 10 && second < 152) {
			t.Errorf("after %ds, growing is %t", second, growing)
		}
	}
}

func TestATimeLeftIsNeverABoundShownAsAFact(t *testing.T) {
	dead := counted(3, 0)
	dead.Name, dead.RetentionSeconds = "orders-dlq", backend.CountOf(4*24*3600)
	moved := aged(dead, 24*time.Hour)
	moved.Signs.KeepsAge = true
	for want, q := range map[string]backend.Queue{
		"the age of the oldest is unknown; the time left is unknown": dead,
		"it expires in about 3d":                                     aged(dead, 24*time.Hour),
		"it expires in less than 3d":                                 moved,
	} {
		found := new(Tracker).Find(stateAt(firstReading, q), Thresholds{}, nil)
		began := firstReading.Add(-seconds(q.OldestSeconds.N))
		if len(found) != 1 || found[0].Summary != "3 dead letters" || !strings.Contains(found[0].Evidence, want) ||
			found[0].Fix[1] != "triage" || !found[0].Since.Equal(began) {
			t.Errorf("found %+v, want %q", found, want)
		}
	}
}

func TestDeadLetterRetentionMattersWhereTheAgeIsKept(t *testing.T) {
	for _, c := range []struct {
		source, target int
		keepsAge       bool
		want           string
	}{{4, 1, true, "warning dead-letter-retention"}, {4, 4, true, "info dead-letter-retention"}, {4, 5, true, ""}, {14, 14, true, ""}, {4, 1, false, ""}} {
		source, target := counted(0, 0), counted(0, 0)
		source.DeadLetterQueue, source.Signs.KeepsAge, target.Name = "dead", c.keepsAge, "dead"
		source.RetentionSeconds, target.RetentionSeconds = backend.CountOf(c.source*86400), backend.CountOf(c.target*86400)
		if got := rulesOf(new(Tracker).Find(stateAt(firstReading, source, target), Thresholds{}, nil)); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestDeadLetterNamesAreWholeWords(t *testing.T) {
	for names, want := range map[string]bool{
		"dlq orders-dlq.fifo APP.DEAD.LETTER.QUEUE dead_letters OrdersDLQ1A2B DLQOrders myDeadLetterQueue APP.BACKOUT": true,
		"handlq dlqs deadline-letters undead-letter dead letter poisonous orders":                                      false,
	} {
		for name := range strings.FieldsSeq(names) {
			if isDeadLetterName(name) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestTheClosestRuleSetsEachKey(t *testing.T) {
	named := func(patterns ...pattern.Pattern) []pattern.Pattern { return patterns }
	limits := Thresholds{Rules: []QueueRule{
		{Queues: named("*"), MaxDepth: new(uint32(0))},
		{Queues: named("prod/pay-*"), MaxDepth: new(uint32(5))},
		{Queues: named("test/*", "tmp-*"), Ignore: new(true)},
		{Queues: named("tmp-kept"), Ignore: new(false)},
		{Queues: named("pay-dlq"), DeadLetters: new(false)},
	}}
	const deep = "warning queue-deep"
	for name, want := range map[string]string{"other": deep, "pay-in": "", "pay-dlq": "", "tmp-dlq": "", "tmp-kept": deep} {
		q := counted(5, 0)
		q.Name = name
		if got := rulesOf(new(Tracker).Find(stateAt(firstReading, q), limits, nil)); got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func TestAMuteHoldsForItsCauseButHidesNothingGraver(t *testing.T) {
	for _, c := range []struct {
		depth       int
		muted, want string
	}{{4, "", "no-reader false"}, {4, "queue-full", "queue-full true"}, {4, "no-reader", "no-reader true"}, {5, "no-reader", "queue-full false"}} {
		q := managed(c.depth, 0)
		q.MaxDepth = backend.CountOf(5)
		found := new(Tracker).Find(stateAt(firstReading, q), Thresholds{}, Mutes{"prod/" + c.muted + "/q": firstReading.Add(time.Hour)})
		if len(found) != 1 || fmt.Sprint(found[0].Rule, " ", found[0].Muted()) != c.want {
			t.Errorf("%+v gives %+v", c, found)
		}
	}
}
