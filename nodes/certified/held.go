package certified

import (
	"context"
	"iter"

	"qdesk/backend"
	"qdesk/backend/store"
)

// Selection chooses among the messages that a ledger holds. The zero value chooses all.
type Selection struct {
	// Subject may have wildcards.
	Subject string
	// Listener keeps to the messages that it has yet to confirm, and Alone to those of them that
	// no other listener waits for, which are what the end of its agreements drops.
	Listener string
	Alone    bool
	// First and Last bound the numbers on each subject. A Last of 0 stands for the newest.
	First, Last uint64
	// After leaves out a message and all that come before it.
	After Bookmark
}

// Bookmark is a message's place in the order of [Held]. With no subject, it is that number on each.
type Bookmark struct {
	Subject string
	Seqno   uint64
}

// Selection chooses the messages of the range.
func (r Range) Selection() Selection {
	return Selection{Subject: r.Subject, First: r.First, Last: r.Last}
}

// Held yields the chosen messages by subject and then by number, whether the sender runs or not,
// and changes nothing. It ends with those that were held when it began. An error ends the sequence.
func Held(ctx context.Context, ledgers store.LedgerStore, sender string, want Selection) iter.Seq2[Delivery, error] {
	return func(yield func(Delivery, error) bool) {
		r, sent, err := readSubjects(ctx, ledgers, sender, want.Subject)
		if err != nil {
			if backend.KindOf(err) != backend.NotFound { // a sender that has never run holds nothing
				yield(Delivery{}, err)
			}
			return
		}
		for _, name := range r.matching(orAll(want.Subject)) {
			for message, err := range r.held(ctx, name, sent[name], want) {
				if err != nil {
					yield(Delivery{}, err)
					return
				}
				message.Message.SentAt = message.StoredAt
				if !yield(certifiedDelivery(message), nil) {
					return
				}
			}
		}
	}
}

// held is Held for one subject.
func (r *records) held(
	ctx context.Context, name string, sent mark, want Selection,
) iter.Seq2[store.LedgerMessage, error] {
	return func(yield func(store.LedgerMessage, error) bool) {
		from, through := r.span(name, sent, want)
		first := want.First
		if want.After.Subject == "" || want.After.Subject == name {
			first = max(first, want.After.Seqno+1)
		}
		if name < want.After.Subject {
			return
		}
		var err error
		if first > from.Seqno+1 {
			isBefore := func(m store.LedgerMessage) bool { return m.Label.Seqno < first }
			from, err = bisect(ctx, r.ledger, name, from, through.Position, isBefore)
		}
		for after := from.Position; err == nil && after < through.Position; {
			var messages []store.LedgerMessage
			messages, err = r.ledger.Read(ctx, name, after, window)
			if len(messages) == 0 {
				break
			}
			for _, message := range messages {
				after = message.Label.Position
				if after > through.Position || want.Last != 0 && message.Label.Seqno > want.Last || !yield(message, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(store.LedgerMessage{}, err)
		}
	}
}

// span returns the mark that a subject's messages for the chosen listener follow, and that of their last.
func (r *records) span(name string, sent mark, want Selection) (from, through mark) {
	agreement := Agreement{want.Listener, name}
	switch {
	case want.Listener == "":
		return r.freed(name, sent, ""), sent
	case !r.agreed(agreement):
		return sent, sent
	case want.Alone:
		return r.freedWithout(agreement, sent)
	}
	return r.settled(agreement), sent
}

// freedWithout returns how far a subject is freed now, and how far it would be without an agreement.
func (r *records) freedWithout(a Agreement, sent mark) (now, then mark) {
	return r.freed(a.Subject, sent, ""), r.freed(a.Subject, sent, a.Listener)
}
