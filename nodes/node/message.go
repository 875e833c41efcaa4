package node

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/nodes/certified"
)

// portable leaves out what only the message's old place could make sense of.
// A deduplication id goes too: ids of different senders could clash and drop a message.
func portable(message backend.Message) backend.Message {
	return backend.Message{
		Body: message.Body, Attributes: message.Attributes, GroupID: message.GroupID,
		Details: withoutDetails(message.Details,
			backend.TopicDetail, backend.ReplyDetail, backend.DeadLetterSourceDetail, timeLimitDetail, ErrorAttribute),
	}
}

// parcel is a message with what a FIFO destination needs besides.
type parcel struct {
	backend.Message
	// group is for a message that has none.
	group string
	// id is the same after a retry or a crash, and unlike that of any other message.
	id []string
}

// queuedID is a parcel's id for a message of the node's `from` queue. MQ's ids need not be unique, so the body counts too.
func (n *Node) queuedID(message backend.Message) []string {
	return []string{n.name, n.settings.From.String(), message.ID, message.SentAt.UTC().String(), string(message.Body)}
}

// fit gives a message for a FIFO queue or topic its group and its deduplication id.
func (d Destination) fit(p parcel) backend.Message {
	if d.onMachine() || !intake.IsFIFO(d.place(p.Message)) {
		return p.Message
	}
	if p.GroupID = cmp.Or(p.GroupID, p.group); !groupPattern().MatchString(p.GroupID) {
		p.GroupID = digest(p.GroupID)
	}
	p.DedupID = digest(p.id...)
	return p.Message
}

var groupPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[!-~]{1,128}$`) })

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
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
		message.Sequence, message.Durable = strconv.FormatUint(delivery.Seqno, 10), true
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

// withoutDetails copies the details that have none of the names.
func withoutDetails(details backend.Fields, names ...string) backend.Fields {
	return slices.DeleteFunc(slices.Clone(details), func(f backend.Field) bool { return slices.Contains(names, f.Name) })
}
