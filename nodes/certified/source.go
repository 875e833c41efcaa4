package certified

import (
	"context"
	"slices"
	"strings"
	"time"

	"qdesk/backend/store"
	"qdesk/codec/subject"
)

// unansweredTries is how many requests to register fail before REGISTRATION.NO_RESPONSE. The listener keeps trying.
const unansweredTries = 3

// source is a listener's side of one sender's ledger. This file keeps its
// agreements in step with the records; source_read.go delivers and confirms.
type source struct {
	*records
	listener *Listener

	// due is set while the ledger may have something new.
	due bool
	// cursor is a position through which nothing is left to deliver; attached says that it is set.
	cursor   uint64
	attached bool
	// outstanding is the last batch.
	outstanding []Delivery
	// delivered gives the position of each subject's last certified delivery,
	// and afterGap that of the last one that followed a gap.
	delivered, afterGap map[string]uint64
	// passed gives each subject's last message that NextAhead returned.
	passed map[string]mark

	// certified gives where each agreement began; wanted are the matching subjects that have none.
	certified map[string]mark
	wanted    map[string]bool
	// ended gives what came under each subject's previous agreement, whose copies may still be on their way.
	ended map[string]span
	// newlyCertified is set until the copies from before a new agreement have been heard.
	newlyCertified bool
	// reconciled is the sender's holder when the records were last read in full.
	reconciled string
	asked      time.Time
	unanswered int
}

// span is the positions after begin, through delivered.
type span struct{ begin, delivered uint64 }

func newSource(l *Listener, sender string) *source {
	return &source{
		records: newRecords(l.store, sender), listener: l,
		delivered: map[string]uint64{}, afterGap: map[string]uint64{}, passed: map[string]mark{},
		certified: map[string]mark{}, wanted: map[string]bool{}, ended: map[string]span{},
	}
}

func (s *source) agreement(name string) Agreement { return Agreement{s.listener.config.Name, name} }

// refresh reads the records that changed, and reports what they mean for this listener.
func (s *source) refresh(ctx context.Context) error {
	holder, banned := s.head.Holder, s.disallowed(s.listener.config.Name)
	var changed []string
	err := s.syncWith(ctx, func(record store.LedgerRecord) error {
		if name, ok := strings.CutPrefix(record.Key, subjectPrefix); ok && subject.Match(s.listener.config.Pattern, name) {
			changed = append(changed, name)
		}
		return s.apply(record)
	})
	if err == nil && s.reconciled != s.head.Holder {
		var gone []string
		gone, err = s.reconcile(ctx, holder == "")
		changed = append(changed, gone...)
	}
	if banned != s.disallowed(s.listener.config.Name) {
		changed = append(changed, s.matching(s.listener.config.Pattern)...)
	}
	if holder != "" && holder != s.head.Holder && len(s.certified) > 0 {
		s.listener.moved(s.name, s.head.Holder)
	}
	for _, name := range changed {
		s.review(name)
	}
	if err != nil {
		return err
	}
	return s.declareTransience(ctx)
}

// reconcile drops the records that are gone, and returns their subjects. A sender
// that starts erases the traces of removals, which a stalled listener has not seen.
func (s *source) reconcile(ctx context.Context, justRead bool) (gone []string, err error) {
	if !justRead {
		current := newRecords(s.listener.store, s.name)
		if err := current.sync(ctx); err != nil {
			return nil, err
		}
		if current.headRevision < s.headRevision {
			return nil, s.lagError()
		}
		for _, name := range s.matching(s.listener.config.Pattern) {
			if current.subjects[name] == nil && s.subjects[name].revision <= current.revision {
				delete(s.subjects, name)
				gone = append(gone, name)
			}
		}
		s.transient = current.transient
	}
	s.reconciled = s.head.Holder
	return gone, nil
}

// review brings what the listener believes of a subject into line with its record.
func (s *source) review(name string) {
	l := s.listener
	begin, agreed := s.begin(s.agreement(name))
	previous, was := s.certified[name]
	if was && (!agreed || begin != previous) {
		l.notCertified(s.name, name)
		delete(s.certified, name)
		l.copies.setCertified(s.name, name, 0)
		s.ended[name] = span{previous.Position, s.delivered[name]}
	}
	switch {
	case s.subjects[name] == nil:
		delete(s.wanted, name)
		delete(s.delivered, name)
		delete(s.afterGap, name)
		delete(s.passed, name)
	case agreed:
		if _, met := s.ended[name]; l.config.Memory && !was && !met && !s.wanted[name] {
			l.discovery(s.name, name)
		}
		if !was || begin != previous {
			l.registrationCertified(s.name, name, s.confirmed(s.agreement(name)).Seqno+1)
			s.certified[name], s.newlyCertified = begin, true
		}
		delete(s.wanted, name)
		l.copies.setCertified(s.name, name, s.subjects[name].revision)
	case !s.wanted[name]:
		s.wanted[name] = true
		if !was {
			l.discovery(s.name, name)
		}
		if !was && s.disallowed(l.config.Name) {
			l.notCertified(s.name, name)
		}
	}
}

// register asks the sender for the agreements that are missing, and for the pattern's future subjects.
func (s *source) register(ctx context.Context) {
	l := s.listener
	mine := registration{l.config.Name, l.config.Pattern, l.holder}
	needed := len(s.wanted) > 0 || len(s.certified) > 0 && !slices.Contains(s.head.Registrations, mine)
	if !needed || s.disallowed(mine.Listener) || time.Since(s.asked) < pollEvery {
		return
	}
	_, err := ask(ctx, l.store, senderAddress(s.name), question{verbRegister, mine.Holder, mine.Listener, mine.Pattern})
	if err == nil {
		s.unanswered, s.due = 0, true
		// If this fails, the next look learns of the agreements.
		_ = s.refresh(ctx)
		return
	}
	s.asked = time.Now()
	if s.unanswered++; s.unanswered == unansweredTries {
		for name := range s.wanted {
			l.registrationNoResponse(s.name, name)
		}
	}
}

// giveUpBacklog cancels interest in what was sent so far. It needs no running sender.
func (s *source) giveUpBacklog(ctx context.Context) error {
	if len(s.certified) == 0 {
		return nil
	}
	sent, err := s.lastSent(ctx, s.listener.config.Pattern)
	if err != nil {
		return err
	}
	cancelled := map[string]confirmation{}
	for name, last := range sent {
		// lastSent may have read records that refresh will not see again.
		s.review(name)
		if a := s.agreement(name); s.agreed(a) && last.Position > s.confirmed(a).Position {
			cancelled[name] = confirmation{mark: last, Cancelled: true}
		}
	}
	return s.record(ctx, cancelled)
}
