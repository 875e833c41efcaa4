package distributed

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"qdesk/backend"
)

// follow hands a task to a slot, and asks after it until the slot is free again
// or its member has gone. Every question is answered within a heartbeat, so a
// lost message or a dead worker is noticed however long a task takes.
func (s *scheduler) follow(ctx context.Context, a assignment) {
	defer s.change(func(b *board) { delete(b.taken, a.slot) })
	q, began := a.question, time.Now()
	q.Turn, q.Wait = rand.Text(), s.config.Heartbeat
	q.Known = progress{Busy: true, Working: true, Diverted: q.Diverted}
	if a.limit > 0 {
		q.Wait = min(q.Wait, max(a.limit, minHeartbeat))
	}
	for owned := true; ; q.Delivery = nil {
		now, err := s.ask(ctx, a.slot, q)
		late := a.limit > 0 && time.Since(began) >= a.limit
		var member bool
		s.change(func(b *board) {
			member = slices.ContainsFunc(b.workers, func(w Profile) bool {
				return w.Name == a.slot.member && a.slot.index < w.WorkerTasks
			})
			a.task.diverted = a.task.diverted || now.Diverted
			switch {
			case now.Finished:
				owned = false
				b.finish(a.task)
			case owned && (!now.Working || late):
				owned = false
				b.giveBack(a.task, time.Now())
			}
		})
		if err == nil && !now.Busy || err != nil && (!member || backend.Pause(ctx, s.config.Heartbeat) != nil) {
			return
		}
		// Only a busy slot is worth waiting on.
		q.Known, q.Known.Busy = now, true
	}
}

func (s *scheduler) ask(ctx context.Context, slot slotID, q question) (now progress, err error) {
	ctx, cancel := context.WithTimeout(ctx, q.Wait+s.config.Activation)
	defer cancel()
	data, err := q.encode()
	if err == nil {
		data, err = s.store.Ask(ctx, slotAddress(s.config.Group, slot), data)
	}
	if err != nil {
		return now, err
	}
	if err := json.Unmarshal(data, &now); err != nil {
		return progress{}, backend.Errorf(backend.Failed, "read the answer of %s: %w", slot.member, err)
	}
	return now, nil
}
