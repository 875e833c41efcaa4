// Package content is the one reading of a message's body, for display and search. It takes off
// the wrappers that senders and brokers add, and never changes the bytes that it is given: those
// are what is moved, saved and copied.
package content

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/backend/snsmsg"
	"qdesk/codec/mq"
)

// The limits of unwrapping. Past one it stops, and Content.Err says so.
const (
	MaxInflated = 16 << 20 // bytes out of all the gzip layers of one body
	MaxLayers   = 8
)

var (
	errTooManyLayers  = fmt.Errorf("more than %d layers", MaxLayers)
	errInflatesTooFar = fmt.Errorf("it inflates past %d MiB", MaxInflated>>20)
)

// Format is one way of writing a body: a wrapper around other bytes, or fields. Its function is given
// the reading so far, from many goroutines, and returns nil and no error for bytes of another format.
type Format struct {
	// Name is for programs and --as, and does not change. Title, if set, is for people.
	Name, Title string
	Unwrap      func(*Content) (inner []byte, err error)
	Decode      func(*Content) (*Node, error)
}

func (f *Format) String() string { return cmp.Or(f.Title, f.Name) }

// Reader says how bodies are read. The zero Reader knows the formats that need no settings.
type Reader struct {
	// As is the format that the operator chose, if any. It is tried before Formats.
	As      *Format
	Formats []*Format
	// CCSID, unless 0, is the character set of an IBM MQ body, whatever the message says.
	CCSID int32
}

// Content is what a body holds.
type Content struct {
	// Layers were taken off in this order, which left Data.
	Layers []*Format
	Data   []byte
	// Unwrapped says that more than MQ's headers and character set came off.
	Unwrapped bool
	// Tree is nil for JSON, XML, text and binary, which are read from Data as they are spelled.
	Tree *Node
	// MQ is set for a message from IBM MQ.
	MQ *mq.Reading
	// Envelope is the outermost SNS envelope, if there was one.
	Envelope *snsmsg.Envelope
	// Err says what could not be read. The rest is still of use.
	Err error

	format   *Format
	inflated int
}

// Read takes off MQ's headers, then wrappers in any order, and decodes what is inside.
func (r Reader) Read(message backend.Message) *Content {
	if md, isMQ := mqmsg.Describe(message); isMQ {
		return r.ReadMQ(md, message.Body)
	}
	return r.read(&Content{Data: message.Body})
}

// read tries the formats in order, and starts again inside each wrapper.
func (r Reader) read(c *Content) *Content {
	formats := append(append([]*Format{Gzip, SNS, Base64, r.As}, r.Formats...), tibrvFormat)
	for depth := 0; slices.ContainsFunc(formats, func(f *Format) bool { return c.try(f, depth) }) && c.Tree == nil; {
		depth++
	}
	return c
}

// try reports whether the format could read Data.
func (c *Content) try(f *Format, depth int) bool {
	if f == nil {
		return false
	}
	if f.Decode != nil {
		tree, err := f.Decode(c)
		if err != nil {
			c.Err = errors.Join(c.Err, err)
		} else if tree != nil {
			c.Tree, c.format = tree, f
		}
		return c.Tree != nil
	}
	inner, err := f.Unwrap(c)
	if inner != nil && depth == MaxLayers {
		err = errTooManyLayers
	}
	if err != nil {
		c.Err = errors.Join(c.Err, fmt.Errorf("%s not unwrapped: %w", f, err))
	} else if inner != nil {
		c.Layers, c.Data, c.Unwrapped = append(c.Layers, f), inner, true
	}
	return inner != nil && err == nil
}

// Format is that of Data. It is found only when asked for, which spares a search one pass over the body.
func (c *Content) Format() *Format {
	if c.Tree != nil {
		return c.format
	}
	return Detect(c.Data)
}

// PastLimit reports whether a limit stopped the reading, rather than damage: there is content that was not seen.
func (c *Content) PastLimit() bool {
	return errors.Is(c.Err, errTooManyLayers) || errors.Is(c.Err, errInflatesTooFar)
}

// Steps names the way from the bytes as stored to what they hold.
func (c *Content) Steps() string {
	var steps strings.Builder
	for _, layer := range c.Layers {
		steps.WriteString(layer.String() + " › ")
	}
	return steps.String() + c.Format().String()
}

// Attributes are those in an SNS envelope, then the message's own.
func (c *Content) Attributes(message backend.Message) []backend.Attribute {
	return append(c.Envelope.Attributes(), message.Attributes...)
}

// DeadLetterSource is the queue that a dead letter came from, without the rest of any ARN.
func DeadLetterSource(message *backend.Message) string {
	source := message.Details.Get(backend.DeadLetterSourceDetail).String()
	return source[strings.LastIndex(source, ":")+1:]
}

// AttributeText is an attribute's value, in hex if it is binary.
func AttributeText(attribute backend.Attribute) string {
	if attribute.BaseType() == backend.BinaryType {
		return "0x" + hex.EncodeToString(attribute.Value)
	}
	return string(attribute.Value)
}
