package nats

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

const (
	// logAppendedSubject wakes the log's followers.
	logAppendedSubject = "qdesk.log.appended"
	// maxEntrySize keeps one entry from pushing out thousands.
	maxEntrySize = 64 << 10
	maxEntryText = 2 << 10
)

// The activity log is two streams of one JSON entry a message, so that no
// flood of advisories can push out an admin entry.
var (
	advisoryStream = jetstream.StreamConfig{
		Name: "QDESK_LOG_ADVISORIES", Subjects: []string{"qdesk.log.advisories"}, MaxMsgs: 100_000, MaxBytes: 64 << 20,
	}
	adminStream = jetstream.StreamConfig{
		Name: "QDESK_LOG_ADMIN", Subjects: []string{"qdesk.log.admin"}, MaxMsgs: 50_000, MaxBytes: 32 << 20,
	}
)

// AppendLog stores entries. One that is too large loses its fields, and says so.
func (c *Conn) AppendLog(ctx context.Context, entries []backend.Entry) error {
	var admin, advisories []*nats.Msg
	for _, entry := range entries {
		data, err := encodeEntry(entry)
		if err != nil {
			return backend.Errorf(backend.Invalid, "encode log entry %s: %w", entry.Name, err)
		}
		if entry.Source == backend.SourceAdmin {
			admin = append(admin, &nats.Msg{Subject: adminStream.Subjects[0], Data: data})
		} else {
			advisories = append(advisories, &nats.Msg{Subject: advisoryStream.Subjects[0], Data: data})
		}
	}
	err := c.appendJournal(ctx, adminStream, admin...)
	if err == nil {
		err = c.appendJournal(ctx, advisoryStream, advisories...)
	}
	if err == nil {
		err = c.nc.Publish(logAppendedSubject, nil)
	}
	return translate(err, "write the activity log")
}

func encodeEntry(entry backend.Entry) ([]byte, error) {
	data, err := backend.MarshalJSON(entry)
	if len(data) <= maxEntrySize {
		return data, err
	}
	entry.Name = entry.Name[:min(len(entry.Name), maxEntryText)]
	entry.Summary = entry.Summary[:min(len(entry.Summary), maxEntryText)]
	entry.Fields = backend.Fields{{Name: "truncated_from_bytes", Value: backend.Int(len(data))}}
	return backend.MarshalJSON(entry)
}
