package host

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// Past these an event queue takes no more, whatever its policy, and what arrives goes to the trash.
const (
	roomEvents = 81920
	roomBytes  = 96 << 20
)

// eventQueue stands between an input node's transport and its delivery.
type eventQueue struct {
	node  *Node
	limit node.QueueLimit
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
	if policy := q.limit.PolicyInUse(); policy != node.DiscardNone && len(q.waiting) >= q.limit.MaxEvents {
		amount := max(q.limit.DiscardAmount, 1)
		switch {
		case policy == node.DiscardNew || delivery.Certified:
			q.noteDiscard(1, delivery.Certified)
			return
		case policy == node.DiscardFirst:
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
	q.node.announce(backend.ClassWarn, "QUEUE.LIMIT_EXCEEDED",
		fmt.Sprintf("the event queue is full at %d, and %s", q.limit.MaxEvents, fate),
		backend.Fields{
			{Name: "limit_policy", Value: backend.Text(string(q.limit.Policy))},
			{Name: "discard_count", Value: backend.Int(q.discarded)},
		})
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

func (q *eventQueue) report(status *node.Status) {
	q.mu.Lock()
	defer q.mu.Unlock()
	status.Details.Add("queue_name", backend.Text(q.node.name+"_InputMsg"))
	status.Details.Add("queue_count", backend.Int(int64(len(q.waiting))+q.behind.Load()))
	status.Details.Add("queue_discard_count", backend.Int(q.discarded))
	status.Details.Add("queue_limit_policy", backend.Int(slices.Index(node.LimitPolicies, q.limit.PolicyInUse())))
	// Each node dispatches its own queue, so no other priority could mean anything.
	status.Details.Add("queue_priority", backend.Int(1))
	status.Details.Add("queue_valid", backend.Bool(q.node.life.Err() == nil))
}
