// Package canary watches the first few messages of a redrive, to learn whether the rest would fail again.
//
// It can see that readers took a message and that it did not come back.
// It cannot see that they did the right thing with it.
package canary

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/messages/content"
)

const (
	// settle is how long after the last canary has gone one may still be on its way back.
	settle = 5 * time.Second
	// usualWatch is for a queue whose settings say nothing of how long a reader may take.
	usualWatch = 30 * time.Second
	lookEvery  = 500 * time.Millisecond
	// clockSlack allows for a server's time that is known only to the second.
	clockSlack = 2 * time.Second
)

// WatchTime is how long a message that fails on a queue can take to come back, and why.
func WatchTime(queue backend.Queue) (time.Duration, string) {
	hold, delay := time.Duration(queue.HoldSeconds.N)*time.Second, time.Duration(queue.DelaySeconds.N)*time.Second
	why, tries := fmt.Sprintf("a reader of %s may hold a message for %s", queue.Name, hold), int64(1)
	if !queue.HoldSeconds.Known {
		return usualWatch, fmt.Sprintf("%s sets no time for its readers", queue.Name)
	}
	if queue.MaxReceives.N > 0 {
		// It moves on at the receive after the last.
		why, tries = why+", "+english.Plural(int(queue.MaxReceives.N), "time", ""), queue.MaxReceives.N+1
	}
	if delay > 0 {
		why += ", after a delay of " + delay.String()
	}
	return max(delay+hold*time.Duration(tries), settle), why
}

// Trial is the canaries of one redrive.
type Trial struct {
	conn backend.Conn
	// from is the dead-letter queue as it was before.
	from   backend.Queue
	reader content.Reader
	began  time.Time

	mu           sync.Mutex
	canaries     []canary
	destinations map[string]*destination
}

// canary is one message, as it was sent.
type canary struct {
	id string
	// bodies are as stored and unwrapped: a reader that gives up may send either back, inside a note of its own.
	bodies [2][]byte
}

// destination is a queue that canaries went to.
type destination struct {
	before backend.Queue
	ids    map[string]bool
	// showed says that its counts have risen, and so are not from before the canaries.
	showed bool
	// emptySince is when it was first seen with no canary, and clearAt the last time that it seemed so.
	emptySince, clearAt time.Time
	now                 backend.Queue
}

// New starts a trial before the first canary is sent.
func New(conn backend.Conn, from backend.Queue, reader content.Reader) *Trial {
	return &Trial{
		conn: conn, from: from, reader: reader, began: backend.NowOn(conn), destinations: map[string]*destination{},
	}
}

// Sent is told of each canary that a queue has accepted. It may be called concurrently.
func (t *Trial) Sent(queue backend.Queue, message backend.Message) {
	unwrapped := content.Reader{}.Read(message).Data
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.destinations[queue.Name] == nil {
		t.destinations[queue.Name] = &destination{before: queue, ids: map[string]bool{}}
	}
	id := mqmsg.MsgID(message.ID)
	t.destinations[queue.Name].ids[id] = true
	t.canaries = append(t.canaries, canary{id, [2][]byte{message.Body, unwrapped}})
}

// WatchTime is the longest of those of the canaries' queues.
func (t *Trial) WatchTime() (longest time.Duration, why string) {
	for _, name := range t.Queues() {
		if needed, reason := WatchTime(t.destinations[name].before); needed > longest {
			longest, why = needed, reason
		}
	}
	return longest, why
}

// Queues are those that the canaries went to.
func (t *Trial) Queues() []string { return slices.Sorted(maps.Keys(t.destinations)) }
