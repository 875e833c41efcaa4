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

// upstream is a listener's side of one sender's ledger. This file keeps its
// agreements in step with the records; upstream_read.go delivers and confirms.
type upstream struct {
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

func newUpstream(l *Listener, sender string) *upstream {
	return &upstream{
		records: newRecords(l.store, sender), listener: l,
		delivered: map[string]uint64{}, afterGap: map[string]uint64{}, passed: map[string]mark{},
		certified: map[string]mark{}, wanted: map[string]bool{}, ended: map[string]span{},
	}
}

func (u *upstream) agreement(name string) Agreement { return Agreement{u.listener.config.Name, name} }

// refresh reads the records that changed, and reports what they mean for this listener.
func (u *upstream) refresh(ctx context.Context) error {
	holder, banned := u.head.Holder, u.disallowed(u.listener.config.Name)
	var changed []string
	err := u.syncWith(ctx, func(record store.LedgerRecord) error {
		if name, ok := strings.CutPrefix(record.Key, subjectPrefix); ok && subject.Match(u.listener.config.Pattern, name) {
			changed = append(changed, name)
		}
		return u.apply(record)
	})
	if err == nil && u.reconciled != u.head.Holder {
		var gone []string
		gone, err = u.reconcile(ctx, holder == "")
		changed = append(changed, gone...)
	}
	if banned != u.disallowed(u.listener.config.Name) {
		changed = append(changed, u.matching(u.listener.config.Pattern)...)
	}
	if holder != "" && holder != u.head.Holder && len(u.certified) > 0 {
		u.listener.moved(u.name, u.head.Holder)
	}
	for _, name := range changed {
		u.review(name)
	}
	if err != nil {
		return err
	}
	return u.declareTransience(ctx)
}

// reconcile drops the records that are gone, and returns their subjects. A sender
// that starts erases the traces of removals, which a stalled listener has not seen.
func (u *upstream) reconcile(ctx context.Context, justRead bool) (gone []string, err error) {
	if !justRead {
		current := newRecords(u.listener.store, u.name)
		if err := current.sync(ctx); err != nil {
			return nil, err
		}
		if current.headRevision < u.headRevision {
			return nil, u.lagError()
		}
		for _, name := range u.matching(u.listener.config.Pattern) {
			if current.subjects[name] == nil && u.subjects[name].revision <= current.revision {
				delete(u.subjects, name)
				gone = append(gone, name)
			}
		}
		u.transient = current.transient
	}
	u.reconciled = u.head.Holder
	return gone, nil
}

// review brings what the listener believes of a subject into line with its record.
func (u *upstream) review(name string) {
	l := u.listener
	begin, agreed := u.begin(u.agreement(name))
	previous, was := u.certified[name]
	if was && (!agreed || begin != previous) {
		l.notCertified(u.name, name)
		delete(u.certified, name)
		l.copies.setCertified(u.name, name, 0)
		u.ended[name] = span{previous.Position, u.delivered[name]}
	}
	switch {
	case u.subjects[name] == nil:
		delete(u.wanted, name)
		delete(u.delivered, name)
		delete(u.afterGap, name)
		delete(u.passed, name)
	case agreed:
		if _, met := u.ended[name]; l.config.Memory && !was && !met && !u.wanted[name] {
			l.discovery(u.name, name)
		}
		if !was || begin != previous {
			l.registrationCertified(u.name, name, u.confirmed(u.agreement(name)).Seqno+1)
			u.certified[name], u.newlyCertified = begin, true
		}
		delete(u.wanted, name)
		l.copies.setCertified(u.name, name, u.subjects[name].revision)
	case !u.wanted[name]:
		u.wanted[name] = true
		if !was {
			l.discovery(u.name, name)
		}
		if !was && u.disallowed(l.config.Name) {
			l.notCertified(u.name, name)
		}
	}
}

// register asks the sender for the agreements that are missing, and for the pattern's future subjects.
func (u *upstream) register(ctx context.Context) {
	l := u.listener
	mine := registration{l.config.Name, l.config.Pattern, l.holder}
	needed := len(u.wanted) > 0 || len(u.certified) > 0 && !slices.Contains(u.head.Registrations, mine)
	if !needed || u.disallowed(mine.Listener) || time.Since(u.asked) < pollEvery {
		return
	}
	_, err := ask(ctx, l.store, senderAddress(u.name), question{verbRegister, mine.Holder, mine.Listener, mine.Pattern})
	if err == nil {
		u.unanswered, u.due = 0, true
		// If this fails, the next look learns of the agreements.
		_ = u.refresh(ctx)
		return
	}
	u.asked = time.Now()
	if u.unanswered++; u.unanswered == unansweredTries {
		for name := range u.wanted {
			l.registrationNoResponse(u.name, name)
		}
	}
}

// giveUpBacklog cancels interest in what was sent so far. It needs no running sender.
func (u *upstream) giveUpBacklog(ctx context.Context) error {
	if len(u.certified) == 0 {
		return nil
	}
	sent, err := u.lastSent(ctx, u.listener.config.Pattern)
	if err != nil {
		return err
	}
	cancelled := map[string]confirmation{}
	for name, last := range sent {
		// lastSent may have read records that refresh will not see again.
		u.review(name)
		if a := u.agreement(name); u.agreed(a) && last.Position > u.confirmed(a).Position {
			cancelled[name] = confirmation{mark: last, Cancelled: true}
		}
	}
	return u.record(ctx, cancelled)
}
