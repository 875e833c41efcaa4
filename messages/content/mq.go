package content

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

// IsMQ reports whether a message came from IBM MQ.
func IsMQ(message backend.Message) bool {
	_, isMQ := mqmsg.Describe(message)
	return isMQ
}

// DeadLetterReason is why MQ could not deliver a message, or "".
func DeadLetterReason(message *backend.Message) string {
	return message.Details.Get(mqmsg.ReasonDetail).String()
}

const ccsidLayer = "ccsid"

// ReadMQ reads the bytes of an IBM MQ message by its descriptor.
func (r Reader) ReadMQ(md mq.Descriptor, data []byte) *Content {
	return r.Read(mqmsg.Raw(md, data))
}

// readMQ takes off the headers and the character set. It reports whether MQ's own structures were all there is.
func (c *Content) readMQ(md mq.Descriptor) bool {
	parts := mq.Read(md, c.Data, c.reader.CCSID)
	c.Data, c.MQ = parts.Data, &parts
	for _, header := range parts.HeaderFields() {
		c.Layers = append(c.Layers, &Format{Name: "mq-header", Title: strings.TrimSuffix(header.Name, " header")})
	}
	if !bytes.Equal(parts.Data, parts.Body) {
		c.Layers = append(c.Layers, &Format{Name: ccsidLayer, Title: fmt.Sprint("CCSID ", parts.CCSID)})
	}
	if parts.Problem != nil {
		c.Err = fmt.Errorf("Shown as stored: %w", parts.Problem) //nolint:staticcheck // It stands alone in the pane.
	}
	if parts.Kind == "" {
		return false
	}
	c.format = &Format{Name: strings.ReplaceAll(strings.ToLower(parts.Kind), " ", "-"), Title: parts.Kind}
	if parts.Kind != "PCF" {
		c.format.Encode = encodeJMS
	}
	c.Tree = mqTree(&parts)
	return true
}

// unconvert undoes a change of character set, which would spoil binary fields.
func (c *Content) unconvert() {
	// Binary fields start as a byte order mark does by chance, and a converter reads a declared encoding itself.
	if last := len(c.Layers) - 1; last >= 0 && (c.Layers[last] == UTF16 || c.Layers[last] == xmlCharset) {
		c.Data, c.outer, c.Layers = c.outer[len(c.outer)-1], c.outer[:len(c.outer)-1], c.Layers[:last]
		c.Unwrapped, c.depth = len(c.outer) > 0, c.depth-1
	}
	if c.MQ == nil || c.Unwrapped {
		return
	}
	raw := *c.MQ
	raw.Data, raw.IsText = raw.Body, false
	c.Data, c.MQ = raw.Body, &raw
	c.Layers = slices.DeleteFunc(slices.Clone(c.Layers), func(f *Format) bool { return f.Name == ccsidLayer })
}

// behindHeaders is the whole of a message whose body is now that data.
func (c *Content) behindHeaders(data []byte) ([]byte, error) {
	if c.MQ == nil {
		return data, nil
	}
	body, err := c.MQ.Store(data)
	return slices.Concat(c.message.Body[:len(c.message.Body)-len(c.MQ.Body)], body), err
}

// Headers are those in front of an IBM MQ body, in words.
func (c *Content) Headers() Node {
	if c.MQ == nil {
		return Node{}
	}
	return Words(c.MQ.HeaderFields()...)
}

// Words is the tree of MQ's structures in words.
func Words(fields ...mq.Field) Node {
	return Node{Kind: Object, Len: len(fields), Child: func(i int) Node {
		node := Words(fields[i].Children...)
		node.Name, node.Text = fields[i].Name, fields[i].Value
		if fields[i].Children == nil {
			node.Kind = String
		}
		return node
	}}
}

// mqTree keeps the numbers and booleans of a JMS body. PCF's values are the words shown.
func mqTree(parts *mq.Reading) *Node {
	tree := Words(parts.Fields...)
	if parts.Kind == "JMS stream" {
		tree.Kind = List
	}
	if parts.Members != nil {
		tree.Child = func(i int) Node {
			member, words := parts.Members[i], parts.Fields[i]
			node := Node{Kind: jmsKinds[member.Type], Name: member.Name, Label: words.Name, Text: words.Value}
			if member.Null {
				node.Kind = Null
			}
			return node
		}
	}
	if tree.Text = parts.Summary; tree.Text == "" {
		tree.Text = strings.TrimSpace(parts.Kind + " " + pairs(Words(parts.Fields...)))
	}
	return &tree
}

// pairs is the single values among a node's children, as name=value.
func pairs(n Node) string {
	var words []string
	for i := range n.Len {
		if child := n.Child(i); child.Kind < Object {
			words = append(words, child.Name+"="+child.Text)
		}
	}
	return strings.Join(words, " ")
}
