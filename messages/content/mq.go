package content

import (
	"bytes"
	"fmt"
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

// ReadMQ reads the bytes of an IBM MQ message by its descriptor.
func (r Reader) ReadMQ(md mq.Descriptor, data []byte) *Content {
	parts := mq.Read(md, data, r.CCSID)
	c := &Content{Data: parts.Data, MQ: &parts}
	for _, header := range parts.HeaderFields() {
		c.Layers = append(c.Layers, &Format{Name: "mq-header", Title: strings.TrimSuffix(header.Name, " header")})
	}
	if !bytes.Equal(parts.Data, parts.Body) {
		c.Layers = append(c.Layers, &Format{Name: "ccsid", Title: fmt.Sprint("CCSID ", parts.CCSID)})
	}
	if parts.Problem != nil {
		c.Err = fmt.Errorf("Shown as stored: %w", parts.Problem) //nolint:staticcheck // It stands alone in the pane.
	}
	if parts.Kind == "" {
		return r.read(c)
	}
	c.format = &Format{Name: strings.ReplaceAll(strings.ToLower(parts.Kind), " ", "-"), Title: parts.Kind}
	c.Tree = mqTree(&parts)
	return c
}

// Unconverted is Data before any change of character set, which would spoil binary fields.
func (c *Content) Unconverted() []byte {
	if c.MQ != nil && !c.Unwrapped {
		return c.MQ.Body
	}
	return c.Data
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

var jmsKinds = map[string]Kind{
	"boolean": Bool, "i1": Number, "i2": Number, "i4": Number, "i8": Number, "int": Number, "r4": Number, "r8": Number,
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
