package watch

import (
	"errors"
	"testing"
	"time"

	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

func TestWhatCouldNotBeSeenHasNotEnded(t *testing.T) {
	now, failure, limits := time.Now(), errors.New("no"), findings.Thresholds{}.WithDefaults()
	partial := findings.State{
		Queues: []backend.Queue{{Name: "listed"}}, Readings: []findings.Reading{{Of: findings.Queues, At: now, Err: backend.Errorf(backend.Partial, "cut")}},
	}
	noNodes := findings.State{Readings: []findings.Reading{{Of: findings.Nodes, Err: failure}}}
	for i, each := range []struct {
		state     findings.State
		id        string
		concealed bool
	}{
		{findings.State{}, "p/dead-letters/q", false},
		{findings.State{Err: failure}, "p/dead-letters/q", true},
		{findings.State{Queues: []backend.Queue{{Name: "q", Error: "no"}}}, "p/dead-letters/q", true},
		{findings.State{Topics: []backend.Topic{{Name: "t", Error: "no"}}}, "p/no-subscriber/t", true},
		{findings.State{Readings: []findings.Reading{{Of: findings.Channels}}}, "p/channel-retrying/c", true},
		{noNodes, "p/node-failed/n", true},
		{noNodes, "p/dead-letters/q", false},
		{noNodes, "p/unreachable/p", false},
		{partial, "p/dead-letters/listed", false},
		{partial, "p/dead-letters/unlisted", true},
	} {
		each.state.Context = "p"
		snapshot := feed.Snapshot[findings.Finding]{Coverage: each.state.Coverage(), Err: each.state.Err}
		if got := new(watching).concealedIn(snapshot, limits, now)(each.id); got != each.concealed {
			t.Errorf("case %d: %s is concealed: %t", i, each.id, got)
		}
	}
}

func TestGrowthDoesNotEndBeforeItCouldBeSeenAgain(t *testing.T) {
	const id = "p/queue-growing/q"
	now, limits := time.Now(), findings.Thresholds{}.WithDefaults()
	var none feed.Snapshot[findings.Finding]
	w := &watching{slowest: 5 * time.Minute}
	if !w.concealedIn(none, limits, now)(id) || !w.concealedIn(none, limits, now.Add(6*time.Minute))(id) {
		t.Error("it ended before two readings could be compared")
	}
	if w.concealedIn(none, limits, now.Add(7*time.Minute))(id) {
		t.Error("it never ends")
	}
	w = new(watching)
	w.concealedIn(feed.Snapshot[findings.Finding]{Rows: []findings.Finding{{ID: id}}}, limits, now)
	if w.concealedIn(none, limits, now)(id) {
		t.Error("one that was seen to come and go has not ended")
	}
}

func TestAFindingThatIsFoldedIntoAnotherHasNotEnded(t *testing.T) {
	now := time.Now()
	full := backend.Queue{Name: "q", Depth: backend.CountOf(9), MaxDepth: backend.CountOf(9), Readers: backend.CountOf(0)}
	state := findings.State{Context: "p", Now: now, Queues: []backend.Queue{full}, QueueReadAt: func(string) time.Time { return now }}
	found := new(findings.Tracker).Find(state, findings.Thresholds{}, nil)
	concealed := new(watching).concealedIn(feed.Snapshot[findings.Finding]{Rows: found}, findings.Thresholds{}, now)
	if len(found) != 1 || !concealed("p/no-reader/q") || concealed("p/no-reader/other") {
		t.Errorf("found %+v", found)
	}
}
