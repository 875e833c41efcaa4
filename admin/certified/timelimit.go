package certified

import (
	"context"
	"time"

	"qdesk/backend"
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
			if err := s.write(ctx, s.changeSubject(message.Subject, func(state *sendState) { state.OwnLimits = true })); err != nil {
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
		if freed.Position >= counter.sent.Position || now.Before(counter.due) && (!own || freed.Position == counter.dueAfter) {
			continue
		}
		oldest, err := s.ledger.First(ctx, name, freed.Position)
		if backend.KindOf(err) == backend.NotFound {
			continue
		} else if err != nil {
			return err
		}
		if counter.due, counter.dueAfter = s.dueTime(oldest, now), freed.Position; counter.due.After(now) {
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

func (s *Sender) dueTime(message backend.LedgerMessage, now time.Time) time.Time {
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
		overdue := func(m backend.LedgerMessage) bool { return !m.StoredAt.Add(limit).After(now) }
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
			if own := m.Label.Expires != 0; own && s.dueTime(m, now).After(now) || !own && m.Label.Position > byDefault.Position {
				return cut, nil
			}
			cut = markOf(m.Label)
		}
	}
	return cut, nil
}
