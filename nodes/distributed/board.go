package distributed

import (
	"cmp"
	"container/list"
	"fmt"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/nodes/certified"
)

// What may wait for a worker before the scheduler stops reading. The rest waits in the ledgers.
const (
	maxWaiting     = 1024
	maxWaitingSize = 64 << 20
)

// rest is that of a task that came back, longer each time.
var rest = backend.BackOff{First: 100 * time.Millisecond, Most: 30 * time.Second}

type task struct {
	certified.Delivery
	// place is the task's in its lane. An uncertified task has none.
	place              *list.Element
	finished, diverted bool
	// worker had the task last, and started is when the first one got it.
	worker  string
	started time.Time
	returns int
	restEnd time.Time
}

func (t *task) String() string { return fmt.Sprintf("%s %d from %s", t.Subject, t.Seqno, t.Sender) }

// laneID names a run of tasks that is confirmed in order.
type laneID struct{ sender, subject string }

// board is the scheduler's knowledge of tasks and workers. It does no I/O.
type board struct {
	workers []Profile
	taken   map[slotID]bool
	// served says when each worker last got a task, in turns.
	served map[string]int
	turns  int

	waiting []*task
	// lanes hold the unconfirmed tasks. Of finished neighbours only the last is kept,
	// so a task that never ends costs no memory for those that pass it.
	lanes map[laneID]*list.List
}

func newBoard() *board {
	return &board{taken: map[slotID]bool{}, served: map[string]int{}, lanes: map[laneID]*list.List{}}
}

func (b *board) add(delivery certified.Delivery) {
	t := &task{Delivery: delivery}
	if t.Certified {
		id := laneID{t.Sender, t.Subject}
		if b.lanes[id] == nil {
			b.lanes[id] = list.New()
		}
		t.place = b.lanes[id].PushBack(t)
	}
	b.waiting = append(b.waiting, t)
}

func (b *board) full() bool {
	size := 0
	for _, t := range b.waiting {
		size += len(t.Message.Body)
	}
	return len(b.waiting) >= maxWaiting || size >= maxWaitingSize
}

// uncertified returns the waiting tasks that no ledger holds.
func (b *board) uncertified() (deliveries []certified.Delivery) {
	for _, t := range b.waiting {
		if !t.Certified {
			deliveries = append(deliveries, t.Delivery)
		}
	}
	return deliveries
}

// assignment is one turn of a task in a slot.
type assignment struct {
	task     *task
	slot     slotID
	limit    time.Duration
	question question
}

// assign takes the first task that a worker is available for.
func (b *board) assign(now time.Time) (assignment, bool) {
	available := slices.DeleteFunc(slices.Clone(b.workers), func(w Profile) bool { return b.freeSlot(w) < 0 })
	slices.SortFunc(available, func(x, y Profile) int {
		return cmp.Or(cmp.Compare(y.WorkerWeight, x.WorkerWeight), cmp.Compare(b.served[x.Name], b.served[y.Name]))
	})
	for i := 0; i < len(b.waiting) && len(available) > 0; i++ {
		t := b.waiting[i]
		if now.Before(t.restEnd) {
			continue
		}
		if worker, found := choose(available, t); found {
			b.waiting = slices.Delete(b.waiting, i, i+1)
			slot := slotID{worker.Name, b.freeSlot(worker)}
			b.turns++
			b.taken[slot], b.served[worker.Name] = true, b.turns
			t.worker, t.started = worker.Name, cmp.Or(t.started, now)
			return assignment{t, slot, worker.CompleteTime, question{Delivery: new(t.Delivery), Diverted: t.diverted}}, true
		}
	}
	return assignment{}, false
}

// choose takes the first worker on the task's subject, and the one that gave it back only as a last resort.
func choose(available []Profile, t *task) (chosen Profile, found bool) {
	for _, worker := range available {
		if subject.Match(worker.Subject, t.Subject) {
			chosen, found = worker, true
			if worker.Name != t.worker {
				break
			}
		}
	}
	return chosen, found
}

func (b *board) freeSlot(worker Profile) int {
	for i := range worker.WorkerTasks {
		if !b.taken[slotID{worker.Name, i}] {
			return i
		}
	}
	return -1
}

func (b *board) giveBack(t *task, now time.Time) {
	if !t.finished {
		t.returns++
		t.restEnd = now.Add(rest.After(t.returns))
		b.waiting = slices.Insert(b.waiting, 0, t)
	}
}

func taskAt(place *list.Element) *task { return place.Value.(*task) }

func (b *board) finish(t *task) {
	if t.finished {
		return
	}
	t.finished, t.Message.Body = true, nil
	if t.returns > 0 || t.worker == "" {
		b.waiting = slices.DeleteFunc(b.waiting, func(other *task) bool { return other == t })
	}
	if t.place == nil {
		return
	}
	lane := b.lanes[laneID{t.Sender, t.Subject}]
	if before := t.place.Prev(); before != nil && taskAt(before).finished {
		lane.Remove(before)
	}
	if after := t.place.Next(); after != nil && taskAt(after).finished {
		lane.Remove(t.place)
	}
}

// fronts returns the first task of each lane. A finished one can be confirmed, and any other holds its lane up.
func (b *board) fronts() (finished, unfinished []*task) {
	for _, lane := range b.lanes {
		if t := taskAt(lane.Front()); t.finished {
			finished = append(finished, t)
		} else {
			unfinished = append(unfinished, t)
		}
	}
	return finished, unfinished
}

func (b *board) confirmed(t *task) {
	id := laneID{t.Sender, t.Subject}
	if lane := b.lanes[id]; lane != nil {
		lane.Remove(t.place)
		if lane.Len() == 0 {
			delete(b.lanes, id)
		}
	}
}
