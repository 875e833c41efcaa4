package nats

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// One page of a scan. The server goes over the byte limit by at most one message.
const (
	pageMessages = 1024
	pageBytes    = 4 << 20
)

// replicaLag is the pause before a replica that was behind is asked again.
const replicaLag = 10 * time.Millisecond

// scanStart says where a page begins: at a sequence number, or at a time.
type scanStart struct {
	Sequence uint64     `json:"seq,omitempty"`
	Time     *time.Time `json:"start_time,omitempty"`
}

// scannedMessage is a stored message, read without a consumer.
type scannedMessage struct {
	*nats.Msg
	sequence uint64
	storedAt time.Time
	// unreadable says why it has no content.
	unreadable error
}

func directSubject(stream string) string { return jetstream.DefaultAPIPrefix + "DIRECT.GET." + stream }

// scanPage reads the next messages on a subject of a stream that allows direct
// gets, and changes nothing. A missing stream is nats.ErrNoResponders.
func (c *Conn) scanPage(ctx context.Context, stream, subject string, from scanStart) ([]scannedMessage, error) {
	for {
		page, err := c.scanReplica(ctx, stream, subject, from)
		if len(page) > 0 || err != nil || c.embedded || from.Time != nil {
			return page, err
		}
		// Any replica may have answered, and one that lags must not end a scan early.
		if more, err := c.leaderHas(ctx, stream, subject, from.Sequence); !more {
			return nil, err
		}
		if err := backend.Pause(ctx, replicaLag); err != nil {
			return nil, err
		}
	}
}

func (c *Conn) scanReplica(ctx context.Context, stream, subject string, from scanStart) ([]scannedMessage, error) {
	request, err := json.Marshal(struct {
		scanStart
		Subject  string `json:"next_by_subj"`
		Batch    int    `json:"batch"`
		MaxBytes int    `json:"max_bytes"`
	}{from, subject, pageMessages, pageBytes})
	if err != nil {
		return nil, err
	}
	msgs, err := c.gather(ctx, directSubject(stream), request, pageMessages)
	if err != nil {
		return nil, err
	}
	return scanned(msgs)
}

// scanned reads the headers that a direct get adds.
func scanned(msgs []*nats.Msg) ([]scannedMessage, error) {
	page := make([]scannedMessage, len(msgs))
	for i, msg := range msgs {
		sequence, sequenceErr := strconv.ParseUint(lastValue(msg.Header, jetstream.SequenceHeader), 10, 64)
		storedAt, timeErr := time.Parse(time.RFC3339Nano, lastValue(msg.Header, jetstream.TimeStampHeaer))
		if err := errors.Join(sequenceErr, timeErr); err != nil {
			return nil, err
		}
		msg.Subject = lastValue(msg.Header, jetstream.SubjectHeader)
		page[i] = scannedMessage{Msg: msg, sequence: sequence, storedAt: storedAt}
	}
	return page, nil
}

// lastValue finds the server's header behind any that the message had of the same name.
func lastValue(header nats.Header, key string) string {
	values := header.Values(key)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}
