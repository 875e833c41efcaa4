package certified

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	// scanWindows bounds what one round reads of a subject, so that sends get their turn.
	scanWindows = 16
	// lookAgain is how long a message with no time limit goes unexamined.
	lookAgain = time.Hour
)

// noteOwnLimits marks the subjects whose messages no longer come due in the order of sending.
func (s *Sender) noteOwnLimits(ctx context.Context, messages []Outgoing) error {
	for _, message := range messages {
		if message.TimeLimit > 0 && !s.subjects[message.Subject].OwnLimits {
			if err := s.write(ctx,
				s.changeSubject(message.Subject, func(state *sendState) { state.OwnLimits = true })); err != nil {
				return err
			}
		}
	}
	return nil
}

// expireOverdue expires the messages that have reached their time limit. A
// subject's messages leave in order, so one waits for all that are held before it.
func (s *Sender) expireOverdue(ctx context.Context) error {
	now := time.Now()
	for name, counter := range s.counters {
		own := s.subjects[name].OwnLimits
		if !own && s.config.TimeLimit == 0 {
			continue
		}
		freed := s.freed(name, counter.sent, "")
		if freed.Position >= counter.sent.Position ||
			now.Before(counter.due) && (!own || freed.Position == counter.dueAfter) {
			continue
		}
		oldest, err := s.ledger.First(ctx, name, freed.Position)
		if backend.KindOf(err) == backend.NotFound {
			continue
		} else if err != nil {
			return err
		}
		counter.due, counter.dueAfter = s.dueTime(oldest, now), freed.Position
		if counter.due.After(now) {
			continue
		}
		cut, err := s.lastOverdue(ctx, name, markOf(oldest.Label), now)
		if err == nil {
			err = s.expire(ctx, name, cut, "time limit")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) dueTime(message store.LedgerMessage, now time.Time) time.Time {
	switch {
	case message.Label.Expires != 0:
		return time.UnixMilli(int64(message.Label.Expires))
	case s.config.TimeLimit == 0:
		return now.Add(lookAgain)
	}
	return message.StoredAt.Add(s.config.TimeLimit)
}

// lastOverdue returns the end of the run of overdue messages that starts with first.
func (s *Sender) lastOverdue(ctx context.Context, name string, first mark, now time.Time) (cut mark, err error) {
	// Through byDefault, the sender's own limit has passed.
	byDefault := first
	if limit := s.config.TimeLimit; limit > 0 {
		overdue := func(m store.LedgerMessage) bool { return !m.StoredAt.Add(limit).After(now) }
		byDefault, err = bisect(ctx, s.ledger, name, first, s.counters[name].sent.Position, overdue)
	}
	if err != nil || !s.subjects[name].OwnLimits {
		return byDefault, err
	}
	cut = first
	for range scanWindows {
		messages, err := s.ledger.Read(ctx, name, cut.Position, window)
		if err != nil || len(messages) == 0 {
			return cut, err
		}
		for _, m := range messages {
			if own := m.Label.Expires != 0; own && s.dueTime(m, now).After(now) ||
				!own && m.Label.Position > byDefault.Position {
				return cut, nil
			}
			cut = markOf(m.Label)
		}
	}
	return cut, nil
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

// bisect returns a subject's last message, up to a position, for which within
// holds, or from if there is none after it. within must hold for a leading run only.
func bisect(
	ctx context.Context, ledger store.Ledger, name string, from mark, end uint64, within func(store.LedgerMessage) bool,
) (mark, error) {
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
