package distributed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend/store"
	"qdesk/nodes/certified"
)

// attemptsPerTurn is how often a slot offers a task before it gives it back to the scheduler.
const attemptsPerTurn = 3

type slotID struct {
	member string
	index  int
}

func slotAddress(group string, id slotID) string {
	return fmt.Sprintf("worker %s %d of %s", id.member, id.index, group)
}

// question hands a slot a task or, without a Delivery, asks how a turn is going.
type question struct {
	// Turn names one handing-out of a task.
	Turn     string              `json:"turn"`
	Delivery *certified.Delivery `json:"delivery,omitempty"`
	Diverted bool                `json:"diverted,omitempty"`
	// Known is the asker's last answer. The slot waits up to Wait for it to change.
	Known progress      `json:"known"`
	Wait  time.Duration `json:"wait_ns"`
}

// progress is a slot's answer.
type progress struct {
	// Busy says that the slot takes no task now, and Working that this turn is the reason.
	Busy     bool `json:"busy"`
	Working  bool `json:"working"`
	Finished bool `json:"finished"`
	Diverted bool `json:"diverted"`
}

// encode puts the body after the JSON, where it takes no more room than it did in the ledger.
func (q question) encode() ([]byte, error) {
	var body []byte
	if q.Delivery != nil {
		q.Delivery = new(*q.Delivery)
		body, q.Delivery.Message.Body = q.Delivery.Message.Body, nil
	}
	head, err := json.Marshal(q)
	return append(append(head, '\n'), body...), err
}

func decodeQuestion(data []byte) (q question, err error) {
	head, body, _ := bytes.Cut(data, []byte("\n"))
	if err = json.Unmarshal(head, &q); err == nil && q.Delivery != nil {
		q.Delivery.Message.Body = body
	}
	return q, err
}

// Slot holds one task at a time. To its one consumer it is a [certified.Listener] with batches of one.
type Slot struct {
	stopAnswering func()
	done          atomic.Int64

	mu sync.Mutex
	// changed is closed, and replaced, at each change of what follows.
	changed  chan struct{}
	turn     string
	task     *certified.Delivery
	attempts int
	finished bool
	diverted bool
	retired  bool
}

func openSlot(ctx context.Context, store store.LedgerStore, address string) (_ *Slot, err error) {
	s := &Slot{changed: make(chan struct{})}
	s.stopAnswering, err = store.Answer(ctx, address, s.answer)
	return s, err
}

// update makes a change under the lock, and wakes whoever waits for one.
func (s *Slot) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await tests a condition under the lock until it holds or ctx ends.
func (s *Slot) await(ctx context.Context, condition func() bool) error {
	for {
		s.mu.Lock()
		met, changed := condition(), s.changed
		s.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Slot) answer(data []byte) []byte {
	q, err := decodeQuestion(data)
	if err != nil {
		return nil // the scheduler cannot read this either, and tries another worker
	}
	s.update(func() {
		if q.Delivery != nil && s.task == nil && !s.retired {
			s.turn, s.task, s.attempts, s.finished, s.diverted = q.Turn, q.Delivery, 0, false, q.Diverted
		}
	})
	ctx, cancel := context.WithTimeout(context.Background(), q.Wait)
	defer cancel()
	var now progress
	_ = s.await(ctx, func() bool { // no news is an answer too
		now = progress{Busy: s.task != nil || s.retired}
		if s.turn == q.Turn {
			now.Working, now.Finished, now.Diverted = s.task != nil, s.finished, s.diverted
		}
		return now != q.Known
	})
	encoded, _ := json.Marshal(now) // holds only booleans
	return encoded
}

// Next waits for a task. A certified one that was not confirmed comes again,
// up to attemptsPerTurn times in all. An uncertified one counts as finished at once.
func (s *Slot) Next(ctx context.Context) (batch []certified.Delivery, err error) {
	s.update(func() {
		if s.task != nil && s.finished {
			s.done.Add(1)
		}
		if s.finished || s.attempts >= attemptsPerTurn {
			s.task = nil
		}
	})
	if err := s.await(ctx, func() bool { return s.task != nil }); err != nil {
		return nil, err
	}
	s.update(func() {
		s.attempts++
		s.finished, batch = !s.task.Certified, []certified.Delivery{*s.task}
	})
	return batch, nil
}

// Confirm marks the task in hand as finished.
func (s *Slot) Confirm(context.Context, ...certified.Delivery) error {
	s.update(func() { s.finished = true })
	return nil
}

// DivertOnce calls divert, unless that has succeeded for the task in hand, here or at another member.
func (s *Slot) DivertOnce(divert func() error) error {
	s.mu.Lock()
	diverted := s.diverted
	s.mu.Unlock()
	if diverted {
		return nil
	}
	err := divert()
	s.update(func() { s.diverted = err == nil })
	return err
}

func (s *Slot) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.task != nil
}

func (s *Slot) retire() { s.update(func() { s.task, s.retired = nil, true }) }
