package tibrv

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"qdesk/codec/textfile"
)

// maxDocumentBytes fits the largest message in hex.
const maxDocumentBytes = 3 * MaxMessageBytes

// FromXML reads and validates RvXML. An error names its line, and its field if it is in one.
func (f Format) FromXML(document []byte) (Message, error) {
	c, err := f.compile()
	if err != nil {
		return nil, err
	}
	if len(document) > maxDocumentBytes {
		return nil, fmt.Errorf("the document is larger than the limit of %d MiB", maxDocumentBytes>>20)
	}
	r := xmlReader{converter: c, tokens: textfile.NewXMLDecoder(bytes.NewReader(document))}
	message, err := r.document()
	if err != nil {
		line, _ := r.tokens.InputPos()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return message, nil
}

type xmlReader struct {
	converter
	budget
	tokens *xml.Decoder
}

func (r *xmlReader) token() (xml.Token, error) {
	token, err := r.tokens.Token()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, errors.New("it is not XML: " + syntax.Msg)
	}
	if _, isDirective := token.(xml.Directive); isDirective {
		return nil, errors.New("RvXML takes no DOCTYPE")
	}
	return token, err
}

// child returns the next element, which must have that name, or nil at the end of its parent.
func (r *xmlReader) child(name string) (*xml.StartElement, error) {
	for {
		token, err := r.token()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		switch token := token.(type) {
		case nil:
			return nil, err
		case xml.EndElement:
			return nil, nil
		case xml.StartElement:
			if token.Name.Local != name {
				return nil, fmt.Errorf("expected <%s>, not <%.40s>", name, token.Name.Local)
			}
			return &token, nil
		case xml.CharData:
			if text := bytes.TrimSpace(token); len(text) > 0 {
				return nil, fmt.Errorf("expected <%s>, not the text %.40q", name, text)
			}
		}
	}
}

// only reads the one element that its parent must hold.
func (r *xmlReader) only(name string, read func() error) error {
	start, err := r.child(name)
	if start == nil {
		return cmp.Or(err, fmt.Errorf("<%s> is missing", name))
	}
	if err := read(); err != nil {
		return err
	}
	if start, err = r.child(name); start != nil {
		return fmt.Errorf("there is a second <%s>", name)
	}
	return err
}

// document reads the one Message of a document, a field or an element.
func (r *xmlReader) document() (message Message, err error) {
	if err := r.descend(); err != nil {
		return nil, err
	}
	ids := map[uint16]bool{}
	err = r.only("Message", func() error {
		return r.each("Field", func(start *xml.StartElement) error {
			field, err := r.field(start, ids)
			message = append(message, field)
			if err != nil {
				return inField(field.Name, err)
			}
			return r.spendFields(1)
		})
	})
	r.depth--
	return message, err
}

func (r *xmlReader) each(name string, read func(*xml.StartElement) error) error {
	for {
		start, err := r.child(name)
		if start == nil {
			return err
		}
		if err := read(start); err != nil {
			return err
		}
	}
}

func (r *xmlReader) field(start *xml.StartElement, ids map[uint16]bool) (Field, error) {
	field := Field{Nameless: true}
	var problem error
	for _, attribute := range start.Attr {
		problem = cmp.Or(problem, r.setAttribute(&field, attribute))
	}
	switch {
	case problem != nil:
		return field, problem
	case field.Type == 0:
		return field, errors.New("it has no type")
	case field.ID != 0 && ids[field.ID]:
		return field, fmt.Errorf("the id %d is used twice", field.ID)
	}
	ids[field.ID] = true
	if err := field.checkName(); err != nil {
		return field, err
	}
	value, err := r.value(start, field.Type)
	field.bits, field.data, field.nested = value.bits, value.data, value.nested
	return field, err
}

func (r *xmlReader) setAttribute(field *Field, attribute xml.Attr) (err error) {
	if attribute.Name.Space != "" {
		return nil
	}
	switch text := attribute.Value; attribute.Name.Local {
	case "name":
		field.Nameless = false
		if field.Name, err = r.encode(text); err != nil {
			field.Name = text
		}
	case "name-hex":
		var name Field
		name, err = parseRaw(TypeString, text)
		field.Name, field.Nameless = name.data, false
	case "id":
		id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
		field.ID = uint16(id)
		if err != nil {
			return fmt.Errorf("the id %.40q is not a number from 0 to 65535", text)
		}
	case "type":
		var known bool
		if field.Type, known = ParseType(text); !known {
			return fmt.Errorf("%.40q is not a type such as TIBRVMSG_STRING or TIBRVMSG_I32", text)
		}
	case "encoding", "xmlns":
	default:
		return fmt.Errorf("<Field> has no attribute %.40q", attribute.Name.Local)
	}
	return err
}

// value reads the content of a Field or an Element, up to its closing tag.
func (r *xmlReader) value(start *xml.StartElement, t Type) (Field, error) {
	if t == TypeMsg {
		message, err := r.document()
		return Nested("", message), err
	}
	if t.Element() != 0 {
		return r.array(t)
	}
	text, err := r.content(t)
	if t == TypeXML {
		err = cmp.Or(err, r.spendXML(len(text)))
	}
	if err != nil {
		return Field{}, err
	}
	for _, attribute := range start.Attr {
		if attribute.Name.Local == "encoding" && attribute.Value != "hex" {
			return Field{}, fmt.Errorf(`the encoding of a value can only be "hex", not %.40q`, attribute.Value)
		} else if attribute.Name.Local == "encoding" {
			return parseRaw(t, text)
		}
	}
	return r.parse(t, text)
}

func (r *xmlReader) array(t Type) (Field, error) {
	var elements []Field
	err := r.only("Array", func() error {
		return r.each("Element", func(start *xml.StartElement) error {
			element, err := r.value(start, t.Element())
			elements = append(elements, element)
			if err != nil {
				return fmt.Errorf("element %d: %w", len(elements), err)
			}
			return r.spendFields(1)
		})
	})
	return Array("", t, elements...), err
}

func (r *xmlReader) content(t Type) (string, error) {
	var text strings.Builder
	for {
		token, err := r.token()
		switch token := token.(type) {
		case nil:
			return "", err
		case xml.EndElement:
			return text.String(), nil
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			return "", fmt.Errorf("a value of %s is text, not <%.40s>; escape it, or use CDATA", t, token.Name.Local)
		}
	}
}
