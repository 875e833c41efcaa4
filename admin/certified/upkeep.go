package certified

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"qdesk/backend"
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
		if s.advising() {
			s.reportProgress()
		}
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
	if done := between(name, counter.reported, freed); done.Messages > 0 && s.advising() && len(s.subjects[name].Agreements) > 0 {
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
// set it waits one round for the front to catch up.
func (s *Sender) trim(ctx context.Context, now bool) error {
	front, freed := s.last, map[string]uint64{}
	var checkpoints []backend.LedgerRecord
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

// bisect returns a subject's last message, up to a position, for which within
// holds, or from if there is none after it. within must hold for a leading run only.
func bisect(ctx context.Context, ledger backend.Ledger, name string, from mark, end uint64, within func(backend.LedgerMessage) bool) (mark, error) {
	for from.Position < end {
		middle := from.Position + (end-from.Position)/2
		message, err := ledger.First(ctx, name, middle)
		switch {
		case err != nil && backend.KindOf(err) != backend.NotFound:
			return from, err
		case err == nil && within(message):
			from = markOf(message.Label)
		default:
			end = middle
		}
	}
	return from, nil
}

// expire stops holding a subject's messages up to cut, for every listener.
func (s *Sender) expire(ctx context.Context, name string, cut mark, reason string) error {
	if cut.Position <= s.subjects[name].Expired.Position {
		return nil
	}
	s.reportComplete(name)
	losses := s.losses(s.agreements(name), cut)
	if err := s.write(ctx, s.changeSubject(name, func(state *sendState) { state.Expired = cut })); err != nil {
		return err
	}
	s.counters[name].reported = later(s.counters[name].reported, cut)

	// Each advisory covers a run that the same listeners have not confirmed.
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(a.First, b.First) })
	var listeners []string
	for i, loss := range losses {
		listeners = append(listeners, loss.Listener)
		run := loss.Range
		if i+1 < len(losses) {
			run.Last = losses[i+1].First - 1
		}
		if run.Last >= run.First {
			s.deliveryFailed(run, listeners, reason)
		}
	}
	return nil
}
