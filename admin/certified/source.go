package certified

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/codec/subject"
)

// unansweredTries is how many requests to register fail before REGISTRATION.NO_RESPONSE. The listener keeps trying.
const unansweredTries = 3

// source is a listener's side of one sender's ledger.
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
	err := s.syncWith(ctx, func(record backend.LedgerRecord) error {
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
			return nil, backend.Errorf(backend.Unreachable, "the engine's copy of the ledger of %s is behind", s.name)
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

// attach moves the cursor to the first message held for this listener, past what is held only for others.
func (s *source) attach(ctx context.Context) error {
	// The end comes first: an agreement that the refresh does not show begins after it.
	info, err := s.ledger.Info(ctx)
	if err != nil {
		return err
	}
	if err := s.refresh(ctx); err != nil {
		return err
	}
	cursor := info.Last
	for name := range s.certified {
		first, err := s.ledger.First(ctx, name, s.settled(s.agreement(name)).Position)
		if err == nil {
			cursor = min(cursor, first.Label.Position-1)
		} else if backend.KindOf(err) != backend.NotFound {
			return err
		}
	}
	s.cursor, s.attached = cursor, true
	return nil
}

// read returns the next certified deliveries. It leaves due set unless the ledger has no more.
func (s *source) read(ctx context.Context) ([]Delivery, error) {
	messages, more, err := s.fetch(ctx)
	// The records are read after the messages, so that they are never the older of the two.
	if err == nil {
		err = s.refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.due = more
	s.register(ctx)
	if s.newlyCertified {
		if err := s.listener.overhearing.Settle(ctx); err != nil {
			return nil, err
		}
		s.newlyCertified, s.due = false, true
	}
	s.outstanding = nil
	reached := map[string]mark{}
	for _, message := range messages {
		if s.behind(message.Label) {
			return s.outstanding, backend.Errorf(backend.Unreachable, "the engine's copy of the ledger of %s is behind", s.name)
		}
		if delivery := certifiedDelivery(message); s.waits(delivery) {
			s.deliver(delivery, reached)
		} else if len(s.outstanding) == 0 {
			s.cursor = message.Label.Position
		}
	}
	return s.outstanding, nil
}

// fetch returns what follows the cursor, from the copies if they have no hole
// and otherwise from the ledger, and whether more is known to be there.
func (s *source) fetch(ctx context.Context) (messages []backend.LedgerMessage, more bool, err error) {
	if len(s.certified) == 0 {
		s.attached = false
		s.listener.copies.following(s.name, math.MaxUint64)
		return nil, false, nil
	}
	if !s.attached {
		err = s.attach(ctx)
	}
	if err == nil {
		if messages, more = s.listener.copies.following(s.name, s.cursor); len(messages) > 0 {
			return messages, more, nil
		}
		messages, err = s.ledger.Read(ctx, s.listener.config.Pattern, s.cursor, window)
	}
	if backend.KindOf(err) == backend.NotFound {
		// A memory log has gone. Its sender makes another.
		return nil, false, nil
	}
	size := 0
	for _, message := range messages {
		size += message.Message.Size()
	}
	return messages, len(messages) == window || size >= backend.LedgerReadBytes, err
}

// behind reports whether a message was sent under a record that has not been read yet.
func (s *source) behind(label backend.Label) bool { return label.Revision > s.revision }

// deliver adds a message to the batch, and reports a gap before it once.
// reached gives each subject's last message in the batch so far.
func (s *source) deliver(delivery Delivery, reached map[string]mark) {
	name, at := delivery.Subject, delivery.mark
	previous := later(s.confirmed(s.agreement(name)), later(s.passed[name], reached[name]))
	if at.Seqno > previous.Seqno+1 && at.Position > s.afterGap[name] {
		s.listener.deliveryUnavailable(s.name, Range{Subject: name, First: previous.Seqno + 1, Last: at.Seqno - 1})
		s.afterGap[name] = at.Position
	}
	reached[name], s.delivered[name] = at, max(s.delivered[name], at.Position)
	s.outstanding = append(s.outstanding, delivery)
}

// covers reports whether a plain copy's message comes, or came, from the ledger.
func (s *source) covers(ctx context.Context, message backend.LedgerMessage) (bool, error) {
	if s.behind(message.Label) {
		s.due = true
		if err := s.refresh(ctx); err != nil {
			return false, err
		}
		// A label that no record backs even now is delivered for what it is: uncertified.
		if s.behind(message.Label) {
			return false, nil
		}
	}
	begin, agreed := s.certified[message.Subject]
	if agreed && message.Label.Position > begin.Position {
		return true, nil
	}
	ended := s.ended[message.Subject]
	return message.Label.Position > ended.begin && message.Label.Position <= ended.delivered, nil
}

func (s *source) confirm(ctx context.Context, deliveries []Delivery) error {
	listed := make(map[uint64]bool, len(deliveries))
	reached := map[string]confirmation{}
	for _, d := range deliveries {
		listed[d.mark.Position] = true
		if a := s.agreement(d.Subject); s.agreed(a) && d.mark.Position > s.confirmed(a).Position {
			reached[d.Subject] = confirmation{mark: later(reached[d.Subject].mark, d.mark)}
		}
	}
	for _, d := range s.outstanding {
		if last := reached[d.Subject]; d.mark.Position < last.Position && !listed[d.mark.Position] && s.waits(d) {
			return backend.Errorf(backend.Invalid, "%s %d cannot be confirmed before %d", d.Subject, last.Seqno, d.Seqno)
		}
	}
	if err := s.record(ctx, reached); err != nil {
		return err
	}
	for len(s.outstanding) > 0 && !s.waits(s.outstanding[0]) {
		s.cursor, s.outstanding = s.outstanding[0].mark.Position, s.outstanding[1:]
	}
	return nil
}

// waits reports whether the sender still holds a delivery for this listener.
func (s *source) waits(d Delivery) bool {
	a := s.agreement(d.Subject)
	return s.agreed(a) && d.mark.Position > s.settled(a).Position
}

// record stores how far the listener has got, by subject.
func (s *source) record(ctx context.Context, reached map[string]confirmation) error {
	changes := make([]backend.LedgerRecord, 0, len(reached))
	for name, confirmed := range reached {
		changes = append(changes, backend.LedgerRecord{Key: s.agreement(name).key(), Value: encode(confirmed)})
	}
	if err := s.ledger.Write(ctx, changes); err != nil {
		return err
	}
	for name, confirmed := range reached {
		s.confirmations[s.agreement(name)] = confirmed
	}
	return nil
}
