package tuple

import (
	"errors"
	"fmt"
	"slices"
)

// Class is a message class: the form that a row takes in a message.
type Class string

// The classes.
const (
	Map    Class = "map"
	Stream Class = "stream"
	Bytes  Class = "bytes"
	XML    Class = "xml"
	WBE    Class = "wbe"
	WBE22  Class = "wbe22"
	Text   Class = "text"
	Empty  Class = "empty"
)

// Classes lists them all.
var Classes = []Class{Map, Stream, Bytes, XML, WBE, WBE22, Text, Empty}

// IsText reports whether JMS carries the class as a text message.
func (c Class) IsText() bool { return c == XML || c == WBE || c == WBE22 || c == Text }

// JMSType is what a JMS reader finds in the Msd of the RFH2's mcd folder.
func (c Class) JMSType() string {
	switch {
	case c.IsText():
		return "jms_text"
	case c == Empty:
		return "jms_none"
	}
	return "jms_" + string(c)
}

// Attribute is one entry of a native schema.
type Attribute struct {
	Name string
	Type Native
	// Length counts only if HasLength. In a bytes message -2, -4 and -8 are the sizes of a length prefix.
	Length    int
	HasLength bool
}

// Layout says how rows become message bodies.
type Layout struct {
	Class Class
	// Attributes are the native schema: which columns are sent, and in what order. With none, all are.
	Attributes []Attribute
	// Schema is that of the rows. With none, see [Layout.Columns].
	Schema Schema
	// LittleEndian is the byte order of a bytes message.
	LittleEndian bool
	// Event names the event of a wbe or wbe22 message.
	Event string
}

// maxLength is the largest MQ message.
const maxLength = 100 << 20

// Columns is the schema of the rows: the given one, or else the native schema's.
func (l Layout) Columns() Schema {
	if l.Schema != nil {
		return l.Schema
	}
	var schema Schema
	for _, attribute := range l.Attributes {
		schema = append(schema, Column{attribute.Name, attribute.Type.Type()})
	}
	return schema
}

// Problem is a mistake in a layout.
type Problem struct {
	// Attribute is the index of the attribute at fault, or -1.
	Attribute int
	Text      string
}

// Check returns every mistake.
func (l Layout) Check() (problems []Problem) {
	whole := func(format string, args ...any) {
		problems = append(problems, Problem{-1, fmt.Sprintf(format, args...)})
	}
	switch sent := l.sent(); {
	case !slices.Contains(Classes, l.Class):
		whole("%q is not a message class; the classes are %v", l.Class, Classes)
	case l.Class == Empty && len(l.Attributes) > 0:
		whole("the class empty takes no native schema")
	case l.Class != Empty && len(sent) == 0:
		whole("the class %s needs a native schema, or a schema of the rows", l.Class)
	case l.Class == Text && (len(sent) != 1 || sent[0].Type != RString.Native()):
		whole("the class text takes exactly one attribute, a String")
	case (l.Class == WBE || l.Class == WBE22) && !identifier().MatchString(l.Event):
		whole("%q cannot name an event, which is an XML element", l.Event)
	}
	columns := l.Columns()
	for i, attribute := range l.sent() {
		for _, text := range []string{l.checkType(attribute, columns), l.checkLength(attribute), l.checkName(i)} {
			if text != "" {
				problems = append(problems, Problem{min(i, len(l.Attributes)-1), "the attribute " + attribute.Name + " " + text})
			}
		}
	}
	return problems
}

// sent is the native schema, or the one that sends every column as it is.
func (l Layout) sent() []Attribute {
	if len(l.Attributes) > 0 || l.Class == Empty {
		return l.Attributes
	}
	var attributes []Attribute
	for _, column := range l.Schema {
		attributes = append(attributes, Attribute{Name: column.Name, Type: column.Type.Native()})
	}
	return attributes
}

func (l Layout) checkType(attribute Attribute, columns Schema) string {
	switch at := columns.Index(attribute.Name); {
	case attribute.Type.Type() == 0:
		return fmt.Sprintf("has the unknown type %q", attribute.Type)
	case at < 0:
		return "has no column of that name in the schema"
	case l.Schema != nil && columns[at].Type.Native() != attribute.Type:
		return fmt.Sprintf("is %s, and its column is %s, which needs %s", attribute.Type, columns[at].Type,
			columns[at].Type.Native())
	case attribute.Type == Blob.Native() && (l.Class == WBE || l.Class == WBE22):
		return fmt.Sprintf("is Bytes, which the class %s cannot carry", l.Class)
	}
	return ""
}

func (l Layout) checkLength(attribute Attribute) string {
	switch n := attribute.Length; {
	case !attribute.HasLength:
	case attribute.Type.Type() != 0 && !attribute.Type.Type().HasLength():
		return "has a length, which only String and Bytes may have"
	case n < 0 && l.Class != Bytes:
		return fmt.Sprintf("has a negative length, which the class %s does not take", l.Class)
	case n < 0 && n != -2 && n != -4 && n != -8:
		return fmt.Sprintf("has the length %d; a negative length is -2, -4 or -8", n)
	case n > maxLength:
		return fmt.Sprintf("has a length above the limit of %d", maxLength)
	}
	return ""
}

func (l Layout) checkName(i int) string {
	sent := l.sent()
	if !identifier().MatchString(sent[i].Name) {
		return "has a name that XML does not allow"
	}
	if slices.ContainsFunc(sent[:i], func(a Attribute) bool { return a.Name == sent[i].Name }) {
		return "is there twice"
	}
	return ""
}

// Codec writes and reads the bodies of one layout. It may be used concurrently.
type Codec struct {
	Layout
	fields []field
}

// field is an attribute with its column.
type field struct {
	Attribute
	column int
	t      Type
}

// NewCodec refuses a layout in which Check finds a mistake.
func NewCodec(layout Layout) (*Codec, error) {
	var errs []error
	for _, problem := range layout.Check() {
		errs = append(errs, errors.New(problem.Text))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	codec, columns := &Codec{Layout: layout}, layout.Columns()
	for _, attribute := range layout.sent() {
		at := columns.Index(attribute.Name)
		codec.fields = append(codec.fields, field{attribute, at, columns[at].Type})
	}
	return codec, nil
}

// Append adds a row's body to dst, with text in UTF-8, and reports whether any value was cut to its length.
func (c *Codec) Append(dst []byte, row Row) (body []byte, truncated bool, err error) {
	switch c.Class {
	case Empty:
		return dst, false, nil
	case Bytes:
		body, truncated = c.appendBytes(dst, row)
		return body, truncated, nil
	case Text:
		return c.appendPlain(dst, row)
	}
	return c.appendXML(dst, row)
}

// Decoded is one value read back from a body.
type Decoded struct {
	Column
	Value
}

// Decode reads a bytes, map or stream body back, in the order sent. Padding stays on its value.
func (c *Codec) Decode(body []byte) ([]Decoded, error) {
	switch c.Class {
	case Bytes:
		return c.decodeBytes(body)
	case Map, Stream:
		return c.decodeMembers(body)
	}
	return nil, fmt.Errorf("a body of the class %s is text already", c.Class)
}
