package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const holdSubjectPrefix = "qdesk.holds."

// holdStream is a journal of what readers did with messages. JetStream counts
// a message as in flight until it is delivered again, even when it was released
// or its hold ran out, so such a queue would show as empty. The journal
// corrects that figure, and tells a claim what readers hold. Delivery never depends on it.
var holdStream = jetstream.StreamConfig{
	Name: "QDESK_HOLDS", Subjects: []string{holdSubjectPrefix + "*"},
	MaxMsgsPerSubject: 4096, MaxBytes: 32 << 20,
}

// holdRecord says when messages are ready again, by the server's clock. Without a time, they are gone.
type holdRecord struct {
	Sequences []uint64 `json:"sequences"`
	// Deliveries are the consumer's numbers for them, in the record of a receive.
	// In that of a lock, see [queueLock.announce].
	Deliveries []uint64  `json:"deliveries,omitempty"`
	Until      time.Time `json:"until,omitzero"`
}

// decodeHold takes no record, or a damaged one, for one that holds nothing.
func decodeHold(data []byte) (record holdRecord) {
	_ = json.Unmarshal(data, &record)
	return record
}

// incarnationOf is empty for a queue from before there were incarnations.
func incarnationOf(readers *jetstream.ConsumerInfo) string {
	return cmp.Or(readers.Config.Metadata[incarnationKey], readers.Config.Description)
}

func holdSubject(readers *jetstream.ConsumerInfo) string {
	return holdSubjectPrefix + encodeName(readers.Stream+incarnationOf(readers))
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
func (c *Conn) countReturned(
	ctx context.Context, stream *jetstream.StreamInfo, readers *jetstream.ConsumerInfo,
) (int, error) {
	// A waiting reader would have been given them.
	if readers.NumAckPending == 0 || readers.NumWaiting > 0 && !readers.Paused || stream.State.Msgs == 0 {
		return 0, nil
	}
	holds, err := c.readHolds(ctx, readers, stream.State.FirstTime)
	if err != nil {
		return 0, err
	}
	returned := 0
	for sequence, hold := range holds.latest {
		if sequence >= stream.State.FirstSeq && !hold.confirmed && !hold.until.After(holds.now) {
			returned++
		}
	}
	return min(returned, readers.NumAckPending), nil
}

// holdJournal is what the journal says of a queue at one moment.
type holdJournal struct {
	now    time.Time
	latest map[uint64]recordedHold
	// unrecorded is the newest delivery that the journal lacks: another program's, or one whose record is
	// still on its way. It could be of any message, and its hold lasts no longer than to unrecordedUntil.
	unrecorded      uint64
	unrecordedUntil time.Time
}

// recordedHold is the latest record of one message.
type recordedHold struct {
	until     time.Time
	delivery  uint64
	confirmed bool
}

// mayBeHeld reports whether a reader may have a message that has been delivered.
func (j *holdJournal) mayBeHeld(sequence uint64) bool {
	hold := j.latest[sequence]
	return hold.until.After(j.now) || hold.delivery <= j.unrecorded && j.unrecordedUntil.After(j.now)
}

// readHolds reads the journal up to the moment of readers.
func (c *Conn) readHolds(ctx context.Context, readers *jetstream.ConsumerInfo, since time.Time) (*holdJournal, error) {
	journal := &holdJournal{
		now: readers.TimeStamp, latest: map[uint64]recordedHold{}, unrecorded: readers.Delivered.Consumer,
	}
	if last := readers.Delivered.Last; last != nil {
		journal.unrecordedUntil = last.Add(readers.Config.AckWait)
	}
	recorded := map[uint64]bool{}
	request := streamRequest{Since: &since, NextOn: holdSubject(readers)}
	for more := true; more; {
		page, err := c.scanPage(ctx, holdStream.Name, request)
		if err != nil && !isAny(err, noJournalErrors) {
			return nil, err
		}
		more = len(page) > 0
		for _, msg := range page {
			if more = !msg.storedAt.After(readers.TimeStamp); !more {
				break
			}
			record := decodeHold(msg.Data)
			journal.apply(record, msg.storedAt.Add(readers.Config.AckWait))
			for _, delivery := range record.Deliveries {
				recorded[delivery] = true
			}
			request.Sequence, request.Since = msg.sequence+1, nil
		}
	}
	for recorded[journal.unrecorded] {
		journal.unrecorded--
	}
	return journal, nil
}

// apply takes a confirm for a hold until confirmedBy:
// it is recorded first, and its reader may have died before making it.
func (j *holdJournal) apply(record holdRecord, confirmedBy time.Time) {
	for i, sequence := range record.Sequences {
		hold := j.latest[sequence]
		hold.until, hold.confirmed = record.Until, record.Until.IsZero()
		if hold.confirmed {
			hold.until = confirmedBy
		}
		if i < len(record.Deliveries) {
			hold.delivery = record.Deliveries[i]
		}
		j.latest[sequence] = hold
	}
}
