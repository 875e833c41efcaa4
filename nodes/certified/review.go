package certified

import (
	"cmp"
	"context"
	"iter"

	"golang.org/x/sync/errgroup"

	"qdesk/backend"
	"qdesk/backend/store"
)

// Ledger is a review of one sender's ledger.
type Ledger struct {
	Sender string `json:"sender"`
	// Online says whether the sender is running.
	Online     bool        `json:"online"`
	Disallowed []string    `json:"disallowed"`
	Rows       []LedgerRow `json:"rows"`
	// Store is the whole log, whose size counts the engine's overhead as its limit does.
	Store store.LedgerInfo `json:"-"`
}

// LedgerRow sums up one subject. Every figure is exact; none is a bound.
type LedgerRow struct {
	Subject       string `json:"subject"`
	SeqnoLastSent uint64 `json:"seqno_last_sent"`
	// TotalMsgs counts the messages held, which are the subject's newest.
	TotalMsgs uint64 `json:"total_msgs"`
	// TotalSize is that of their bodies and attributes.
	TotalSize uint64        `json:"total_size"`
	Listeners []ListenerRow `json:"listeners"`
}

// ListenerRow is one agreement on a subject.
type ListenerRow struct {
	Name string `json:"name"`
	// LastConfirmed starts at the last number before the agreement began.
	LastConfirmed uint64 `json:"last_confirmed"`
	// Unconfirmed counts the messages held for the listener, so not those that expired.
	Unconfirmed uint64 `json:"unconfirmed"`
	Online      bool   `json:"online"`
}

// Review sums up the subjects that match a pattern; the empty pattern matches
// all. It works from any process, whether the sender runs or not, changes
// nothing, and reads one message for each subject however many are held. A
// sender that has never run is NotFound.
func Review(ctx context.Context, ledgers store.LedgerStore, sender, pattern string) (Ledger, error) {
	pattern = cmp.Or(pattern, ">")
	if err := validatePattern(pattern); err != nil {
		return Ledger{}, err
	}
	r, err := readRecords(ctx, ledgers, sender)
	if err != nil {
		return Ledger{}, err
	}
	sent, err := r.lastSent(ctx, pattern)
	if err != nil {
		return Ledger{}, err
	}
	info, err := r.ledger.Info(ctx)
	lost := backend.KindOf(err) == backend.NotFound
	if err != nil && !lost {
		return Ledger{}, err
	}
	review := Ledger{
		Sender: sender, Online: ping(ctx, ledgers, senderAddress(sender)) == nil,
		Disallowed: append([]string{}, r.head.Disallowed...), Rows: []LedgerRow{}, Store: info,
	}
	isOnline := onlineListeners(ctx, ledgers)
	for _, name := range r.matching(pattern) {
		if lost {
			r.subjects[name].Expired = sent[name]
		}
		review.Rows = append(review.Rows, r.row(name, sent[name], isOnline))
	}
	return review, nil
}

func (r *records) row(name string, sent mark, isOnline func(string) bool) LedgerRow {
	held := between(name, r.freed(name, sent, ""), sent)
	row := LedgerRow{Subject: name, SeqnoLastSent: sent.Seqno, TotalMsgs: held.Messages, TotalSize: held.Bytes, Listeners: []ListenerRow{}}
	for _, a := range r.agreements(name) {
		row.Listeners = append(row.Listeners, ListenerRow{
			Name: a.Listener, LastConfirmed: r.confirmed(a).Seqno,
			Unconfirmed: between(name, r.settled(a), sent).Messages, Online: isOnline(a.Listener),
		})
	}
	return row
}

func readRecords(ctx context.Context, ledgers store.LedgerStore, sender string) (*records, error) {
	if err := ValidateName(sender); err != nil {
		return nil, err
	}
	r := newRecords(ledgers, sender)
	if err := r.sync(ctx); err != nil {
		return nil, err
	}
	if r.headRevision == 0 {
		return nil, backend.Errorf(backend.NotFound, "the sender %s has no ledger yet", sender).WithHint("start its node once")
	}
	return r, nil
}

// parallelReads bounds the requests that one call has open.
const parallelReads = 16

// lastSent returns the last message sent on each subject that matches a pattern.
func (r *records) lastSent(ctx context.Context, pattern string) (map[string]mark, error) {
	names := r.matching(pattern)
	stored := make([]mark, len(names))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, name := range names {
		group.Go(func() error {
			last, err := r.ledger.Last(groupCtx, name)
			if backend.KindOf(err) == backend.NotFound {
				return nil
			}
			stored[i] = markOf(last.Label)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// A last message that has just left the log put its number in the record first.
	if err := r.sync(ctx); err != nil {
		return nil, err
	}
	sent := make(map[string]mark, len(names))
	for _, name := range r.matching(pattern) {
		sent[name] = r.latest(name)
	}
	for i, name := range names {
		if recorded, ok := sent[name]; ok {
			sent[name] = later(recorded, stored[i])
		}
	}
	return sent, nil
}

// onlineListeners returns a test that asks each listener once.
func onlineListeners(ctx context.Context, ledgers store.LedgerStore) func(listener string) bool {
	known := map[string]bool{}
	return func(listener string) bool {
		if _, asked := known[listener]; !asked {
			known[listener] = ping(ctx, ledgers, listenerAddress(listener)) == nil
		}
		return known[listener]
	}
}

// Held yields the messages of a range that a ledger still holds, in order, and
// changes nothing. A Last of 0 stands for the newest. An error ends the sequence.
func Held(ctx context.Context, ledgers store.LedgerStore, sender string, want Range) iter.Seq2[Delivery, error] {
	return func(yield func(Delivery, error) bool) {
		after, end, err := locate(ctx, ledgers, sender, want)
		for ledger := ledgers.Ledger(sender); err == nil && after < end; {
			var messages []store.LedgerMessage
			if messages, err = ledger.Read(ctx, want.Subject, after, window); len(messages) == 0 {
				break
			}
			for _, message := range messages {
				after = message.Label.Position
				if after > end || want.Last != 0 && message.Label.Seqno > want.Last || !yield(certifiedDelivery(message), nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Delivery{}, err)
		}
	}
}

// locate returns the position before a range's first held message, and that of its subject's last.
func locate(ctx context.Context, ledgers store.LedgerStore, sender string, want Range) (after, end uint64, err error) {
	if err := validateSubject(want.Subject); err != nil {
		return 0, 0, err
	}
	r, err := readRecords(ctx, ledgers, sender)
	if err != nil {
		return 0, 0, err
	}
	sent, err := r.lastSent(ctx, want.Subject)
	if err != nil || r.subjects[want.Subject] == nil {
		return 0, 0, err
	}
	last := sent[want.Subject]
	from := r.freed(want.Subject, last, "")
	if want.First > from.Seqno+1 {
		from, err = bisect(ctx, r.ledger, want.Subject, from, last.Position, func(m store.LedgerMessage) bool { return m.Label.Seqno < want.First })
	}
	return from.Position, last.Position, err
}
