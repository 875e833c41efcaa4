package host

import (
	"fmt"
	"strings"
	"unicode"

	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/nodes/node"
)

// maxReason keeps a reason from making a message too large for `failure`.
const maxReason = 2 << 10

func (n *Node) reader() content.Reader {
	if n.host.Reader == nil {
		return content.Reader{}
	}
	return n.host.Reader(n.settings.Place())
}

// loadFormats finds a bad schema or a missing converter at the node's start, not in every message.
func (n *Node) loadFormats() (err error) {
	reader := n.reader()
	if n.conversion, err = n.settings.Conversion(reader); err != nil {
		return backend.AsInvalid(err)
	}
	for _, format := range n.settings.FormatsUsed(reader) {
		if _, err := reader.Named(format.Name); err != nil {
			return err
		}
	}
	return nil
}

// converted is a message with the body that the conversion made of its own. Of
// an MQ descriptor, the fields that do not describe the body stay, as details.
func (n *Node) converted(c node.Conversion, message backend.Message, body []byte) backend.Message {
	if c.ChangesBody() {
		n.converting.pass(message)
		message.Details = message.Details.Without(backend.DescriptorDetail, "format", "encoding", "ccsid")
	}
	message.Body = body
	return message
}

// reason is the whole of why a message failed, to go with the message and never to the log.
// It has none of the characters that SQS refuses, whatever it quotes.
func reason(cause error) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, shortened(backend.Tell(cause), maxReason))
}

// alsoFailed is a cause with why the message could not be set aside either. It is of that second error's kind.
func alsoFailed(cause error, aside *node.Destination, err error) error {
	both := backend.Describe(fmt.Errorf("%s; and to %s: %w", cause.Error(), aside, err))
	if backend.Describe(cause).Quote != "" {
		return both.WithQuote(cause)
	}
	return both
}
