package certified

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/codec/subject"
)

// stepTimeout bounds work that no caller is waiting for with a context of its own.
const stepTimeout = 30 * time.Second

// changeSubject returns a subject's record after a change, to be written. It carries the current number.
func (s *Sender) changeSubject(name string, change func(*sendState)) store.LedgerRecord {
	changed := *s.subjects[name]
	changed.Sent, changed.Agreements = s.counters[name].sent, map[string]mark{}
	changed.SentAt = s.counters[name].sentAt
	maps.Copy(changed.Agreements, s.subjects[name].Agreements)
	change(&changed)
	return store.LedgerRecord{Key: subjectPrefix + name, Value: encode(changed), Revision: changed.revision, Guarded: true}
}

// addSubjects starts subjects at number 0, with an agreement for each listener that is waiting for them.
func (s *Sender) addSubjects(ctx context.Context, names []string) error {
	start := mark{Position: s.last}
	changes := make([]store.LedgerRecord, len(names))
	for i, name := range names {
		state := sendState{Sent: start, Expired: start, Agreements: map[string]mark{}}
		for _, listener := range s.waitingFor(name) {
			state.Agreements[listener] = start
		}
		changes[i] = store.LedgerRecord{Key: subjectPrefix + name, Value: encode(state)}
	}
	if err := s.write(ctx, changes...); err != nil {
		return err
	}
	for _, name := range names {
		s.counters[name] = &counter{sent: start, gone: start.Position, reported: start}
	}
	return nil
}

// waitingFor names the listeners that get an agreement on a subject when it is new.
func (s *Sender) waitingFor(name string) (listeners []string) {
	for _, r := range s.head.Registrations {
		if subject.Match(r.Pattern, name) {
			listeners = append(listeners, r.Listener)
		}
	}
	for _, a := range s.config.AddListeners {
		if subject.Match(a.Subject, name) && !s.disallowed(a.Listener) {
			listeners = append(listeners, a.Listener)
		}
	}
	return listeners
}

// agree makes the agreements that a listener lacks on these subjects, from their next messages on.
func (s *Sender) agree(ctx context.Context, listener string, names ...string) error {
	var changes []store.LedgerRecord
	for _, name := range names {
		if s.subjects[name] == nil {
			if err := s.addSubjects(ctx, []string{name}); err != nil {
				return err
			}
		}
		if !s.agreed(Agreement{listener, name}) {
			s.reportComplete(name)
			changes = append(changes, s.changeSubject(name, func(state *sendState) { state.Agreements[listener] = state.Sent }))
		}
	}
	return s.write(ctx, changes...)
}

// recordedAgreements returns those in the subjects' records, even if a ban has overtaken them.
func (s *Sender) recordedAgreements(listener string) []Agreement {
	var found []Agreement
	for _, name := range s.matching(">") {
		if _, ok := s.subjects[name].Agreements[listener]; ok {
			found = append(found, Agreement{listener, name})
		}
	}
	return found
}

// endAgreements ends agreements of one listener.
func (s *Sender) endAgreements(ctx context.Context, ending []Agreement) error {
	if len(ending) == 0 {
		return nil
	}
	var changes, confirmations []store.LedgerRecord
	confirmed := make([]uint64, len(ending))
	for i, a := range ending {
		confirmed[i] = later(s.subjects[a.Subject].Agreements[a.Listener], s.confirmations[a].mark).Seqno
		changes = append(changes, s.changeSubject(a.Subject, func(state *sendState) { delete(state.Agreements, a.Listener) }))
		confirmations = append(confirmations, store.LedgerRecord{Key: a.key()})
	}
	if err := s.dropSpentRegistrations(ctx, ending); err != nil {
		return err
	}
	if err := s.write(ctx, changes...); err != nil {
		return err
	}
	for i, a := range ending {
		counter := s.counters[a.Subject]
		s.registrationClosed(a, counter.sent.Seqno, confirmed[i])
		counter.reported = later(counter.reported, s.freed(a.Subject, counter.sent, ""))
	}
	// Only now: without its confirmation, an agreement that still stood would start over.
	return s.write(ctx, confirmations...)
}

// dropSpentRegistrations forgets each pattern that is about to lose its last
// agreement, so that new subjects are not held for a listener that is gone.
func (s *Sender) dropSpentRegistrations(ctx context.Context, ending []Agreement) error {
	listener := ending[0].Listener
	return s.dropRegistrations(ctx, func(r registration) bool {
		return r.Listener == listener &&
			slices.ContainsFunc(ending, func(a Agreement) bool { return subject.Match(r.Pattern, a.Subject) }) &&
			!slices.ContainsFunc(s.matching(r.Pattern), func(name string) bool {
				a := Agreement{listener, name}
				return s.agreed(a) && !slices.Contains(ending, a)
			})
	})
}

func (s *Sender) dropRegistrations(ctx context.Context, drop func(registration) bool) error {
	if !slices.ContainsFunc(s.head.Registrations, drop) {
		return nil
	}
	return s.write(ctx, s.changeHead(func(h *head) { h.Registrations = slices.DeleteFunc(h.Registrations, drop) }))
}

func (s *Sender) disallow(ctx context.Context, listener string) error {
	if s.disallowed(listener) {
		return nil
	}
	err := s.write(ctx, s.changeHead(func(h *head) {
		h.Disallowed = append(h.Disallowed, listener)
		slices.Sort(h.Disallowed)
		h.Registrations = slices.DeleteFunc(h.Registrations, func(r registration) bool { return r.Listener == listener })
	}))
	if err != nil {
		return err
	}
	return s.endAgreements(ctx, s.recordedAgreements(listener))
}

func (s *Sender) allow(ctx context.Context, listener string) error {
	return s.write(ctx, s.changeHead(func(h *head) {
		h.Disallowed = slices.DeleteFunc(h.Disallowed, func(name string) bool { return name == listener })
	}))
}

// dropSubject removes a subject's messages and then its records: the other way
// round, a crash would leave messages that nothing accounts for.
func (s *Sender) dropSubject(ctx context.Context, name, reason string) error {
	sent, ending := s.counters[name].sent, s.agreements(name)
	if err := s.expire(ctx, name, sent, reason); err != nil {
		return err
	}
	if err := s.ledger.Purge(ctx, name, sent.Position); err != nil && backend.KindOf(err) != backend.NotFound {
		return err
	}
	var confirmed []uint64
	changes := []store.LedgerRecord{{Key: subjectPrefix + name, Revision: s.subjects[name].revision, Guarded: true}}
	for _, a := range ending {
		confirmed = append(confirmed, s.confirmed(a).Seqno)
		changes = append(changes, store.LedgerRecord{Key: a.key()})
	}
	if err := s.write(ctx, changes...); err != nil {
		return err
	}
	delete(s.counters, name)
	for i, a := range ending {
		s.registrationClosed(a, sent.Seqno, confirmed[i])
	}
	return nil
}

// handle answers a listener.
func (s *Sender) handle(q question) error {
	if q.Verb != verbRegister && q.Verb != verbCancel {
		return unknownQuestion(q)
	}
	if err := cmp.Or(ValidateName(q.Listener), validatePattern(q.Pattern)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
	defer cancel()
	return s.freshly(ctx, func() error {
		if q.Verb == verbCancel {
			return s.cancel(ctx, q.Listener, q.Pattern)
		}
		return s.register(ctx, registration{q.Listener, q.Pattern, q.Holder})
	})
}

// register gives a listener every subject of its pattern, present and future.
// Agreements that it has already, such as preregistered ones, keep their backlog.
func (s *Sender) register(ctx context.Context, r registration) error {
	if s.disallowed(r.Listener) {
		return s.banError(r.Listener)
	}
	if !slices.Contains(s.head.Registrations, r) {
		// A name has one holder, so this replaces whatever pattern it listened on before.
		earlier := func(other registration) bool { return other.Listener == r.Listener }
		known := slices.ContainsFunc(s.head.Registrations, earlier)
		err := s.write(ctx,
			s.changeHead(func(h *head) { h.Registrations = append(slices.DeleteFunc(h.Registrations, earlier), r) }))
		if err != nil {
			return err
		}
		if known {
			s.moved(r.Listener, r.Holder)
		}
	}
	missing := slices.DeleteFunc(s.matching(r.Pattern), func(name string) bool {
		return s.agreed(Agreement{r.Listener, name})
	})
	if err := s.agree(ctx, r.Listener, missing...); err != nil {
		return err
	}
	for _, name := range missing {
		s.registrationRequest(Agreement{r.Listener, name})
	}
	return nil
}

func (s *Sender) cancel(ctx context.Context, listener, pattern string) error {
	// Guarded, and first: a successor that is persistent may just have taken the name.
	if revision, ok := s.transient[listener]; ok {
		if err := s.write(ctx, store.LedgerRecord{
			Key: transientPrefix + listener, Revision: revision, Guarded: true,
		}); err != nil {
			return err
		}
	}
	if err := s.dropRegistrations(ctx, func(r registration) bool { return r.Listener == listener }); err != nil {
		return err
	}
	return s.endAgreements(ctx,
		slices.DeleteFunc(s.recordedAgreements(listener), func(a Agreement) bool {
			return !subject.Match(pattern, a.Subject)
		}))
}

func (s *Sender) banError(listener string) error {
	return backend.Errorf(backend.Denied, "%s has disallowed the listener %s", s.config.Name, listener).
		WithVendorCode("TIBRV_NOT_PERMITTED").WithHint("lift the ban with allow-listener")
}
