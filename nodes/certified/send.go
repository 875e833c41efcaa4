package certified

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

// A window is what is on its way to the store at one time.
const (
	window      = 256
	windowBytes = 4 << 20
)

// Outgoing is a message to send on a literal subject.
type Outgoing struct {
	Subject string
	Message backend.Message
	// TimeLimit, if above 0, replaces the sender's for this message.
	TimeLimit time.Duration
}

// Send stores the messages in order and returns their sequence numbers. With
// an error, the numbers are those of the leading messages that were stored.
// The others were not, unless the error's kind is Unknown; either way no
// number is reused or skipped. When the size limit is the cause, the error
// wraps [store.ErrLedgerFull]. An invalid subject refuses the whole call.
func (s *Sender) Send(ctx context.Context, messages []Outgoing) ([]uint64, error) {
	for i, message := range messages {
		if i == 0 || message.Subject != messages[i-1].Subject {
			if err := validateSubject(message.Subject); err != nil {
				return nil, err
			}
		}
	}
	seqnos := make([]uint64, 0, len(messages))
	for retried := false; len(seqnos) < len(messages); {
		s.awaitResume(ctx)
		var stored []store.LedgerMessage
		err := s.exclusively(ctx, func() (err error) {
			stored, err = s.sendWindow(ctx, firstWindow(messages[len(seqnos):]), retried)
			return err
		})
		for _, message := range stored {
			seqnos = append(seqnos, message.Label.Seqno)
		}
		curable := errors.Is(err, store.ErrLedgerFull) || errors.Is(err, store.ErrLedgerChanged) ||
			backend.KindOf(err) == backend.NotFound
		if err != nil && (!curable || retried && len(stored) == 0) {
			return seqnos, s.sendError(messages[len(seqnos)].Subject, err)
		}
		retried = err != nil
	}
	return seqnos, nil
}

func (s *Sender) sendError(subject string, err error) error {
	if errors.Is(err, store.ErrLedgerFull) {
		return backend.Errorf(backend.Failed, "send on %s: %w: %s may hold %d bytes", subject, store.ErrLedgerFull,
			s.config.Name, s.config.MaxBytes).
			WithHint("review the ledger, then start the listener that is behind, remove it, or expire messages")
	}
	return fmt.Errorf("send on %s: %w", subject, err)
}

func firstWindow(messages []Outgoing) []Outgoing {
	size := 0
	for i, message := range messages {
		if i == window || size >= windowBytes {
			return messages[:i]
		}
		size += message.Message.Size()
	}
	return messages
}

// sendWindow returns the messages that it stored, and an error only if that is not all.
func (s *Sender) sendWindow(ctx context.Context, messages []Outgoing, makeRoom bool) ([]store.LedgerMessage, error) {
	if err := s.prepare(ctx, messages, makeRoom); err != nil {
		if backend.KindOf(err) == backend.Unknown {
			// Only a record is in doubt: no message has left yet.
			err = backend.Errorf(backend.Unreachable, "%w", err)
		}
		return nil, err
	}
	labelled, before := s.label(messages), s.last
	stored, err := s.ledger.Append(ctx, before, labelled)
	s.count(labelled[:stored])
	if err != nil && !errors.Is(err, store.ErrLedgerFull) && backend.KindOf(err) != backend.Invalid {
		s.stale = true
	}
	// The log has one writer, so its last position tells how far the window got.
	if backend.KindOf(err) == backend.Unknown && s.refresh(ctx) == nil && s.last > before &&
		s.last-before <= uint64(len(labelled)) {
		stored = s.verifyStored(ctx, labelled, stored, int(s.last-before))
	}
	if stored == len(labelled) {
		err = nil
	}
	// Copies are best effort: a certified listener reads the ledger, not them.
	_ = s.ledger.Announce(labelled[:stored])
	return labelled[:stored], err
}

// verifyStored returns how many of a window are stored, given that the log grew
// by reached. The growth could be an earlier window that landed late.
func (s *Sender) verifyStored(ctx context.Context, labelled []store.LedgerMessage, known, reached int) int {
	for ; known < reached; known++ {
		want := labelled[known]
		got, err := s.ledger.First(ctx, want.Subject, want.Label.Position-1)
		if err != nil || got.Label != want.Label || !bytes.Equal(got.Message.Body, want.Message.Body) {
			break
		}
	}
	return known
}

// prepare gives each new subject its record, which must be there before its first message.
func (s *Sender) prepare(ctx context.Context, messages []Outgoing, makeRoom bool) error {
	isNew := func(message Outgoing) bool { return s.subjects[message.Subject] == nil }
	if s.stale || makeRoom || slices.ContainsFunc(messages, isNew) {
		if err := s.refresh(ctx); err != nil {
			return err
		}
	}
	if makeRoom {
		if err := s.trim(ctx, true); err != nil {
			return err
		}
	}
	var names []string
	for _, message := range messages {
		if isNew(message) && !slices.Contains(names, message.Subject) {
			names = append(names, message.Subject)
		}
	}
	if err := s.addSubjects(ctx, names); err != nil {
		return err
	}
	return s.noteOwnLimits(ctx, messages)
}

func (s *Sender) label(messages []Outgoing) []store.LedgerMessage {
	labelled := make([]store.LedgerMessage, len(messages))
	reached := map[string]mark{}
	for i, message := range messages {
		previous, ok := reached[message.Subject]
		if !ok {
			previous = s.counters[message.Subject].sent
		}
		label := store.Label{
			Sender: s.config.Name, Seqno: previous.Seqno + 1, Position: s.last + uint64(i) + 1,
			Total: previous.Total + uint64(message.Message.Size()), Revision: s.subjects[message.Subject].revision,
		}
		if message.TimeLimit > 0 {
			label.Expires = uint64(time.Now().Add(message.TimeLimit).UnixMilli()) + 1
		}
		reached[message.Subject] = markOf(label)
		// Only chance tells this message from one of another engine, or of a store that was replaced.
		message.Message.DedupID = rand.Text()
		labelled[i] = store.LedgerMessage{Subject: message.Subject, Label: label, Message: message.Message}
	}
	return labelled
}

func (s *Sender) count(stored []store.LedgerMessage) {
	now := time.Now()
	for _, message := range stored {
		counter := s.counters[message.Subject]
		if counter.gone >= counter.sent.Position {
			counter.gone = message.Label.Position - 1
		}
		counter.sent, counter.sentAt, s.last = markOf(message.Label), now, message.Label.Position
	}
}
