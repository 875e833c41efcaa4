package watch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

var testPace = backend.Pace{
	Visible: 5 * time.Second, DeadLetter: 15 * time.Second, Hidden: 5 * time.Minute, Names: time.Minute, Workers: 48,
}

func (*manyQueues) Features() backend.Features { return backend.Features{Pace: testPace} }

func (*countingNamer) Features() backend.Features { return backend.Features{Pace: testPace} }

func noDeadLetters([]backend.Queue) map[string][]string { return nil }

// manyQueues has 200 queues, and counts its requests.
type manyQueues struct {
	requests atomic.Int32
	denied   bool
}

func (m *manyQueues) QueueNames(context.Context) (names []string, _ error) {
	m.requests.Add(1)
	for i := range 200 {
		names = append(names, fmt.Sprint("q", i))
	}
	return names, nil
}

func (m *manyQueues) QueueFigures(_ context.Context, name string) (backend.Queue, error) {
	m.requests.Add(1)
	if m.denied {
		return backend.Queue{}, backend.Errorf(backend.Denied, "no permission")
	}
	return backend.Queue{Name: name, Depth: backend.CountOf(0)}, nil
}

func TestPacedQueuesFollowAPermissionCheaply(t *testing.T) {
	var system manyQueues
	paced := pacedQueues{deadLetters: noDeadLetters}
	now := time.Now()
	idle := func(span time.Duration) (unread int, requests int32) {
		var rows []backend.Queue
		system.requests.Store(0)
		for end := now.Add(span); now.Before(end); now = now.Add(listInterval) {
			rows, _ = paced.poll(t.Context(), &system, feed.Poll{}, now)
		}
		return len(slices.DeleteFunc(rows, func(q backend.Queue) bool { return q.Error == "" })), system.requests.Load()
	}
	if unread, requests := idle(time.Hour); unread != 0 || requests > 3000 {
		t.Errorf("an idle hour: %d unread, %d requests", unread, requests)
	} else {
		t.Logf("%d requests in an idle hour", requests)
	}
	system.denied = true
	if unread, _ := idle(testPace.Visible + listInterval); unread != 200 {
		t.Errorf("%d unread once denied", unread)
	}
	if _, requests := idle(time.Hour); requests > 3500 {
		t.Errorf("%d requests in an hour of denial", requests)
	}
	system.denied = false
	if unread, _ := idle(unreadInterval + listInterval); unread != 0 {
		t.Errorf("%d unread once allowed", unread)
	}
}

type countingNamer struct{ names, figures atomic.Int32 }

func (c *countingNamer) QueueNames(context.Context) ([]string, error) {
	c.names.Add(1)
	return []string{"a", "b", "forbidden"}, nil
}

func (c *countingNamer) QueueFigures(_ context.Context, name string) (backend.Queue, error) {
	c.figures.Add(1)
	if name == "forbidden" {
		return backend.Queue{}, backend.Errorf(backend.Denied, "no permission")
	}
	return backend.Queue{Name: name, Depth: backend.CountOf(1)}, nil
}

func TestPacedQueuesArePolledOftenOnlyWhenVisible(t *testing.T) {
	var system countingNamer
	paced := pacedQueues{deadLetters: noDeadLetters}
	start := time.Now()
	var rows []backend.Queue
	for elapsed := time.Duration(0); elapsed < time.Minute; elapsed += time.Second {
		rows, _ = paced.poll(t.Context(), &system, feed.Poll{Visible: []string{"a"}}, start.Add(elapsed))
	}
	if names, figures := system.names.Load(), system.figures.Load(); names != 1 || figures != 12+1+4 { // on screen, off screen, and tried again
		t.Errorf("%d listings and %d inquiries in a minute", names, figures)
	}
	if failed := rows[2]; failed.Depth.Known || failed.Error != "no permission" || rows[1].Depth.N != 1 {
		t.Errorf("rows: %+v", rows)
	}
}

func TestFindingsSayWhatTheyRestOn(t *testing.T) {
	now, full := time.Now(), backend.CountOf(5)
	core := admin.New(admin.Options{Settings: &config.Settings{Paths: config.InHome(t.TempDir())}})
	defer core.Close()
	state := On(core).stateOf("prod", readings{queues: feed.Snapshot[backend.Queue]{
		At: now, Times: map[string]time.Time{"old": now.Add(-170 * time.Second)},
		Rows: []backend.Queue{{Name: "old", Depth: full, MaxDepth: full}, {Name: "lost", Error: "denied"}},
	}})
	found, coverage := new(findings.Tracker).Find(state, findings.Thresholds{}, nil), state.Coverage()
	if len(found) != 2 || !strings.HasSuffix(found[1].Evidence, "; read 3m ago") {
		t.Errorf("found %+v", found)
	}
	if got := coverage.String(); got != "1 object read; the oldest reading is 3m old" || !coverage.Pending {
		t.Errorf("%s; pending %t", got, coverage.Pending)
	}
	if !coverage.Hides("prod/dead-letters/lost") || coverage.Hides("prod/dead-letters/old") {
		t.Error("only the findings of the unread queue may be hidden")
	}
}

// oneQueue holds as many messages as the test says.
type oneQueue struct {
	manyQueues
	depth int
}

func (o *oneQueue) QueueFigures(_ context.Context, name string) (backend.Queue, error) {
	if name != "q0" {
		return backend.Queue{Name: name, Depth: backend.CountOf(0)}, nil
	}
	return backend.Queue{Name: name, Depth: backend.CountOf(o.depth)}, nil
}

func TestAQueueThatRoseIsReadAgainUntilItStops(t *testing.T) {
	var system oneQueue
	paced, start := pacedQueues{deadLetters: noDeadLetters, deep: 100}, time.Now()
	readAt := func(elapsed time.Duration, depth int) bool {
		system.depth = depth
		if _, err := paced.poll(t.Context(), &system, feed.Poll{}, start.Add(elapsed)); err != nil {
			t.Fatal(err)
		}
		return paced.rows[0].triedAt.Equal(start.Add(elapsed))
	}
	hidden, soon := testPace.Hidden, testPace.DeadLetter
	if !readAt(0, 0) || !readAt(hidden, 500) || !readAt(hidden+soon, 600) || !readAt(hidden+2*soon, 600) || readAt(hidden+3*soon, 600) {
		t.Errorf("it was last read after %v", paced.rows[0].triedAt.Sub(start))
	}
}
