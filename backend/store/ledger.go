// Package store is the contract of what only the engine offers: ledgers, leases and the activity log.
package store

import (
	"context"
	"time"

	"qdesk/backend"
)

// LedgerStore is what certified delivery needs of an engine: ledgers, the
// plain copies of what is sent, and a way for correspondents to reach each
// other. It knows nothing of the protocol, which is in nodes/certified.
type LedgerStore interface {
	// Ledger returns a handle on a sender's ledger, which need not exist. It does no I/O.
	Ledger(sender string) Ledger
	// LedgerNames lists the senders that have a record of that key.
	LedgerNames(ctx context.Context, key string) ([]string, error)

	// Overhear passes every message published on the pattern to hear, one at a
	// time, across engine restarts. Those of plain publishers have a zero Label.
	// hear must not block.
	Overhear(ctx context.Context, pattern string, hear func(LedgerMessage)) (Listening, error)

	// Answer replies to the questions sent to an address, one at a time, until stop is called.
	Answer(ctx context.Context, address string, answer func(question []byte) []byte) (stop func(), err error)
	// Ask returns the first answer. It fails at once with NotFound when nobody is at the address.
	Ask(ctx context.Context, address string, question []byte) ([]byte, error)
}

// Listening is a running [LedgerStore.Overhear].
type Listening interface {
	// Gaps counts the times that plain copies were missed.
	Gaps() backend.Gaps
	// Settle returns once every message that had reached this process has been heard.
	Settle(ctx context.Context) error
	Close() error
}

// Ledger is one sender's log of messages, with a set of small records beside
// it. Each message has a position, which rises by one with every append.
// Nothing leaves the log except by Purge and Delete. The records are always on
// disk, and outlive the log. A call on a log that does not exist is NotFound.
type Ledger interface {
	// Create makes the log, empty, or sets the size limit of the one that exists.
	Create(ctx context.Context, config LedgerConfig) error
	Info(ctx context.Context) (LedgerInfo, error)
	// Delete removes the log, if there is one.
	Delete(ctx context.Context) error

	// Append stores the messages at the positions that follow last, provided that
	// last is still the log's last position. What it stores is always a prefix of
	// messages, and it returns how many are known to be stored: when the error's
	// kind is Unknown there may be more. The error wraps [ErrLedgerFull] or
	// [ErrLedgerChanged] where that is the cause.
	Append(ctx context.Context, last uint64, messages []LedgerMessage) (int, error)
	// Announce publishes plain copies on the messages' subjects, without waiting.
	// They reach a listener ahead of anything that this process writes later.
	Announce(messages []LedgerMessage) error
	// Read returns up to limit messages on the pattern that follow a position. It
	// may stop early once it has [LedgerReadBytes]. A replica may lag.
	Read(ctx context.Context, pattern string, after uint64, limit int) ([]LedgerMessage, error)
	// First returns the subject's first message after a position, or NotFound. It never lags.
	First(ctx context.Context, subject string, after uint64) (LedgerMessage, error)
	// Last returns the subject's last message, or NotFound. It never lags.
	Last(ctx context.Context, subject string) (LedgerMessage, error)
	// Purge removes the subject's messages up to and including a position. The
	// empty subject stands for all. Position 0 removes nothing.
	Purge(ctx context.Context, subject string, through uint64) error

	// Records returns the records written after a revision, oldest first, each
	// key's latest only. It never lags.
	Records(ctx context.Context, after uint64) ([]LedgerRecord, error)
	// Write stores records and sets their new revisions. Each succeeds or fails
	// alone. The error wraps [ErrLedgerChanged] when a guard did not hold.
	Write(ctx context.Context, records []LedgerRecord) error
	// Forget removes all trace of a record, unless it has been written again.
	Forget(ctx context.Context, record LedgerRecord) error
}

// LedgerReadBytes is the least size of messages at which [Ledger.Read] may stop early.
const LedgerReadBytes = 1 << 20

// The causes of a refused write that the protocol acts on.
var (
	ErrLedgerFull    error = backend.Errorf(backend.Failed, "the ledger is full")
	ErrLedgerChanged error = backend.Errorf(backend.Failed, "another process has changed the ledger")
)

// LedgerConfig describes a log.
type LedgerConfig struct {
	// Memory logs are lost when the engine stops.
	Memory bool
	// MaxBytes is the size at which appends are refused; 0 is no limit.
	MaxBytes int64
	// Base is the position that comes before a new log's first message.
	Base uint64
}

// LedgerInfo is the state of a log.
type LedgerInfo struct {
	Memory bool
	// Last is the position of the last message appended, even if it is gone.
	Last     uint64
	Messages uint64
	Bytes    uint64
	// MaxBytes is 0 for no limit.
	MaxBytes uint64
}

// Label is what a certified sender adds to a message.
type Label struct {
	Sender string
	// Seqno counts the sender's messages on this subject, from 1.
	Seqno uint64
	// Position is the message's place in the sender's ledger.
	Position uint64
	// Total is the size of the subject's messages up to and including this one.
	Total uint64
	// Revision is that of the subject's record when the message was sent.
	Revision uint64
	// Expires ends the message's own time limit, in Unix milliseconds. It is 0 if there is none.
	Expires uint64
}

// LedgerMessage is a message in a ledger, or a plain copy of one.
type LedgerMessage struct {
	Subject string
	Label   Label
	// StoredAt is set by Read, First and Last.
	StoredAt time.Time
	Message  backend.Message
}

// LedgerRecord is a small document kept beside a log.
type LedgerRecord struct {
	Key string
	// Value is empty for a record that was removed.
	Value []byte
	// Revision rises with every write to any of the ledger's records.
	Revision uint64
	// Guarded makes a write succeed only if the stored record still has
	// Revision; 0 then stands for no record.
	Guarded bool
}
