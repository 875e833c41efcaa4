package certified

import (
	"cmp"
	"context"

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
	r, sent, err := readSubjects(ctx, ledgers, sender, pattern)
	if err != nil {
		return Ledger{}, err
	}
	info, err := r.ledger.Info(ctx)
	if err != nil && backend.KindOf(err) != backend.NotFound {
		return Ledger{}, err
	}
	review := Ledger{
		Sender: sender, Online: ping(ctx, ledgers, senderAddress(sender)) == nil,
		Disallowed: append([]string{}, r.head.Disallowed...), Rows: []LedgerRow{}, Store: info,
	}
	isOnline := onlineListeners(ctx, ledgers)
	for _, name := range r.matching(orAll(pattern)) {
		review.Rows = append(review.Rows, r.row(name, sent[name], isOnline))
	}
	return review, nil
}

func orAll(pattern string) string { return cmp.Or(pattern, ">") }

// readSubjects returns a sender's records, and the last message sent on each subject that matches a pattern.
func readSubjects(
	ctx context.Context, ledgers store.LedgerStore, sender, pattern string,
) (*records, map[string]mark, error) {
	if err := validatePattern(orAll(pattern)); err != nil {
		return nil, nil, err
	}
	r, err := readRecords(ctx, ledgers, sender)
	if err != nil {
		return nil, nil, err
	}
	sent, err := r.lastSent(ctx, orAll(pattern))
	if err != nil {
		return nil, nil, err
	}
	if _, err = r.ledger.Info(ctx); backend.KindOf(err) != backend.NotFound {
		return r, sent, err
	}
	// The log was lost, and with it all that it held.
	for name, last := range sent {
		r.subjects[name].Expired = last
	}
	return r, sent, nil
}

func (r *records) row(name string, sent mark, isOnline func(string) bool) LedgerRow {
	held := between(name, r.freed(name, sent, ""), sent)
	row := LedgerRow{
		Subject: name, SeqnoLastSent: sent.Seqno, TotalMsgs: held.Messages, TotalSize: held.Bytes, Listeners: []ListenerRow{},
	}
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
		return nil, backend.Errorf(backend.NotFound, "the sender %s has no ledger yet", sender).
			WithHint("start its node once")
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
