package certified

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

// declareTransience tells the sender whether this listener's agreements end
// with its process. It goes through a record, so that a persistent successor
// can take it back while the sender is down.
func (u *upstream) declareTransience(ctx context.Context) error {
	config := u.listener.config
	record := store.LedgerRecord{Key: transientPrefix + config.Name}
	switch _, declared := u.transient[config.Name]; {
	case declared == config.transient(), !declared && len(u.certified) == 0:
		return nil
	case !declared:
		record.Value = encode(registration{config.Name, config.Pattern, u.listener.holder})
	}
	written := []store.LedgerRecord{record}
	if err := u.ledger.Write(ctx, written); err != nil {
		return err
	}
	return u.apply(written[0])
}

// endAbsent does for a transient listener that was killed what its Close would have done.
func (s *Sender) endAbsent(ctx context.Context) error {
	before, absent := s.absent, map[string]time.Time{}
	s.absent = absent
	for _, listener := range slices.Sorted(maps.Keys(s.transient)) {
		// Only "nobody is there" counts: a frozen process may wake, and the engine may be at fault.
		if backend.KindOf(ping(ctx, s.store, listenerAddress(listener))) != backend.NotFound {
			continue
		}
		absent[listener] = cmp.Or(before[listener], time.Now())
		if time.Since(absent[listener]) < s.config.AbsenceLimit {
			continue
		}
		var effect Effect
		s.planEnd(s.recordedAgreements(listener), &effect)
		if err := s.cancel(ctx, listener, ">"); err != nil {
			return err
		}
		for _, loss := range effect.Unconfirmed {
			s.deliveryFailed(loss.Range, []string{listener}, "the listener's memory ledger ended")
		}
	}
	return nil
}
