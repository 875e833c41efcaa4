package nats

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend/store"
)

// The records of all ledgers are one stream that keeps the last message of each
// cmrecord.<sender>.<key>. Unlike a KV bucket it can be asked what changed since a revision.
const (
	recordStream = "QDESK_LEDGER-RECORDS"
	recordPrefix = "cmrecord."
)

func (l *ledger) recordSubject(keyToken string) string {
	return recordPrefix + l.token + "." + keyToken
}

// LedgerNames lists the senders that have a record of that key.
func (c *Conn) LedgerNames(ctx context.Context, key string) ([]string, error) {
	subjects, err := c.subjectsOf(ctx, recordStream, recordPrefix+"*."+encodeName(key))
	var names []string
	for _, natsSubject := range subjects {
		names = append(names, decodeName(strings.Split(natsSubject, ".")[1]))
	}
	slices.Sort(names)
	return names, translate(err, "list the ledgers")
}

func (l *ledger) Records(ctx context.Context, after uint64) ([]store.LedgerRecord, error) {
	replies, err := l.conn.readRecords(ctx, recordStream, l.recordSubject("*"), after)
	if err != nil {
		return nil, translate(err, "read the ledger of %s", l.sender)
	}
	var records []store.LedgerRecord
	for _, reply := range replies {
		key := decodeName(strings.TrimPrefix(reply.Subject, l.recordSubject("")))
		records = append(records, store.LedgerRecord{Key: key, Value: reply.Data, Revision: reply.sequence})
	}
	return records, nil
}

func (l *ledger) Write(ctx context.Context, records []store.LedgerRecord) error {
	once := func(ctx context.Context) error { return l.writeRecords(ctx, records) }
	write := func() error { return l.conn.acrossFailover(ctx, once) }
	// A guarded write that had landed would be refused the second time, as if someone else had made it.
	if slices.ContainsFunc(records, func(record store.LedgerRecord) bool { return record.Guarded }) {
		write = func() error { return once(ctx) }
	}
	err := retryUnheard(ctx, write)
	if apiCode(err) == jetstream.JSErrCodeStreamNotFound {
		if err = l.conn.createRecordStream(ctx); err == nil {
			err = retryUnheard(ctx, write)
		}
	}
	return l.writeError(err)
}

func (l *ledger) writeRecords(ctx context.Context, records []store.LedgerRecord) error {
	messages := make([]*nats.Msg, len(records))
	for i, record := range records {
		messages[i] = &nats.Msg{Subject: l.recordSubject(encodeName(record.Key)), Data: record.Value}
		if record.Guarded {
			messages[i].Header = nats.Header{jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(record.Revision, 10)}}
		}
	}
	revisions, err := l.conn.storeAll(ctx, recordStream, messages)
	for i, revision := range revisions {
		records[i].Revision = revision
	}
	return err
}

func (c *Conn) createRecordStream(ctx context.Context) error {
	err := c.createStream(ctx, jetstream.StreamConfig{
		Name: recordStream, Subjects: []string{recordPrefix + ">"}, MaxMsgsPerSubject: 1, AllowDirect: true,
		Discard: jetstream.DiscardNew, // in case the account requires a size limit
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil // another process came first, with other replicas
	}
	return err
}

func (l *ledger) Forget(ctx context.Context, record store.LedgerRecord) error {
	cut := streamRequest{Filter: l.recordSubject(encodeName(record.Key)), Sequence: record.Revision + 1}
	_, err := l.conn.callStream(ctx, "PURGE", recordStream, cut)
	return translateChange(err, "tidy the ledger of %s", l.sender)
}
