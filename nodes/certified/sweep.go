package certified

import (
	"context"
	"slices"
	"time"
)

// MaxSwept is the most subjects that one sweep forgets: sends wait while it runs.
const MaxSwept = 500

// Sweep forgets the matching subjects that hold nothing and have been idle so long.
func Sweep(pattern string, idle time.Duration) Command {
	return Command{Op: OpSweep, Subject: pattern, Idle: idle}
}

// Spent is a subject that holds nothing.
type Spent struct {
	Subject       string `json:"subject"`
	SeqnoLastSent uint64 `json:"seqno_last_sent"`
	// Position is that of its last message. Unlike the number, it never comes again.
	Position uint64 `json:"position"`
}

// Swept is the effect of a sweep.
type Swept struct {
	Subjects []Spent `json:"subjects"`
	// More counts the spent subjects past MaxSwept.
	More int `json:"more"`
	// Promised counts those that stay for an agreement which their next message would not bring back.
	Promised int `json:"promised"`
}

func (s *Sender) planSweep(ctx context.Context, c Command, effect *Effect) (act func() error) {
	swept := &effect.Swept
	for _, name := range s.matching(c.Subject) {
		counter := s.counters[name]
		spent := Spent{name, counter.sent.Seqno, counter.sent.Position}
		switch {
		case spent.SeqnoLastSent == 0, s.held(name).Messages > 0, time.Since(counter.sentAt) < c.Idle:
		case c.Only != nil && !slices.Contains(c.Only.Subjects, spent):
		case slices.ContainsFunc(s.agreements(name), func(a Agreement) bool { return !s.comesBack(a) }):
			swept.Promised++
		case len(swept.Subjects) == MaxSwept:
			swept.More++
		default:
			swept.Subjects = append(swept.Subjects, spent)
			effect.Closed = append(effect.Closed, s.agreements(name)...)
		}
	}
	if len(swept.Subjects) == 0 {
		return nil
	}
	return func() error {
		for _, spent := range swept.Subjects {
			if err := s.dropSubject(ctx, spent.Subject, string(OpSweep)); err != nil {
				return err
			}
		}
		return nil
	}
}

// comesBack reports whether a forgotten subject would start with this agreement again.
func (s *Sender) comesBack(a Agreement) bool {
	return slices.Contains(s.waitingFor(a.Subject), a.Listener)
}
