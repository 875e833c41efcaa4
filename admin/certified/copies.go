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

// copies gathers what a listener overhears. A copy that is known to be
// certified only says that its sender's ledger has something new.
type copies struct {
	arrived chan struct{}
	dropped atomic.Int64

	mu      sync.Mutex
	waiting []backend.LedgerMessage
	size    int
	active  map[string]bool
	// certified gives the revision of a subject's record, while that holds an agreement with this listener.
	certified map[senderSubject]uint64
}

type senderSubject struct{ sender, subject string }

func newCopies() *copies {
	return &copies{arrived: make(chan struct{}, 1), active: map[string]bool{}, certified: map[senderSubject]uint64{}}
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
