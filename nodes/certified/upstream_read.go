package certified

import (
	"context"
	"math"

	"qdesk/backend"
	"qdesk/backend/store"
)

// attach moves the cursor to the first message held for this listener, past what is held only for others.
func (u *upstream) attach(ctx context.Context) error {
	// The end comes first: an agreement that the refresh does not show begins after it.
	info, err := u.ledger.Info(ctx)
	if err != nil {
		return err
	}
	if err := u.refresh(ctx); err != nil {
		return err
	}
	cursor := info.Last
	for name := range u.certified {
		first, err := u.ledger.First(ctx, name, u.settled(u.agreement(name)).Position)
		if err == nil {
			cursor = min(cursor, first.Label.Position-1)
		} else if backend.KindOf(err) != backend.NotFound {
			return err
		}
	}
	u.cursor, u.attached = cursor, true
	return nil
}

// read returns the next certified deliveries. It leaves due set unless the ledger has no more.
func (u *upstream) read(ctx context.Context) ([]Delivery, error) {
	messages, more, err := u.fetch(ctx)
	// The records are read after the messages, so that they are never the older of the two.
	if err == nil {
		err = u.refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	u.due = more
	u.register(ctx)
	if u.newlyCertified {
		if err := u.listener.overhearing.Settle(ctx); err != nil {
			return nil, err
		}
		u.newlyCertified, u.due = false, true
	}
	u.outstanding = nil
	reached := map[string]mark{}
	for _, message := range messages {
		if u.behind(message.Label) {
			return u.outstanding, u.lagError()
		}
		if delivery := certifiedDelivery(message); u.waits(delivery) {
			u.deliver(delivery, reached)
		} else if len(u.outstanding) == 0 {
			u.cursor = message.Label.Position
		}
	}
	return u.outstanding, nil
}

// fetch returns what follows the cursor, from the copies if they have no hole
// and otherwise from the ledger, and whether more is known to be there.
func (u *upstream) fetch(ctx context.Context) (messages []store.LedgerMessage, more bool, err error) {
	if len(u.certified) == 0 {
		u.attached = false
		u.listener.copies.following(u.name, math.MaxUint64)
		return nil, false, nil
	}
	if !u.attached {
		err = u.attach(ctx)
	}
	if err == nil {
		if messages, more = u.listener.copies.following(u.name, u.cursor); len(messages) > 0 {
			return messages, more, nil
		}
		messages, err = u.ledger.Read(ctx, u.listener.config.Pattern, u.cursor, window)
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
func (u *upstream) behind(label store.Label) bool { return label.Revision > u.revision }

// deliver adds a message to the batch, and reports a gap before it once.
// reached gives each subject's last message in the batch so far.
func (u *upstream) deliver(delivery Delivery, reached map[string]mark) {
	name, at := delivery.Subject, delivery.mark
	previous := later(u.confirmed(u.agreement(name)), later(u.passed[name], reached[name]))
	if at.Seqno > previous.Seqno+1 && at.Position > u.afterGap[name] {
		u.listener.deliveryUnavailable(u.name, Range{Subject: name, First: previous.Seqno + 1, Last: at.Seqno - 1})
		u.afterGap[name] = at.Position
	}
	reached[name], u.delivered[name] = at, max(u.delivered[name], at.Position)
	u.outstanding = append(u.outstanding, delivery)
}

// covers reports whether a plain copy's message comes, or came, from the ledger.
func (u *upstream) covers(ctx context.Context, message store.LedgerMessage) (bool, error) {
	if u.behind(message.Label) {
		u.due = true
		if err := u.refresh(ctx); err != nil {
			return false, err
		}
		// A label that no record backs even now is delivered for what it is: uncertified.
		if u.behind(message.Label) {
			return false, nil
		}
	}
	begin, agreed := u.certified[message.Subject]
	if agreed && message.Label.Position > begin.Position {
		return true, nil
	}
	ended := u.ended[message.Subject]
	return message.Label.Position > ended.begin && message.Label.Position <= ended.delivered, nil
}

func (u *upstream) confirm(ctx context.Context, deliveries []Delivery) error {
	listed := make(map[uint64]bool, len(deliveries))
	reached := map[string]confirmation{}
	for _, d := range deliveries {
		listed[d.mark.Position] = true
		if a := u.agreement(d.Subject); u.agreed(a) && d.mark.Position > u.confirmed(a).Position {
			reached[d.Subject] = confirmation{mark: later(reached[d.Subject].mark, d.mark)}
		}
	}
	for _, d := range u.outstanding {
		if last := reached[d.Subject]; d.mark.Position < last.Position && !listed[d.mark.Position] && u.waits(d) {
			return backend.Errorf(backend.Invalid, "%s %d cannot be confirmed before %d", d.Subject, last.Seqno, d.Seqno)
		}
	}
	if err := u.record(ctx, reached); err != nil {
		return err
	}
	for len(u.outstanding) > 0 && !u.waits(u.outstanding[0]) {
		u.cursor, u.outstanding = u.outstanding[0].mark.Position, u.outstanding[1:]
	}
	return nil
}

// waits reports whether the sender still holds a delivery for this listener.
func (u *upstream) waits(d Delivery) bool {
	a := u.agreement(d.Subject)
	return u.agreed(a) && d.mark.Position > u.settled(a).Position
}

// record stores how far the listener has got, by subject.
func (u *upstream) record(ctx context.Context, reached map[string]confirmation) error {
	changes := make([]store.LedgerRecord, 0, len(reached))
	for name, confirmed := range reached {
		changes = append(changes, store.LedgerRecord{Key: u.agreement(name).key(), Value: encode(confirmed)})
	}
	if err := u.ledger.Write(ctx, changes); err != nil {
		return err
	}
	for name, confirmed := range reached {
		u.confirmations[u.agreement(name)] = confirmed
	}
	return nil
}
