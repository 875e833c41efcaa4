package nats

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/store"
)

// JetStream's codes for an append whose expectation did not hold.
const (
	codeWrongLastID        jetstream.ErrorCode = 10070
	codeWrongLastSequence  jetstream.ErrorCode = 10071
	codeSequenceInProgress jetstream.ErrorCode = 10164
)

const ledgerStreamPrefix = "QDESK_LEDGER_"

// labelHeader is a stored format: sender, seqno, position, total, revision and
// the end of the message's own time limit if it has one, with spaces between.
const labelHeader = "Qdesk-Label"

// ledger is a stream on cm.<sender>.> whose sequence is the position. It has
// no consumers and no limit but size, at which it refuses new messages.
type ledger struct {
	conn   *Conn
	sender string
	token  string
	stream string
}

// Ledger returns a handle on a sender's ledger.
func (c *Conn) Ledger(sender string) store.Ledger {
	return &ledger{conn: c, sender: sender, token: encodeName(sender), stream: folderName(ledgerStreamPrefix, sender)}
}

func (l *ledger) natsSubject(pattern string) string {
	return "cm." + l.token + "." + escapeSubject(pattern)
}

func (l *ledger) Create(ctx context.Context, config store.LedgerConfig) error {
	settings := jetstream.StreamConfig{
		Name: l.stream, Subjects: []string{l.natsSubject(">")},
		MaxBytes: cmp.Or(config.MaxBytes, -1), Discard: jetstream.DiscardNew, AllowDirect: true,
		// Message ids chain a window. Positions, not this window, keep a repeated message out.
		Duplicates: time.Second, AllowAtomicPublish: l.conn.embedded,
	}
	if config.Memory {
		settings.Storage = jetstream.MemoryStorage
	}
	stream, err := l.conn.findStream(ctx, l.stream)
	switch {
	case apiCode(err) == jetstream.JSErrCodeStreamNotFound:
		if config.Base > 0 {
			settings.FirstSeq = config.Base + 1
		}
		err = l.conn.createStream(ctx, settings)
		if err == nil && config.Base > 0 {
			stream, err = l.conn.findStream(ctx, l.stream)
		}
		if err == nil && config.Base > 0 && stream.TimeStamp.IsZero() {
			refusal := backend.Errorf(backend.Unsupported,
				"the log is gone, and NATS 2.9 cannot begin one at position %d", settings.FirstSeq)
			err = cmp.Or(l.Delete(ctx), error(refusal.WithHint("upgrade the server to 2.10 or later")))
		}
	case err == nil && stream.Config.MaxBytes != settings.MaxBytes:
		// An old server would drop the oldest messages to fit. None can come meanwhile: the caller is the only writer.
		if held := stream.State.Bytes; config.MaxBytes > 0 && held > uint64(config.MaxBytes) {
			return backend.Errorf(backend.Invalid, "the ledger of %s takes %d bytes, which is more than its new limit of %d",
				l.sender, held, config.MaxBytes).
				WithHint("keep the old limit until the listeners have confirmed")
		}
		changed := stream.Config
		changed.MaxBytes = settings.MaxBytes
		if _, err = l.conn.js.UpdateStream(ctx, changed); apiCode(err) == codeSizeRequired {
			err = nil // it keeps the limit that the account made it take
		}
	}
	return translateChange(err, "set up the ledger of %s", l.sender)
}

func (l *ledger) Info(ctx context.Context) (store.LedgerInfo, error) {
	reply, err := l.conn.callStream(ctx, "INFO", l.stream, streamRequest{})
	return store.LedgerInfo{
		Memory: reply.Config.Storage == jetstream.MemoryStorage,
		Last:   reply.State.LastSeq, Messages: reply.State.Msgs, Bytes: reply.State.Bytes,
		MaxBytes: uint64(max(reply.Config.MaxBytes, 0)),
	}, translate(err, "inquire the ledger of %s", l.sender)
}

func (l *ledger) Delete(ctx context.Context) error {
	_, err := l.conn.callStream(ctx, "DELETE", l.stream, streamRequest{})
	if apiCode(err) == jetstream.JSErrCodeStreamNotFound {
		return nil
	}
	return translateChange(err, "delete the ledger of %s", l.sender)
}

// Append chains the window: the first message expects the last sequence, and
// each other one the id of the one before, so that none is stored after a refusal.
// On a cluster each expects its position too, which the leader checks first: a wrong id
// is found only by the replicas, and then stops the stream (nats-server 2.15.3).
func (l *ledger) Append(ctx context.Context, last uint64, messages []store.LedgerMessage) (int, error) {
	var unfit error
	window, chain := make([]*nats.Msg, 0, len(messages)), rand.Text()[:12]
	for i, message := range messages {
		msg, err := encodeLabelled(l.natsSubject(message.Subject), message)
		if err != nil {
			unfit = err
			break
		}
		msg.Header.Set(jetstream.MsgIDHeader, chain+strconv.Itoa(i))
		if i == 0 || l.conn.elects.Load() {
			msg.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(last+uint64(i), 10))
		}
		if i > 0 {
			msg.Header.Set(jetstream.ExpectedLastMsgIDHeader, chain+strconv.Itoa(i-1))
		}
		if size := payloadSize(msg); size > l.conn.maxPayload() {
			unfit = backend.Errorf(backend.Invalid, "the message takes %d bytes with its label, and the engine's limit is %d",
				size, l.conn.maxPayload())
			break
		}
		window = append(window, msg)
	}
	if l.conn.before210.Load() {
		stream, err := l.conn.findStream(ctx, l.stream)
		if err != nil {
			return 0, translate(err, "write to the ledger of %s", l.sender)
		}
		if fit := countFitting(stream, window); fit < len(window) {
			window, unfit = window[:fit], translate(store.ErrLedgerFull, "write to the ledger of %s", l.sender)
		}
	}
	if stored, err := l.storeWindow(ctx, last, window); err != nil {
		return stored, l.writeError(err)
	}
	return len(window), unfit
}

// isUnexpected reports whether a write was refused because its expectation did not hold.
func isUnexpected(err error) bool {
	code := apiCode(err)
	return code == codeWrongLastID || code == codeWrongLastSequence || code == codeSequenceInProgress
}

func (l *ledger) writeError(err error) error {
	switch code := apiCode(err); {
	case isUnexpected(err):
		err = store.ErrLedgerChanged
	case code == codeStoreFailed &&
		(strings.Contains(err.Error(), "maximum bytes") || strings.Contains(err.Error(), "too large")):
		err = store.ErrLedgerFull
	}
	return translateChange(err, "write to the ledger of %s", l.sender)
}

func (l *ledger) Announce(messages []store.LedgerMessage) error {
	for _, message := range messages {
		subject, err := l.conn.space.toSend(message.Subject)
		if err != nil {
			return err
		}
		msg, err := encodeLabelled(subject, message)
		if err == nil {
			err = l.conn.nc.PublishMsg(msg)
		}
		if err != nil {
			return translate(err, "publish on %s", message.Subject)
		}
	}
	return nil
}

func (l *ledger) Read(ctx context.Context, pattern string, after uint64, limit int) ([]store.LedgerMessage, error) {
	request := streamRequest{Sequence: after + 1, NextOn: l.natsSubject(pattern), Batch: limit}
	replies, err := l.conn.scanPage(ctx, l.stream, request)
	messages := make([]store.LedgerMessage, len(replies))
	for i, reply := range replies {
		messages[i] = decodeLabelled(l.subjectOf(reply.Subject), reply.Header, reply.Data)
		// The stream's own word, so that a reader moves past even a message with no label.
		messages[i].Label.Position = reply.sequence
		messages[i].StoredAt = reply.storedAt
	}
	return messages, translate(err, "read the ledger of %s", l.sender)
}

func (l *ledger) subjectOf(natsSubject string) string {
	_, escaped, _ := strings.Cut(strings.TrimPrefix(natsSubject, "cm."), ".")
	return unescapeSubject(escaped)
}

func (l *ledger) First(ctx context.Context, subject string, after uint64) (store.LedgerMessage, error) {
	return l.get(ctx, streamRequest{Sequence: after + 1, NextOn: l.natsSubject(subject)})
}

func (l *ledger) Last(ctx context.Context, subject string) (store.LedgerMessage, error) {
	return l.get(ctx, streamRequest{LastOn: l.natsSubject(subject)})
}

func (l *ledger) get(ctx context.Context, request streamRequest) (store.LedgerMessage, error) {
	stored, err := l.conn.leaderMessage(ctx, l.stream, request)
	if err != nil {
		return store.LedgerMessage{}, translate(err, "read the ledger of %s", l.sender)
	}
	message := decodeLabelled(l.subjectOf(stored.Subject), stored.Header, stored.Data)
	message.StoredAt = stored.storedAt
	return message, nil
}

func (l *ledger) Purge(ctx context.Context, subject string, through uint64) error {
	// The server's cut is exclusive, and it takes a cut of 0 or 1 to mean everything.
	if through == 0 {
		return nil
	}
	request := streamRequest{Sequence: through + 1}
	if subject != "" {
		if err := checkLiteral(subject); err != nil {
			return err
		}
		request.Filter = l.natsSubject(subject)
	}
	_, err := l.conn.callStream(ctx, "PURGE", l.stream, request)
	return translateChange(err, "free space in the ledger of %s", l.sender)
}

func encodeLabelled(natsSubject string, message store.LedgerMessage) (*nats.Msg, error) {
	msg, err := encodeMessage(natsSubject, message.Message)
	if err != nil {
		return nil, err
	}
	label := message.Label
	text := fmt.Sprintf("%s %d %d %d %d", encodeName(label.Sender), label.Seqno, label.Position,
		label.Total, label.Revision)
	if label.Expires != 0 {
		text += " " + strconv.FormatUint(label.Expires, 10)
	}
	msg.Header.Set(labelHeader, text)
	return msg, nil
}

// decodeLabelled leaves the label zero if there is none, or a malformed one.
func decodeLabelled(subject string, header nats.Header, body []byte) store.LedgerMessage {
	message := store.LedgerMessage{Subject: subject}
	sender, rest, _ := strings.Cut(header.Get(labelHeader), " ")
	message.Message = decodeMessage(header, body)
	label := store.Label{Sender: decodeName(sender)}
	for _, field := range []*uint64{&label.Seqno, &label.Position, &label.Total, &label.Revision} {
		var text string
		var err error
		text, rest, _ = strings.Cut(rest, " ")
		if *field, err = strconv.ParseUint(text, 10, 64); err != nil {
			return message
		}
	}
	if expires, _, _ := strings.Cut(rest, " "); expires != "" {
		label.Expires, _ = strconv.ParseUint(expires, 10, 63) // unreadable is none, or the far future
	}
	message.Label = label
	return message
}
