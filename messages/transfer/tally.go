package transfer

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"qdesk/backend"
)

// Tally counts what a destination did to the messages that it stored. It is safe
// for concurrent use, and a nil Tally counts nothing.
type Tally struct {
	// OnSent, if set, is told of each message that a queue has accepted, under its id there.
	OnSent func(backend.Queue, backend.Message)

	mu       sync.Mutex
	repeated int64
	losses   map[loss]int64
}

type loss struct {
	parts backend.Parts
	why   string
}

// Add counts one message, on its way to a queue that drops those parts.
func (t *Tally) Add(message backend.Message, drops backend.Drops, repeated bool) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if repeated {
		t.repeated++
	}
	if parts := message.Parts() & drops.Queue; parts != 0 {
		if t.losses == nil {
			t.losses = map[loss]int64{}
		}
		t.losses[loss{parts, drops.Why}]++
	}
}

// Repeated counts the messages that may have been stored twice.
func (t *Tally) Repeated() int64 {
	if t == nil {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.repeated
}

// Losses says, a line for each kind, what the messages lose.
func (t *Tally) Losses() []string {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for _, lost := range slices.SortedFunc(maps.Keys(t.losses), func(a, b loss) int {
		return int(a.parts) - int(b.parts)
	}) {
		lines = append(lines,
			fmt.Sprintf("the %s of %d of the messages cannot go along: %s", lost.parts, t.losses[lost], lost.why))
	}
	return lines
}
