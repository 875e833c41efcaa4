package node

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
)

// LimitPolicy says which messages go when an event queue is full.
type LimitPolicy string

// The limit policies.
const (
	DiscardNone LimitPolicy = "discard_none"
	// DiscardNew drops the message that arrives.
	DiscardNew LimitPolicy = "discard_new"
	// DiscardFirst drops the oldest that wait.
	DiscardFirst LimitPolicy = "discard_first"
	// DiscardLast drops the youngest that wait.
	DiscardLast LimitPolicy = "discard_last"
)

// limitPolicies are in the order of Rendezvous's numbers for them.
var limitPolicies = []LimitPolicy{DiscardNone, DiscardNew, DiscardFirst, DiscardLast}

// maxEvents is the highest limit that a policy may have.
const maxEvents = 65536

// Past these an event queue takes no more, whatever its policy, and what arrives goes to the trash.
const (
	roomEvents = 81920
	roomBytes  = 96 << 20
)

// QueueLimit bounds the messages that an input node has heard and not yet begun to deliver.
type QueueLimit struct {
	// Policy says which messages go when the queue is full: discard_none, discard_new, discard_first or discard_last.
	// Default: `discard_none`
	Policy LimitPolicy `yaml:"limit_policy"`
	// MaxEvents is how many messages may wait, up to 65,536. A policy that discards needs it.
	MaxEvents int `yaml:"max_events"`
	// DiscardAmount is how many waiting messages go at once.
	// Default: `1`
	DiscardAmount int `yaml:"discard_amount"`
}

// Validate requires a policy and a limit together.
func (l QueueLimit) Validate() error {
	switch err := oneOf("limit_policy", l.Policy, limitPolicies...); {
	case err != nil:
		return err
	case l.policy() == DiscardNone && (l.MaxEvents != 0 || l.DiscardAmount != 0):
		return invalid("max_events and discard_amount need a limit_policy: %s", joined(limitPolicies[1:], ", "))
	case l.policy() != DiscardNone && (l.MaxEvents < 1 || l.MaxEvents > maxEvents):
		return invalid("limit_policy %s needs max_events from 1 to %d", l.Policy, maxEvents)
	case l.DiscardAmount < 0 || l.DiscardAmount > l.MaxEvents:
		return invalid("discard_amount must be from 1 to max_events, not %d", l.DiscardAmount)
	case l.Policy == DiscardNew && l.DiscardAmount > 1:
		return invalid("%s drops only the message that arrives, so discard_amount is 1", l.Policy)
	}
	return nil
}

func (l QueueLimit) policy() LimitPolicy { return cmp.Or(l.Policy, DiscardNone) }

// eventQueue stands between an input node's transport and its delivery.
type eventQueue struct {
	node  *Node
	limit QueueLimit
	// behind counts the messages of the batch in hand that have not had their turn.
	behind atomic.Int64

	mu        sync.Mutex
	waiting   []certified.Delivery
	bytes     int
	discarded int64
	warned    time.Time
}

// push applies the policy. Certified messages are confirmed in order, so of those it is always the newest that go.
func (q *eventQueue) push(delivery certified.Delivery) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if policy := q.limit.policy(); policy != DiscardNone && len(q.waiting) >= q.limit.MaxEvents {
		amount := max(q.limit.DiscardAmount, 1)
		switch {
		case policy == DiscardNew || delivery.Certified:
			q.noteDiscard(1, delivery.Certified)
			return
		case policy == DiscardFirst:
			q.removeFirst(amount)
		default:
			kept := len(q.waiting) - amount
			q.forget(q.waiting[kept:])
			q.waiting = q.waiting[:kept]
		}
		q.noteDiscard(amount, false)
	}
	q.waiting = append(q.waiting, delivery)
	q.bytes += delivery.Message.Size()
}

func (q *eventQueue) removeFirst(n int) {
	q.forget(q.waiting[:n])
	q.waiting = q.waiting[n:]
}

func (q *eventQueue) forget(deliveries []certified.Delivery) {
	for _, delivery := range deliveries {
		q.bytes -= delivery.Message.Size()
	}
	clear(deliveries)
}

func (q *eventQueue) noteDiscard(n int, comesAgain bool) {
	q.discarded += int64(n)
	if time.Since(q.warned) < warnEvery {
		return
	}
	q.warned = time.Now()
	fate := "uncertified messages are being lost"
	if comesAgain {
		fate = "the certified messages that it discards come again"
	}
	q.node.announce(backend.ClassWarn, "QUEUE.LIMIT_EXCEEDED", fmt.Sprintf("the event queue is full at %d, and %s", q.limit.MaxEvents, fate),
		backend.Fields{{Name: "limit_policy", Value: backend.Text(string(q.limit.Policy))}, {Name: "discard_count", Value: backend.Int(q.discarded)}})
}

// pop takes up to n of the oldest messages.
func (q *eventQueue) pop(n int) []certified.Delivery {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := slices.Clone(q.waiting[:min(n, len(q.waiting))])
	q.removeFirst(len(taken))
	return taken
}

func (q *eventQueue) hasRoom() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting) < roomEvents && q.bytes < roomBytes
}

func (q *eventQueue) report(status *Status) {
	q.mu.Lock()
	defer q.mu.Unlock()
	status.Details.Add("queue_name", backend.Text(q.node.name+"_InputMsg"))
	status.Details.Add("queue_count", backend.Int(int64(len(q.waiting))+q.behind.Load()))
	status.Details.Add("queue_discard_count", backend.Int(q.discarded))
	status.Details.Add("queue_limit_policy", backend.Int(slices.Index(limitPolicies, q.limit.policy())))
	// Each node dispatches its own queue, so no other priority could mean anything.
	status.Details.Add("queue_priority", backend.Int(1))
	status.Details.Add("queue_valid", backend.Bool(q.node.life.Err() == nil))
}
