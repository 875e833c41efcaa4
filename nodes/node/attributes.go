package node

import (
	"slices"
	"strconv"

	"qdesk/backend"
	"qdesk/nodes/certified"
)

// The attributes that an input node puts on a message.
const (
	SubjectAttribute = "rv_subject"
	// SenderAttribute is there when a certified sender sent the message.
	SenderAttribute = "rv_sender"
	// SeqnoAttribute is there when the message came certified.
	SeqnoAttribute = "rv_seqno"
	// ReplySubjectAttribute is there when the sender named a subject for the reply.
	ReplySubjectAttribute = "rv_reply_subject"
	// ErrorAttribute says why a message went to `failure` or `catch`.
	ErrorAttribute = "rv_error"
)

// The attributes that, with SubjectAttribute, steer an output node that has [Overrides].
const (
	ExchangeAttribute = "rv_exchange"
	FieldAttribute    = "rv_field"
)

// The attributes that a receive node puts on a message.
const (
	// JobAttribute is there when the node has a job_id.
	JobAttribute = "qdesk_job_id"
	// ReceiptAttribute is there under confirm: manual.
	ReceiptAttribute = "qdesk_receipt"
	// FailureAttribute says why a message went to `failure`.
	FailureAttribute = "qdesk_error"
)

// Portable leaves out what only the message's old place could make sense of.
// A deduplication id goes too: ids of different senders could clash and drop a message.
func Portable(message backend.Message) backend.Message {
	return backend.Message{
		Body: message.Body, Attributes: message.Attributes, GroupID: message.GroupID,
		Details: message.Details.Without(
			backend.TopicDetail, backend.ReplyDetail, backend.DeadLetterSourceDetail, timeLimitDetail, ErrorAttribute),
	}
}

// Labelled is a delivery's message with the attributes that say where it came
// from. They replace those of any node that it passed before.
func Labelled(delivery certified.Delivery) backend.Message {
	message := Portable(delivery.Message)
	reply := delivery.Message.Details.Get(backend.ReplyDetail)
	message.Attributes = Without(message.Attributes, SubjectAttribute, SenderAttribute, SeqnoAttribute, ErrorAttribute)
	message.Attributes = append(message.Attributes, backend.TextAttribute(SubjectAttribute, delivery.Subject))
	if _, named := message.Attribute(ReplySubjectAttribute); reply.Known() && !named {
		message.Attributes = append(message.Attributes, backend.TextAttribute(ReplySubjectAttribute, reply.String()))
	}
	if delivery.Sender != "" {
		message.Attributes = append(message.Attributes, backend.TextAttribute(SenderAttribute, delivery.Sender))
	}
	if delivery.Certified {
		message.Sequence, message.Durable = strconv.FormatUint(delivery.Seqno, 10), true
		message.Attributes = append(message.Attributes, backend.Attribute{
			Name: SeqnoAttribute, Type: backend.NumberType, Value: []byte(message.Sequence),
		})
	}
	return message
}

// Without copies the attributes that have none of the names.
func Without(attributes []backend.Attribute, names ...string) []backend.Attribute {
	return slices.DeleteFunc(slices.Clone(attributes), func(a backend.Attribute) bool {
		return slices.Contains(names, a.Name)
	})
}
