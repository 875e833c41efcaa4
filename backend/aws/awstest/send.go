package awstest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"
)

const (
	maxDelaySeconds = 900
	dedupInterval   = 5 * time.Minute
)

type sendInput struct {
	entryInput
	MessageBody                                string
	MessageGroupID, MessageDeduplicationID     string
	DelaySeconds                               *int
	MessageAttributes, MessageSystemAttributes map[string]Attribute
}

func (in sendInput) message() Message {
	return Message{
		Body: in.MessageBody, Attributes: in.MessageAttributes, GroupID: in.MessageGroupID,
		DedupID: in.MessageDeduplicationID, TraceHeader: in.MessageSystemAttributes[traceHeader].StringValue,
	}
}

func (q *queue) sendBatch(c call, in batchInput[sendInput]) (object, error) {
	total := 0
	for _, e := range in.Entries {
		total += e.message().size()
	}
	if total > maxMessageBytes {
		return nil, refuse("BatchRequestTooLong", "Batch requests cannot be longer than %d bytes. You have sent %d bytes.",
			maxMessageBytes, total)
	}
	return batchOf((*queue).send)(q, c, in)
}

func (q *queue) send(_ call, in sendInput) (object, error) {
	delay, err := bounded("DelaySeconds", in.DelaySeconds, 0, maxDelaySeconds, q.attributes.number("DelaySeconds"))
	if err != nil {
		return nil, err
	}
	if q.fifo && in.DelaySeconds != nil {
		return nil, badValue("DelaySeconds is not valid for a message on a FIFO queue.")
	}
	for name, a := range in.MessageSystemAttributes {
		if name != traceHeader || a.DataType != "String" || a.StringValue == "" {
			return nil, badValue("The only system attribute that can be sent is a String named %s.", traceHeader)
		}
	}
	serial, err := q.accept(in.message(), time.Duration(delay)*time.Second)
	if err != nil {
		return nil, err
	}
	reply := object{"MessageId": uuid(serial), "MD5OfMessageBody": digest([]byte(in.MessageBody))}
	if len(in.MessageAttributes) > 0 {
		reply["MD5OfMessageAttributes"] = attributesDigest(in.MessageAttributes)
	}
	if len(in.MessageSystemAttributes) > 0 {
		reply["MD5OfMessageSystemAttributes"] = attributesDigest(in.MessageSystemAttributes)
	}
	if q.fifo {
		reply["SequenceNumber"] = sequenceNumber(serial)
	}
	return reply, nil
}

// sequenceNumber is too large for 64 bits, as AWS's are.
func sequenceNumber(serial int64) string { return fmt.Sprintf("2%019d", serial) }

// accept checks a message and stores it. A duplicate is dropped, and gets the serial of its original.
func (q *queue) accept(m Message, delay time.Duration) (serial int64, err error) {
	switch limit := q.attributes.number("MaximumMessageSize"); {
	case m.Body == "":
		return 0, refuse("MissingParameter", "The request must contain the parameter MessageBody.")
	case !isAllowedText(m.Body):
		return 0, refuse("InvalidMessageContents", "The message body holds a forbidden character.")
	case m.size() > limit:
		return 0, badValue("One or more parameters are invalid. Reason: Message must be shorter than %d bytes.", limit)
	case len(m.Attributes) > maxAttributes:
		return 0, badValue("Number of message attributes [%d] exceeds the allowed maximum [%d].",
			len(m.Attributes), maxAttributes)
	}
	if err := cmp.Or(checkAttributes(m.Attributes), m.settleIDs(q.fifo, q.attributes)); err != nil {
		return 0, err
	}
	serial = q.server.nextSerial()
	if original := q.accepted.original(m, q.attributes["DeduplicationScope"] == "messageGroup", serial,
		q.server.now()); original != serial {
		return original, nil
	}
	m.ID, m.Attributes = uuid(serial), withTrimmedNumbers(m.Attributes)
	q.enqueue(m, serial, delay)
	return serial, nil
}

func (q *queue) enqueue(m Message, serial int64, delay time.Duration) {
	now := q.server.now()
	m.SentAt = cmp.Or(m.SentAt, now)
	q.add(&stored{Message: m, serial: serial, visibleAt: now.Add(delay)}, now)
}

// settleIDs checks the group and deduplication ids for a queue or topic, and derives the latter
// from the body where that is on.
func (m *Message) settleIDs(fifo bool, settings attributes) error {
	if m.DedupID == "" && settings["ContentBasedDeduplication"] == "true" {
		m.DedupID = fmt.Sprintf("%x", sha256.Sum256([]byte(m.Body)))
	}
	switch {
	case fifo && m.GroupID == "":
		return refuse("MissingParameter", "The request must contain the parameter MessageGroupId.")
	case fifo && m.DedupID == "":
		return badValue("Either ContentBasedDeduplication must be enabled or MessageDeduplicationId provided.")
	case !fifo && m.DedupID != "":
		return badValue("MessageDeduplicationId is valid only for FIFO.")
	}
	return cmp.Or(checkToken("MessageGroupId", m.GroupID), checkToken("MessageDeduplicationId", m.DedupID))
}

// dedupWindow remembers deduplication ids, whatever becomes of their messages.
type dedupWindow map[dedupKey]acceptance

type dedupKey struct{ group, id string }

type acceptance struct {
	serial int64
	at     time.Time
}

// original returns the serial of the message that m repeats, or else m's own.
func (w dedupWindow) original(m Message, byGroup bool, serial int64, now time.Time) int64 {
	if m.DedupID == "" {
		return serial
	}
	key := dedupKey{id: m.DedupID}
	if byGroup {
		key.group = m.GroupID
	}
	if now.Sub(w[key].at) >= dedupInterval {
		w[key] = acceptance{serial, now}
	}
	return w[key].serial
}
