package certified

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"qdesk/backend"
)

// What a listener keeps of plain copies that wait for Next.
const (
	maxCopies     = 65536
	maxCopiesSize = 64 << 20
)

// What a listener keeps of one sender's certified copies. Past that it reads the ledger.
const (
	maxShortcut     = 8 * window
	maxShortcutSize = 8 << 20
)

// shortcut holds certified copies, which save reading the same messages from the ledger.
type shortcut struct {
	messages []backend.LedgerMessage
	size     int
}

// copies gathers what a listener overhears.
type copies struct {
	arrived chan struct{}
	dropped atomic.Int64

	mu        sync.Mutex
	waiting   []backend.LedgerMessage
	size      int
	active    map[string]bool
	shortcuts map[string]shortcut
	// certified gives the revision of a subject's record, while that holds an agreement with this listener.
	certified map[senderSubject]uint64
}

type senderSubject struct{ sender, subject string }

func newCopies() *copies {
	return &copies{
		arrived: make(chan struct{}, 1), active: map[string]bool{},
		shortcuts: map[string]shortcut{}, certified: map[senderSubject]uint64{},
	}
}

func (c *copies) hear(message backend.LedgerMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	label := message.Label
	if label.Sender != "" {
		c.active[label.Sender] = true
	}
	switch revision, known := c.certified[senderSubject{label.Sender, message.Subject}]; {
	case known && revision == label.Revision:
		if kept := c.shortcuts[label.Sender]; len(kept.messages) < maxShortcut && kept.size < maxShortcutSize {
			c.shortcuts[label.Sender] = shortcut{append(kept.messages, message), kept.size + message.Message.Size()}
		}
	case len(c.waiting) >= maxCopies || c.size >= maxCopiesSize:
		c.dropped.Add(1)
	default:
		c.waiting = append(c.waiting, message)
		c.size += message.Message.Size()
	}
	select {
	case c.arrived <- struct{}{}:
	default:
	}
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

func (c *copies) take() []backend.LedgerMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.waiting
	c.waiting, c.size = nil, 0
	return taken
}

func (c *copies) putBack(messages []backend.LedgerMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = slices.Concat(messages, c.waiting)
	for _, message := range messages {
		c.size += message.Message.Size()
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
func (c *copies) following(sender string, position uint64) (run []backend.LedgerMessage, more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.shortcuts[sender]
	for len(kept.messages) > 0 && kept.messages[0].Label.Position <= position {
		kept = shortcut{kept.messages[1:], kept.size - kept.messages[0].Message.Size()}
	}
	if c.shortcuts[sender] = kept; len(kept.messages) == 0 {
		delete(c.shortcuts, sender)
	}
	n := 0
	for n < min(len(kept.messages), window) && kept.messages[n].Label.Position == position+uint64(n)+1 {
		n++
	}
	return kept.messages[:n:n], n < len(kept.messages)
}
