package certified

import (
	"context"
	"errors"
	"maps"
	"time"

	"qdesk/backend/store"
)

// A sender reads confirmations at every tick, and frees their space at every few.
const (
	tick         = 200 * time.Millisecond
	ticksPerTrim = 5
)

// keepUp does what no caller asks for, until the sender is closed or loses its name.
func (s *Sender) keepUp(ctx context.Context) {
	defer close(s.done)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for n := 1; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Any other failure is the engine's, and the next tick tries again.
		if err := s.upkeep(ctx, n%ticksPerTrim == 0); errors.Is(err, ErrCollision) {
			s.stopAnswering()
			return
		}
	}
}

func (s *Sender) upkeep(ctx context.Context, trim bool) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return s.freshly(ctx, func() error {
		s.reportProgress()
		if err := s.expireOverdue(ctx); err != nil || !trim {
			return err
		}
		// An idle sender would not otherwise notice that a memory log went with the engine.
		if _, err := s.ledger.Info(ctx); err != nil {
			s.stale = true
			return err
		}
		if err := s.endAbsent(ctx); err != nil {
			return err
		}
		return s.trim(ctx, false)
	})
}

// held is what the ledger holds of a subject for any listener.
func (s *Sender) held(name string) Range {
	sent := s.counters[name].sent
	return between(name, s.freed(name, sent, ""), sent)
}

// reportComplete accounts for the messages freed since it last did.
func (s *Sender) reportComplete(name string) {
	counter := s.counters[name]
	freed := s.freed(name, counter.sent, "")
	if done := between(name, counter.reported, freed); done.Messages > 0 && len(s.subjects[name].Agreements) > 0 {
		s.deliveryComplete(done)
	}
	counter.reported = later(counter.reported, freed)
}

func (s *Sender) reportProgress() {
	backlog := map[string]uint64{}
	for name, counter := range s.counters {
		if counter.reported == counter.sent {
			continue
		}
		s.reportComplete(name)
		for _, a := range s.agreements(name) {
			backlog[a.Listener] += between(name, s.settled(a), counter.sent).Messages
		}
	}
	maps.DeleteFunc(s.silent, func(listener string, _ time.Time) bool { return backlog[listener] == 0 })
	now := time.Now()
	for listener, unconfirmed := range backlog {
		switch since, waiting := s.silent[listener]; {
		case unconfirmed == 0:
		case !waiting:
			s.silent[listener] = now
		case now.Sub(since) >= s.config.NoResponseEvery:
			s.deliveryNoResponse(listener, unconfirmed)
			s.silent[listener] = now
		}
	}
}

// trim removes from the log what is held for nobody. The front of the log goes
// in one cheap cut. Purging a single subject costs far more, so unless now is
// set it waits one round for the front to catch up. A cut must leave a held message or reach the
// log's end: after one that leaves only deleted messages, the server's next cut takes too many.
func (s *Sender) trim(ctx context.Context, now bool) error {
	front, freed := s.last, map[string]uint64{}
	var checkpoints []store.LedgerRecord
	for name, counter := range s.counters {
		if counter.gone >= counter.sent.Position {
			continue
		}
		s.reportComplete(name)
		freed[name] = s.freed(name, counter.sent, "").Position
		if freed[name] < counter.sent.Position {
			front = min(front, max(freed[name], counter.gone))
		} else if s.subjects[name].Sent != counter.sent {
			// The subject's last message is about to go, and its number with it.
			checkpoints = append(checkpoints, s.changeSubject(name, func(*sendState) {}))
		}
	}
	if err := s.write(ctx, checkpoints...); err != nil {
		return err
	}
	if front > s.purged {
		if err := s.ledger.Purge(ctx, "", front); err != nil {
			return err
		}
		s.purged = front
	}
	for name, through := range freed {
		counter := s.counters[name]
		counter.gone = max(counter.gone, front)
		if through > counter.gone && (now || counter.lingering > counter.gone) {
			if err := s.ledger.Purge(ctx, name, through); err != nil {
				return err
			}
			counter.gone = through
		}
		counter.lingering = through
	}
	return nil
}
