package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/nodes/node"
)

// wire is a terminal, with what it is connected to.
type wire struct {
	node *Node
	// advisory is logged for each message that is diverted here.
	advisory    string
	destination *node.Destination
	terminal    terminal
	features    backend.Features
}

// openWire returns nil for a terminal that the settings leave out.
func (n *Node) openWire(ctx context.Context, key, advisory string, destination *node.Destination) (*wire, error) {
	if destination == nil {
		return nil, nil
	}
	opened, err := n.openTerminal(ctx, *destination)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", key, destination, err)
	}
	return &wire{n, advisory, destination, opened, backend.FeaturesOf(opened)}, nil
}

func (n *Node) openFailure(ctx context.Context) (*wire, error) {
	return n.openWire(ctx, "failure", "DESTINATION.FAILURE", n.settings.Failure)
}

// deliver is one attempt, with a time limit of its own: a `to` that hangs must not use up that of `catch`.
func (w *wire) deliver(ctx context.Context, message parcel) error {
	ctx, cancel := attempt(ctx)
	defer cancel()
	began := time.Now()
	err := w.terminal.store(ctx, w.fit(message))
	w.node.traceService("STORE", "%s answered in %s, stored: %t", w.destination,
		time.Since(began).Round(time.Microsecond), err == nil)
	return err
}

// divert delivers a message with the reason why it came here, and warns of it.
func (w *wire) divert(ctx context.Context, message parcel, cause error) error {
	message.Message = withAttributes(message.Message, backend.TextAttribute(node.ErrorAttribute, reason(cause)))
	if err := w.deliver(ctx, message); err != nil {
		return alsoFailed(cause, w.destination, err)
	}
	w.node.announce(backend.ClassWarn, w.advisory, fmt.Sprintf("%s; it went to %s", cause, w.destination), nil)
	return nil
}

// parcel is a message with what a FIFO destination needs besides.
type parcel struct {
	backend.Message
	// group is for a message that has none.
	group string
	// id is the same after a retry or a crash, and unlike that of any other message.
	id []string
}

// queuedID is a parcel's id for a message of the node's `from` queue.
// MQ's ids need not be unique, so the body counts too.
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
