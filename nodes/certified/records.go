package certified

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/codec/subject"
)

// formatVersion is that of all of a ledger's records. It is stored in the head.
const formatVersion = 1

// The keys of the records. A name holds no control character, so a line break can end one.
const (
	headKey       = "head"
	subjectPrefix = "subject\n"
	confirmPrefix = "confirm\n"
	// A listener keeps this record while its agreements are to end with its process.
	transientPrefix = "transient\n"
)

// mark is a point in one subject's run of messages. The difference between two
// marks gives the number and size of the messages between them without reading any.
type mark struct {
	Position uint64 `json:"position"`
	Seqno    uint64 `json:"seqno"`
	Total    uint64 `json:"total"`
}

func markOf(label store.Label) mark { return mark{label.Position, label.Seqno, label.Total} }

// later goes by position, because numbering can restart and positions cannot.
func later(a, b mark) mark {
	if b.Position > a.Position {
		return b
	}
	return a
}

// head is the record of the sender itself.
type head struct {
	Version int `json:"version"`
	// Holder is the process that last opened the ledger.
	Holder string `json:"holder"`
	// Generation counts the logs that the ledger has had.
	Generation    uint64         `json:"generation"`
	Disallowed    []string       `json:"disallowed"`
	Registrations []registration `json:"registrations"`
}

// registration gives a listener an agreement on each new subject that matches its pattern.
type registration struct {
	Listener string `json:"listener"`
	Pattern  string `json:"pattern"`
	Holder   string `json:"holder"`
}

// sendState is the record of one literal subject.
type sendState struct {
	// Sent is brought up to date before the subject's last message leaves the
	// log. Until then that message is the authority.
	Sent mark `json:"sent"`
	// Expired is the last message that is no longer held for anybody.
	Expired mark `json:"expired"`
	// Agreements give, by listener, the last message before its agreement began.
	Agreements map[string]mark `json:"agreements"`
	// SentAt is no earlier than the sending of Sent.
	SentAt time.Time `json:"sent_at,omitzero"`
	// OwnLimits is set before the subject's first message with a time limit of its own.
	OwnLimits bool `json:"own_limits,omitempty"`

	revision uint64
}

// confirmation is the record of how far one listener has got on one subject.
type confirmation struct {
	mark
	// Cancelled says that the listener gave these messages up unread.
	Cancelled bool `json:"cancelled,omitempty"`
}

// Agreement names a listener and a literal subject.
type Agreement struct {
	Listener string `json:"listener"`
	Subject  string `json:"subject"`
}

func (a Agreement) key() string { return confirmPrefix + a.Listener + "\n" + a.Subject }

// records is a copy of one ledger's records.
type records struct {
	name   string
	ledger store.Ledger

	revision      uint64
	head          head
	headRevision  uint64
	subjects      map[string]*sendState
	confirmations map[Agreement]confirmation
	// transient gives the revision of each listener's record of that kind.
	transient map[string]uint64
}

func newRecords(store store.LedgerStore, sender string) *records {
	return &records{
		name: sender, ledger: store.Ledger(sender),
		subjects: map[string]*sendState{}, confirmations: map[Agreement]confirmation{}, transient: map[string]uint64{},
	}
}

// sync reads what has changed, and applies it.
func (r *records) sync(ctx context.Context) error { return r.syncWith(ctx, r.apply) }

// syncWith reads what has changed, and leaves it to apply to take each record in.
func (r *records) syncWith(ctx context.Context, apply func(store.LedgerRecord) error) error {
	changed, err := r.ledger.Records(ctx, r.revision)
	if err != nil {
		return err
	}
	for _, record := range changed {
		if err := apply(record); err != nil {
			return err
		}
		r.revision = record.Revision
	}
	return nil
}

// apply takes a record in, unless a later one is known: a writer reads its own records back.
func (r *records) apply(record store.LedgerRecord) error {
	if record.Key == headKey && record.Revision > r.headRevision {
		return r.applyHead(record)
	}
	if name, ok := strings.CutPrefix(record.Key, subjectPrefix); ok {
		if known := r.subjects[name]; known != nil && known.revision >= record.Revision {
			return nil
		}
		if len(record.Value) == 0 {
			delete(r.subjects, name)
			return nil
		}
		state := &sendState{revision: record.Revision}
		if err := r.decode(record, state); err != nil {
			return err
		}
		r.subjects[name] = state
	}
	if listener, ok := strings.CutPrefix(record.Key, transientPrefix); ok {
		r.transient[listener] = record.Revision
		if len(record.Value) == 0 {
			delete(r.transient, listener)
		}
	}
	if agreement, ok := confirmedIn(record); ok {
		if len(record.Value) == 0 {
			delete(r.confirmations, agreement)
			return nil
		}
		var confirmed confirmation
		if err := r.decode(record, &confirmed); err != nil {
			return err
		}
		if confirmed.Position > r.confirmations[agreement].Position {
			r.confirmations[agreement] = confirmed
		}
	}
	return nil
}

func (r *records) applyHead(record store.LedgerRecord) error {
	var read head
	if err := r.decode(record, &read); err != nil {
		return err
	}
	if read.Version > formatVersion {
		return backend.Errorf(backend.Unsupported, "the ledger of %s has format %d, and this qdesk reads up to %d", r.name,
			read.Version, formatVersion).
			WithHint("upgrade qdesk")
	}
	r.head, r.headRevision = read, record.Revision
	return nil
}

func (r *records) decode(record store.LedgerRecord, into any) error {
	if err := json.Unmarshal(record.Value, into); err != nil {
		return backend.Errorf(backend.Failed, "the record %q in the ledger of %s is damaged: %w", record.Key, r.name, err)
	}
	return nil
}

// lagError is for a replica that answered with older records than are known to exist.
func (r *records) lagError() error {
	return backend.Errorf(backend.Unreachable, "the engine's copy of the ledger of %s is behind", r.name).
		WithHint("try again")
}

// confirmedIn returns the agreement that a record is the confirmation of, if it is one.
func confirmedIn(record store.LedgerRecord) (Agreement, bool) {
	rest, ok := strings.CutPrefix(record.Key, confirmPrefix)
	listener, name, _ := strings.Cut(rest, "\n")
	return Agreement{listener, name}, ok
}

func encode[T any](value T) []byte {
	data, _ := json.Marshal(value) // the package's own types always encode
	return data
}

func (r *records) disallowed(listener string) bool {
	return slices.Contains(r.head.Disallowed, listener)
}

// begin returns the last message before an agreement began, and whether the
// agreement stands. A ban ends it even before the subject's record says so.
func (r *records) begin(a Agreement) (mark, bool) {
	state := r.subjects[a.Subject]
	if state == nil || r.disallowed(a.Listener) {
		return mark{}, false
	}
	begin, ok := state.Agreements[a.Listener]
	return begin, ok
}

func (r *records) agreed(a Agreement) bool {
	_, ok := r.begin(a)
	return ok
}

// confirmed is the last message confirmed under an agreement, or where it began.
func (r *records) confirmed(a Agreement) mark {
	begin, _ := r.begin(a)
	return later(begin, r.confirmations[a].mark)
}

// settled is the last message that is no longer held under an agreement.
func (r *records) settled(a Agreement) mark {
	return later(r.confirmed(a), r.subjects[a.Subject].Expired)
}

// agreements returns those that stand on a subject, by listener name.
func (r *records) agreements(name string) []Agreement {
	var standing []Agreement
	for _, listener := range slices.Sorted(maps.Keys(r.subjects[name].Agreements)) {
		if !r.disallowed(listener) {
			standing = append(standing, Agreement{listener, name})
		}
	}
	return standing
}

// freed is a subject's last message that is held for nobody, leaving one listener out of account.
func (r *records) freed(name string, sent mark, except string) mark {
	freed := sent
	for listener := range r.subjects[name].Agreements {
		if listener == except || r.disallowed(listener) {
			continue
		}
		if settled := r.settled(Agreement{listener, name}); settled.Position < freed.Position {
			freed = settled
		}
	}
	return freed
}

// matching returns the subjects that match a pattern, in order.
func (r *records) matching(pattern string) []string {
	var names []string
	for name := range r.subjects {
		if subject.Match(pattern, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// latest is the last message that any record of a subject speaks of.
func (r *records) latest(name string) mark {
	state := r.subjects[name]
	latest := later(state.Sent, state.Expired)
	for listener := range state.Agreements {
		latest = later(latest, r.confirmed(Agreement{listener, name}))
	}
	return latest
}
