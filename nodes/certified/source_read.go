package certified

import (
	"context"
	"math"

	"qdesk/backend"
	"qdesk/backend/store"
)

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
			return s.outstanding, s.lagError()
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
func (s *source) fetch(ctx context.Context) (messages []store.LedgerMessage, more bool, err error) {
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
	return messages, len(messages) == window || size >= store.LedgerReadBytes, err
}

// behind reports whether a message was sent under a record that has not been read yet.
func (s *source) behind(label store.Label) bool { return label.Revision > s.revision }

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
func (s *source) covers(ctx context.Context, message store.LedgerMessage) (bool, error) {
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
	changes := make([]store.LedgerRecord, 0, len(reached))
	for name, confirmed := range reached {
		changes = append(changes, store.LedgerRecord{Key: s.agreement(name).key(), Value: encode(confirmed)})
	}
	if err := s.ledger.Write(ctx, changes); err != nil {
		return err
	}
	for name, confirmed := range reached {
		s.confirmations[s.agreement(name)] = confirmed
	}
	return nil
}
