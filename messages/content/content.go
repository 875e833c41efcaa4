// Package content is the one reading of a message's body, for display, search and repair. It takes
// off the wrappers that senders and brokers add, and can put them on again around a changed value.
// It never changes the bytes that it is given: those are what is moved, saved and copied.
package content

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"qdesk/backend"
	"qdesk/backend/snsmsg"
	"qdesk/codec/jsondoc"
	"qdesk/codec/mq"
	"qdesk/codec/xmldoc"
)

// The limits of unwrapping. Past one it stops, and Content.Err says so.
const (
	MaxInflated = 16 << 20 // bytes out of all the compressed layers of one body
	maxLayers   = 8
	maxOpened   = 50_000 // strings of JSON that hold more
)

// LimitError says that a limit stopped a reading, rather than damage: there is content that was not seen.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// The limits that a format can meet too.
var (
	ErrInflatesTooFar = LimitError(fmt.Sprintf("it inflates past %d MiB", MaxInflated>>20))
	ErrTooManyValues  = LimitError(jsondoc.ErrTooMany.Error())
)

var (
	errTooManyLayers = LimitError(fmt.Sprintf("more than %d layers", maxLayers))
	errTooManyOpened = LimitError(fmt.Sprintf("more than %d of its strings are wrapped", maxOpened))
)

// Content is what a body holds. It is for one goroutine at a time.
type Content struct {
	// Layers were taken off in this order, which left Data.
	Layers []*Format
	Data   []byte
	// Unwrapped says that more than MQ's headers and character set came off.
	Unwrapped bool
	// Tree is nil for JSON, XML, text and binary, which are read from Data as they are spelled.
	Tree *Node
	// Chosen is the format that the operator or the settings named, if any, whether or not the body fits it.
	Chosen *Format
	// MQ is set for a message from IBM MQ.
	MQ *mq.Reading
	// Envelope is the outermost SNS envelope, if there was one.
	Envelope *snsmsg.Envelope
	// Err says what could not be read. It may quote the body. The rest is still of use.
	Err error

	reader  Reader
	message backend.Message
	// outer is what each of the last Layers was taken off. MQ's, which come first, have none.
	outer [][]byte
	// misfit is why the body is not in the Chosen format.
	misfit error
	// depth counts the layers around Data. Spent is shared with the strings that hold others.
	depth int
	spent *budget

	// These are found when first asked for, which spares a search a pass over the body.
	format *Format
	xml    *xmldoc.Document
	inner  *[]Inner
}

// budget is what one body has used of the limits.
type budget struct{ inflated, opened int }

// Format is that of Data.
func (c *Content) Format() *Format {
	if c.format == nil {
		c.format, c.xml = detect(c.Data)
	}
	return c.format
}

// Fits says why the body is not wholly in the Chosen format, or nil.
func (c *Content) Fits() error { return c.misfit }

// Unread says why some of what the body holds is not known, or nil. JSON that only misses its schema is known.
func (c *Content) Unread() error {
	if c.misfit != nil && c.Chosen.Check != nil && c.Format() == JSON {
		return nil
	}
	return c.Err
}

// Message is the one that was read.
func (c *Content) Message() backend.Message { return c.message }

// PastLimit reports whether an error of a reading is a [LimitError].
func PastLimit(err error) bool {
	_, is := errors.AsType[LimitError](err)
	return is
}

func (c *Content) fail(err error) {
	if err != nil {
		c.Err = errors.Join(c.Err, err)
	}
}

const guessMark = " (a guess)"

// Steps names the way from the bytes as stored to what they hold.
func (c *Content) Steps() string {
	var steps []string
	for _, format := range c.formats() {
		steps = append(steps, format.String())
		if format.Guess {
			steps[len(steps)-1] += guessMark
		}
	}
	return strings.Join(steps, " › ")
}

// formats are the Layers and then that of Data.
func (c *Content) formats() []*Format {
	last := c.Format()
	if c.Chosen != nil && c.Chosen.Check != nil && c.misfit == nil {
		last = c.Chosen
	}
	return append(c.Layers[:len(c.Layers):len(c.Layers)], last)
}

// Summary is a reading as programs get it.
type Summary struct {
	// Layers end with the format of the value.
	Layers []string `json:"layers"`
	// Format is the name of the chosen format.
	Format backend.OptionalText `json:"format"`
	// Guessed says that some of the reading goes by the look of the bytes alone.
	Guessed bool                 `json:"guessed"`
	Value   backend.Value        `json:"value"`
	Error   backend.OptionalText `json:"error"`
}

// Summary has no value for binary data.
func (c *Content) Summary() Summary {
	summary := Summary{Guessed: len(c.Inner()) > 0}
	for _, format := range c.formats() {
		summary.Layers = append(summary.Layers, cmp.Or(format.Type, format.Name))
		summary.Guessed = summary.Guessed || format.Guess
	}
	if c.Chosen != nil {
		summary.Format = backend.OptionalText(c.Chosen.Name)
	}
	view, err := c.Shown()
	if err = cmp.Or(c.Err, err); err != nil {
		summary.Error = backend.OptionalText(err.Error())
	}
	if c.Format() != Binary && view.Data != nil {
		summary.Value = backend.Document(view.JSON())
	}
	return summary
}

// Attributes are those in an SNS envelope, then the message's own.
func (c *Content) Attributes() []backend.Attribute {
	return append(c.Envelope.Attributes(), c.message.Attributes...)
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

// AttributesLine writes attributes as --attr takes them.
func AttributesLine(message backend.Message) string {
	words := make([]string, len(message.Attributes))
	for i, attribute := range message.Attributes {
		name := attribute.Name
		if attribute.Type != backend.StringType {
			name += ":" + attribute.Type
		}
		words[i] = name + "=" + AttributeText(attribute)
	}
	return strings.Join(words, " ")
}
