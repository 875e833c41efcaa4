package certified

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

// Op is a ledger command, under its Rendezvous name.
type Op string

// The commands that change a ledger.
const (
	// OpAddListener makes an agreement in advance, so that holding starts with the next message.
	OpAddListener Op = "addListener"
	// OpRemoveListener ends one agreement. A listener that is running registers again.
	OpRemoveListener Op = "removeListener"
	// OpDisallowListener ends all of a listener's agreements and refuses it new ones.
	OpDisallowListener Op = "disallowListener"
	// OpAllowListener lifts a ban.
	OpAllowListener Op = "allowListener"
	// OpExpireMessages drops a subject's messages numbered Seqno or lower, for all listeners.
	OpExpireMessages Op = "expireMessages"
	// OpRemoveSendState forgets a subject and its agreements, so that numbering
	// restarts at 1. It takes Force to drop messages that are still held.
	OpRemoveSendState Op = "removeSendState"
	// OpSweep is removeSendState for many spent subjects. Rendezvous has no such call.
	OpSweep Op = "sweep"
)

// Command is a change to a ledger, for [Sender.Preview] and [Sender.Apply].
type Command struct {
	Op       Op     `json:"op"`
	Listener string `json:"listener,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Seqno    uint64 `json:"seqno,omitempty"`
	Force    bool   `json:"force,omitempty"`
	// Copied, unless nil, defers a command that would drop any later message.
	Copied *Copied `json:"copied,omitempty"`
	// Idle is how long a sweep's subjects must have gone without a message.
	Idle time.Duration `json:"idle,omitempty"`
	// Only, unless nil, keeps a sweep to these subjects of a preview, if they are unchanged.
	Only *Swept `json:"only,omitempty"`
}

// AddListener is the command [OpAddListener].
func AddListener(listener, subject string) Command {
	return Command{Op: OpAddListener, Listener: listener, Subject: subject}
}

// Validate checks the command without any I/O.
func (c Command) Validate() error {
	switch c.Op {
	case OpAddListener, OpRemoveListener:
		return cmp.Or(ValidateName(c.Listener), validateSubject(c.Subject))
	case OpDisallowListener, OpAllowListener:
		return ValidateName(c.Listener)
	case OpExpireMessages:
		if c.Seqno == 0 {
			return backend.Errorf(backend.Invalid, "0 is not a sequence number: they start at 1")
		}
		return validateSubject(c.Subject)
	case OpRemoveSendState:
		return validateSubject(c.Subject)
	case OpSweep:
		if c.Idle < 0 {
			return backend.Errorf(backend.Invalid, "a subject cannot have been idle for %s", c.Idle)
		}
		return validatePattern(c.Subject)
	}
	return backend.Errorf(backend.Invalid, "%q is not a ledger command", c.Op)
}

// Range is a run of one subject's messages, by sequence number, both ends included.
type Range struct {
	Subject  string `json:"subject"`
	First    uint64 `json:"seqno_begin"`
	Last     uint64 `json:"seqno_end"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
}

// between is the run that follows one mark and ends with another.
func between(subject string, after, through mark) Range {
	if through.Position <= after.Position || through.Seqno <= after.Seqno {
		return Range{Subject: subject}
	}
	return Range{subject, after.Seqno + 1, through.Seqno, through.Seqno - after.Seqno, through.Total - after.Total}
}

func (r Range) String() string {
	if r.First == r.Last {
		return fmt.Sprintf("%s %d", r.Subject, r.First)
	}
	return fmt.Sprintf("%s %d to %d", r.Subject, r.First, r.Last)
}

// Loss is a run of messages that a listener has not confirmed, and will now never get.
type Loss struct {
	Listener string `json:"listener"`
	Range
	Online bool `json:"online"`
}

// Effect is exactly what a command does to the ledger as it stands.
type Effect struct {
	// Changes is false when there is nothing to do.
	Changes bool `json:"changes"`
	// Deferred says that Apply did nothing, because of Command.Copied. Sends
	// then wait a moment for the rest to be copied and the command to come again.
	Deferred bool `json:"deferred"`
	// Messages and Bytes total Dropped.
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
	// Dropped leave the ledger. [Held] reads them until they do.
	Dropped []Range `json:"dropped"`
	// Unconfirmed says who loses what. It can be more than Dropped: a message
	// stays in the ledger while another listener waits for it.
	Unconfirmed []Loss `json:"unconfirmed"`
	// Closed are the agreements that end.
	Closed []Agreement `json:"closed"`
	// Online says whether the listener that the command names is running.
	Online bool `json:"online"`
	// Swept is set by a sweep alone.
	Swept Swept `json:"swept,omitzero"`
}

func (e *Effect) drop(r Range) {
	if r.Messages > 0 {
		e.Dropped = append(e.Dropped, r)
		e.Messages += r.Messages
		e.Bytes += r.Bytes
	}
}

// Preview returns what Apply would do now, or the error it would give, and changes nothing.
func (s *Sender) Preview(ctx context.Context, command Command) (Effect, error) {
	return s.run(ctx, command, false)
}

// Apply carries a command out and returns what it did. Sends and confirmations
// since a preview make the two differ.
func (s *Sender) Apply(ctx context.Context, command Command) (Effect, error) {
	return s.run(ctx, command, true)
}

func (s *Sender) run(ctx context.Context, command Command, apply bool) (Effect, error) {
	if err := command.Validate(); err != nil {
		return Effect{}, err
	}
	effect := Effect{Dropped: []Range{}, Unconfirmed: []Loss{}, Closed: []Agreement{}}
	err := s.freshly(ctx, func() error {
		act, err := s.plan(ctx, command, &effect)
		effect.Changes = act != nil
		if err != nil || act == nil || !apply {
			return err
		}
		if effect.Deferred = !command.Copied.covers(effect.Dropped); effect.Deferred {
			s.pauseSends()
			return nil
		}
		defer s.resumeSends()
		if err := act(); err != nil {
			return err
		}
		// The records have changed, so the command is done. If this fails, a later trim frees the space.
		_ = s.trim(ctx, true)
		return nil
	})
	if err != nil {
		return Effect{}, err
	}
	isOnline := onlineListeners(ctx, s.store)
	effect.Online = command.Listener != "" && isOnline(command.Listener)
	for i, loss := range effect.Unconfirmed {
		effect.Unconfirmed[i].Online = isOnline(loss.Listener)
	}
	return effect, nil
}

// plan works out a command's effect, and returns what brings it about, or nil if there is nothing to do.
func (s *Sender) plan(ctx context.Context, c Command, effect *Effect) (act func() error, err error) {
	agreement := Agreement{c.Listener, c.Subject}
	switch c.Op {
	case OpAddListener:
		if s.disallowed(c.Listener) {
			return nil, s.banError(c.Listener)
		}
		if !s.agreed(agreement) {
			act = func() error { return s.agree(ctx, c.Listener, c.Subject) }
		}
	case OpRemoveListener:
		if !s.agreed(agreement) {
			return nil, backend.Errorf(backend.NotFound, "%s has no agreement with %s on %s", s.config.Name,
				c.Listener, c.Subject).
				WithVendorCode("TIBRV_INVALID_SUBJECT").WithHint("review the ledger to see each subject's listeners")
		}
		s.planEnd([]Agreement{agreement}, effect)
		act = func() error { return s.endAgreements(ctx, effect.Closed) }
	case OpDisallowListener:
		if !s.disallowed(c.Listener) {
			s.planEnd(s.recordedAgreements(c.Listener), effect)
			act = func() error { return s.disallow(ctx, c.Listener) }
		}
	case OpAllowListener:
		if s.disallowed(c.Listener) {
			act = func() error { return s.allow(ctx, c.Listener) }
		}
	case OpSweep:
		act = s.planSweep(ctx, c, effect)
	default:
		return s.planOnSubject(ctx, c, effect)
	}
	return act, nil
}

func (s *Sender) planEnd(ending []Agreement, effect *Effect) {
	for _, a := range ending {
		sent := s.counters[a.Subject].sent
		now, then := s.freedWithout(a, sent)
		effect.drop(between(a.Subject, now, then))
		effect.Unconfirmed = append(effect.Unconfirmed, s.losses([]Agreement{a}, sent)...)
		effect.Closed = append(effect.Closed, a)
	}
}

// planOnSubject is plan for the two commands that drop messages for all listeners.
func (s *Sender) planOnSubject(ctx context.Context, c Command, effect *Effect) (act func() error, err error) {
	if s.subjects[c.Subject] == nil {
		return nil, backend.Errorf(backend.NotFound, "the ledger of %s has no subject %s", s.config.Name, c.Subject).
			WithHint("review the ledger to see its subjects")
	}
	cut := s.counters[c.Subject].sent
	if c.Op == OpExpireMessages && c.Seqno > cut.Seqno {
		// Taken as "all", a slip of the hand would drop the whole backlog.
		return nil, backend.Errorf(backend.Invalid, "%s %d was never sent: the last number is %d",
			c.Subject, c.Seqno, cut.Seqno).
			WithHint("review the ledger to see what it holds")
	}
	freed := s.freed(c.Subject, cut, "")
	if c.Op == OpExpireMessages && c.Seqno < cut.Seqno {
		cut, err = bisect(ctx, s.ledger, c.Subject, freed, cut.Position, func(m store.LedgerMessage) bool {
			return m.Label.Seqno <= c.Seqno
		})
		if err != nil {
			return nil, err
		}
	}
	effect.drop(between(c.Subject, freed, cut))
	effect.Unconfirmed = append(effect.Unconfirmed, s.losses(s.agreements(c.Subject), cut)...)
	switch {
	case c.Op == OpExpireMessages && effect.Messages == 0:
		return nil, nil
	case c.Op == OpExpireMessages:
		return func() error { return s.expire(ctx, c.Subject, cut, string(c.Op)) }, nil
	case effect.Messages > 0 && !c.Force:
		return nil, backend.Errorf(backend.Denied, "the ledger of %s still holds %d unconfirmed on %s", s.config.Name,
			effect.Messages, c.Subject).
			WithHint("let the listeners confirm them, or drop them with --force")
	}
	effect.Closed = append(effect.Closed, s.agreements(c.Subject)...)
	return func() error { return s.dropSubject(ctx, c.Subject, string(c.Op)) }, nil
}

// losses returns what is unconfirmed under each agreement, up to cut.
func (s *Sender) losses(agreements []Agreement, cut mark) []Loss {
	var losses []Loss
	for _, a := range agreements {
		if lost := between(a.Subject, s.settled(a), cut); lost.Messages > 0 {
			losses = append(losses, Loss{Listener: a.Listener, Range: lost})
		}
	}
	return losses
}
