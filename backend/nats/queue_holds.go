package nats

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const holdSubjectPrefix = "qdesk.holds."

// holdStream is a journal of what readers did with messages. JetStream counts
// a message as in flight until it is delivered again, even when it was released
// or its hold ran out, so such a queue would show as empty. The journal only
// corrects that figure: delivery never depends on it.
var holdStream = jetstream.StreamConfig{
	Name: "QDESK_HOLDS", Subjects: []string{holdSubjectPrefix + "*"},
	MaxMsgsPerSubject: 4096, MaxBytes: 32 << 20,
}

// holdRecord says when messages are ready again. Without a time, they are gone.
type holdRecord struct {
	Sequences []uint64  `json:"sequences"`
	Until     time.Time `json:"until,omitzero"`
}

func holdSubject(readers *jetstream.ConsumerInfo) string {
	return holdSubjectPrefix + encodeName(readers.Stream+readers.Config.Metadata[incarnationKey])
}

func (c *Conn) recordHold(ctx context.Context, readers *jetstream.ConsumerInfo, record holdRecord) {
	if len(record.Sequences) == 0 {
		return
	}
	data, err := json.Marshal(record)
	if err == nil {
		err = c.appendJournal(ctx, holdStream, &nats.Msg{Subject: holdSubject(readers), Data: data})
	}
	if err != nil {
		c.log.Debug("record a hold", "stream", readers.Stream, "error", err)
	}
}

// countReturned counts the messages that JetStream has as in flight, and that are ready again.
func (c *Conn) countReturned(ctx context.Context, stream *jetstream.StreamInfo, readers *jetstream.ConsumerInfo) (int, error) {
	// A waiting reader would have been given them.
	if readers.NumAckPending == 0 || readers.NumWaiting > 0 || stream.State.Msgs == 0 {
		return 0, nil
	}
	holds, err := c.readHolds(ctx, readers, stream.State.FirstTime)
	if err != nil {
		return 0, err
	}
	returned, now := 0, time.Now()
	for sequence, until := range holds {
		if sequence >= stream.State.FirstSeq && !until.IsZero() && !until.After(now) {
			returned++
		}
	}
	return min(returned, readers.NumAckPending), nil
}

// readHolds gives the latest time recorded for each message, up to the moment of readers.
func (c *Conn) readHolds(ctx context.Context, readers *jetstream.ConsumerInfo, since time.Time) (map[uint64]time.Time, error) {
	holds := map[uint64]time.Time{}
	for from := (scanStart{Time: &since}); ; {
		page, err := c.scanPage(ctx, holdStream.Name, holdSubject(readers), from)
		if err != nil && !errors.Is(err, nats.ErrNoResponders) {
			return nil, err
		}
		if len(page) == 0 {
			return holds, nil
		}
		for _, msg := range page {
			if msg.storedAt.After(readers.TimeStamp) {
				return holds, nil
			}
			var record holdRecord
			_ = json.Unmarshal(msg.Data, &record) // a damaged record names no message
			for _, sequence := range record.Sequences {
				holds[sequence] = record.Until
			}
			from = scanStart{Sequence: msg.sequence + 1}
		}
	}
}
