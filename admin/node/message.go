package node

import (
	"slices"
	"strconv"

	"qdesk/admin/certified"
	"qdesk/backend"
)

// portable leaves out what only the message's old place could make sense of.
// A deduplication id goes too: ids of different senders could clash and drop a message.
func portable(message backend.Message) backend.Message {
	return backend.Message{Body: message.Body, Attributes: message.Attributes, GroupID: message.GroupID}
}

// labelled is a delivery's message with the attributes that say where it came
// from. They replace those of any node that it passed before.
func labelled(delivery certified.Delivery) backend.Message {
	message := portable(delivery.Message)
	reply := delivery.Message.Details.Get(backend.ReplyDetail)
	message.Attributes = without(message.Attributes, SubjectAttribute, SenderAttribute, SeqnoAttribute, ErrorAttribute)
	message.Attributes = append(message.Attributes, backend.TextAttribute(SubjectAttribute, delivery.Subject))
	if _, named := message.Attribute(ReplySubjectAttribute); reply.Known() && !named {
		message.Attributes = append(message.Attributes, backend.TextAttribute(ReplySubjectAttribute, reply.String()))
	}
	if delivery.Sender != "" {
		message.Attributes = append(message.Attributes, backend.TextAttribute(SenderAttribute, delivery.Sender))
	}
	if delivery.Certified {
		message.Sequence = strconv.FormatUint(delivery.Seqno, 10)
		message.Attributes = append(message.Attributes, backend.Attribute{Name: SeqnoAttribute, Type: backend.NumberType, Value: []byte(message.Sequence)})
	}
	return message
}

// withAttributes replaces any attributes of the same names.
func withAttributes(message backend.Message, attributes ...backend.Attribute) backend.Message {
	for _, attribute := range attributes {
		message.Attributes = append(without(message.Attributes, attribute.Name), attribute)
	}
	return message
}

// without copies the attributes that have none of the names.
func without(attributes []backend.Attribute, names ...string) []backend.Attribute {
	return slices.DeleteFunc(slices.Clone(attributes), func(a backend.Attribute) bool { return slices.Contains(names, a.Name) })
}
