package certified

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"qdesk/backend"
	"qdesk/backend/store"
)

// What a listener keeps of plain copies that wait for Next, and again of those that wait for Overflow.
const (
	maxCopies     = 65536
	maxCopiesSize = 64 << 20
)

// What a listener keeps of one sender's certified copies. Past that it reads the ledger.
const (
	maxShortcut     = 8 * window
	maxShortcutSize = 8 << 20
)

// pile is copies in the order heard, with their size.
type pile struct {
	messages []store.LedgerMessage
	size     int
}

func (h pile) with(message store.LedgerMessage) pile {
	return pile{append(h.messages, message), h.size + message.Message.Size()}
}

func (h pile) below(messages, size int) bool { return len(h.messages) < messages && h.size < size }

// copies gathers what a listener overhears.
type copies struct {
	arrived, overflowed chan struct{}
	dropped             atomic.Int64

	mu              sync.Mutex
	waiting, excess pile
	active          map[string]bool
	// shortcuts hold each sender's certified copies, which save reading the same messages from the ledger.
	shortcuts map[string]pile
	// certified gives the revision of a subject's record, while that holds an agreement with this listener.
	certified map[senderSubject]uint64
}

type senderSubject struct{ sender, subject string }

func newCopies() *copies {
	return &copies{
		arrived: make(chan struct{}, 1), overflowed: make(chan struct{}, 1), active: map[string]bool{},
		shortcuts: map[string]pile{}, certified: map[senderSubject]uint64{},
	}
}

func (c *copies) hear(message store.LedgerMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	label := message.Label
	if label.Sender != "" {
		c.active[label.Sender] = true
	}
	switch revision, known := c.certified[senderSubject{label.Sender, message.Subject}]; {
	case known && revision == label.Revision:
		if kept := c.shortcuts[label.Sender]; kept.below(maxShortcut, maxShortcutSize) {
			c.shortcuts[label.Sender] = kept.with(message)
		}
	case c.waiting.below(maxCopies, maxCopiesSize):
		c.waiting = c.waiting.with(message)
	case c.excess.below(maxCopies, maxCopiesSize):
		c.excess = c.excess.with(message)
		backend.Wake(c.overflowed)
	default:
		c.dropped.Add(1)
	}
	backend.Wake(c.arrived)
}

// setCertified notes the revision of a record that holds an agreement, or with 0 that there is none.
func (c *copies) setCertified(sender, subject string, revision uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if revision == 0 {
		delete(c.certified, senderSubject{sender, subject})
		return
	}
	c.certified[senderSubject{sender, subject}] = revision
}

func (c *copies) take() []store.LedgerMessage       { return c.empty(&c.waiting) }
func (c *copies) takeExcess() []store.LedgerMessage { return c.empty(&c.excess) }

func (c *copies) empty(h *pile) []store.LedgerMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := h.messages
	*h = pile{}
	return taken
}

func (c *copies) putBack(messages []store.LedgerMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting.messages = slices.Concat(messages, c.waiting.messages)
	for _, message := range messages {
		c.waiting.size += message.Message.Size()
	}
}

// takeActive returns the senders heard since it was last called.
func (c *copies) takeActive() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	senders := slices.Collect(maps.Keys(c.active))
	clear(c.active)
	return senders
}

// following forgets a sender's certified copies up to a position. It returns
// those that come next with no position missing, and whether there are others.
func (c *copies) following(sender string, position uint64) (run []store.LedgerMessage, more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.shortcuts[sender]
	for len(kept.messages) > 0 && kept.messages[0].Label.Position <= position {
		kept = pile{kept.messages[1:], kept.size - kept.messages[0].Message.Size()}
	}
	c.shortcuts[sender] = kept
	if len(kept.messages) == 0 {
		delete(c.shortcuts, sender)
	}
	n := 0
	for n < min(len(kept.messages), window) && kept.messages[n].Label.Position == position+uint64(n)+1 {
		n++
	}
	return kept.messages[:n:n], n < len(kept.messages)
}
