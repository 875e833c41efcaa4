package host

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"qdesk/backend"
	"qdesk/nodes/node"
)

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

// isFIFO reports whether a message would go to a FIFO queue or topic.
func (w *wire) isFIFO(message backend.Message) bool {
	return w.features.IsFIFO(w.destination.Place(message))
}

// fit gives a message for a FIFO queue or topic its group and its deduplication id.
func (w *wire) fit(p parcel) backend.Message {
	if !w.isFIFO(p.Message) {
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

// withAttributes replaces any attributes of the same names.
func withAttributes(message backend.Message, attributes ...backend.Attribute) backend.Message {
	for _, attribute := range attributes {
		message.Attributes = append(node.Without(message.Attributes, attribute.Name), attribute)
	}
	return message
}
