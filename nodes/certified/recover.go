package certified

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/codec/subject"
)

// generationSpan keeps the positions of a ledger's successive logs apart, so
// that a mark left from a lost log never covers a message of the next.
const generationSpan = 1 << 40

func (s *Sender) open(ctx context.Context) (err error) {
	if err := s.checkFree(ctx); err != nil {
		return err
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.stopAnswering, err = s.serve(ctx, s.handle); err != nil {
		return err
	}
	if err = s.takeOver(ctx); err == nil {
		err = s.applyConfig(ctx)
	}
	if err != nil {
		s.ended = err
		s.stopAnswering()
	}
	return err
}

// takeOver makes this process the holder, and picks up where the last one stopped.
func (s *Sender) takeOver(ctx context.Context) error {
	var removed []store.LedgerRecord
	err := s.syncWith(ctx, func(record store.LedgerRecord) error {
		if len(record.Value) == 0 {
			removed = append(removed, record)
		}
		return s.apply(record)
	})
	if err != nil {
		return err
	}
	err = s.write(ctx, s.changeHead(func(h *head) { h.Version, h.Holder = formatVersion, s.holder }))
	if errors.Is(err, store.ErrLedgerChanged) && s.sync(ctx) == nil {
		return s.collide(s.head.Holder)
	}
	if err != nil {
		return err
	}
	// The record of a removal is there for running readers, who have long seen it.
	for _, record := range removed[:min(len(removed), window)] {
		if err := s.ledger.Forget(ctx, record); err != nil {
			return err
		}
	}
	if err := s.endPreviousLedger(ctx); err != nil {
		return err
	}
	return s.load(ctx)
}

// endPreviousLedger wipes a memory ledger that outlived its sender, and a file
// ledger that is to become one, provided that it holds nothing.
func (s *Sender) endPreviousLedger(ctx context.Context) error {
	info, err := s.ledger.Info(ctx)
	if err != nil && backend.KindOf(err) != backend.NotFound {
		return err
	}
	wasFile := err == nil && !info.Memory
	if !info.Memory && !s.config.Memory {
		return nil
	}
	if err := s.loadCounters(ctx); err != nil {
		return err
	}
	for name := range s.subjects {
		if held := s.held(name); held.Messages > 0 && wasFile {
			return backend.Errorf(backend.Invalid, "its file ledger still holds %s, which a memory ledger would lose", held).
				WithHint("keep `ledger: file` until the listeners have confirmed, or expire the messages")
		}
	}
	return s.wipe(ctx, "the memory ledger ended")
}

// wipe ends a ledger: its messages, numbers and agreements. Bans stay.
func (s *Sender) wipe(ctx context.Context, reason string) error {
	if err := s.write(ctx, s.changeHead(func(h *head) { h.Registrations = nil })); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.subjects)) {
		if err := s.dropSubject(ctx, name, reason); err != nil {
			return err
		}
	}
	return s.ledger.Delete(ctx)
}

// load reads the state from the store, and finishes whatever was cut short.
func (s *Sender) load(ctx context.Context) error {
	s.stale = true
	// The position comes first: if an append lands after it, the next one is refused and loads again.
	info, err := s.ledger.Info(ctx)
	lost := backend.KindOf(err) == backend.NotFound
	if err != nil && !lost {
		return err
	}
	if err := s.loadCounters(ctx); err != nil {
		return err
	}
	s.last = info.Last
	if lost {
		if err := s.startGeneration(ctx); err != nil {
			return err
		}
	}
	if err := s.ledger.Create(ctx, store.LedgerConfig{
		Memory: s.config.Memory, MaxBytes: s.config.MaxBytes, Base: s.last,
	}); err != nil {
		return err
	}
	if err := s.padLostTail(ctx); errors.Is(err, store.ErrLedgerChanged) {
		return s.load(ctx)
	} else if err != nil {
		return err
	}
	for _, listener := range s.head.Disallowed {
		if err := s.endAgreements(ctx, s.recordedAgreements(listener)); err != nil {
			return err
		}
	}
	s.stale = false
	return nil
}

// paddingSubject has no record, so nothing on it is delivered or held.
const paddingSubject = "_PADDING"

// padLostTail fills the log up to the last position that is known to have been
// used. An engine that does not wait for the disk can lose its newest messages,
// and listeners would take others at those positions for ones already confirmed.
func (s *Sender) padLostTail(ctx context.Context) error {
	used := s.last
	for _, counter := range s.counters {
		used = max(used, counter.sent.Position)
	}
	for s.last < used {
		padding := slices.Repeat([]store.LedgerMessage{{Subject: paddingSubject}}, int(min(used-s.last, window)))
		stored, err := s.ledger.Append(ctx, s.last, padding)
		s.last += uint64(stored)
		if err != nil {
			return err
		}
	}
	return nil
}

// loadCounters takes each subject's number from its records or its last message, whichever is later.
func (s *Sender) loadCounters(ctx context.Context) error {
	sent, err := s.lastSent(ctx, ">")
	if err != nil {
		return err
	}
	if s.revision < s.headRevision {
		return s.lagError()
	}
	counters := make(map[string]*counter, len(sent))
	for name, last := range sent {
		loaded := &counter{sent: last, reported: s.freed(name, last, "")}
		if known := s.counters[name]; known != nil {
			loaded.sent, loaded.reported = later(last, known.sent), known.reported
		}
		loaded.sentAt = s.subjects[name].SentAt
		if loaded.sentAt.IsZero() || s.subjects[name].Sent != loaded.sent {
			loaded.sentAt = time.Now()
		}
		counters[name] = loaded
	}
	s.counters, s.purged = counters, 0
	return nil
}

// startGeneration prepares for a new log. What an earlier one held is reported as lost.
func (s *Sender) startGeneration(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(s.subjects)) {
		if err := s.expire(ctx, name, s.counters[name].sent, "the engine lost the ledger"); err != nil {
			return err
		}
	}
	s.last = s.head.Generation * generationSpan
	return s.write(ctx, s.changeHead(func(h *head) { h.Generation++ }))
}

func (s *Sender) applyConfig(ctx context.Context) error {
	for _, listener := range s.config.DisallowListeners {
		if err := s.disallow(ctx, listener); err != nil {
			return err
		}
	}
	for _, a := range s.config.AddListeners {
		names := []string{a.Subject}
		if subject.HasWildcard(a.Subject) {
			names = s.matching(a.Subject)
		}
		// An operator's ban outranks the settings.
		if !s.disallowed(a.Listener) {
			if err := s.agree(ctx, a.Listener, names...); err != nil {
				return err
			}
		}
	}
	if err := s.expireOverdue(ctx); err != nil {
		return err
	}
	return s.trim(ctx, true)
}
