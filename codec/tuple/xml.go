package tuple

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"qdesk/codec/mq"
)

// envelope is what stands before and after the values of an XML class.
func (c *Codec) envelope() (before, after string) {
	bundle := "<connector-bundle name='" + c.Event + "' type='Event'>"
	switch c.Class {
	case XML:
		return `<?xml version="1.0"?><tuple xmlns="http://www.ibm.com/xmlns/prod/streams/spl/tuple">`, "</tuple>"
	case WBE:
		return "<connector xmlns='http://wbe.ibm.com/6.2/Event/" + c.Event + "' name='System S' version='6.2'>" +
				bundle + "<" + c.Event + ">",
			"</" + c.Event + "></connector-bundle></connector>"
	case WBE22:
		return "<connector name='System S' version='2.2'>" + bundle + "<connector-object name='" + c.Event + "'>",
			"</connector-object></connector-bundle></connector>"
	}
	return "<" + string(c.Class) + ">", "</" + string(c.Class) + ">"
}

// tags are what stands around one value. Names need no escaping: Check has seen them.
func (c *Codec) tags(f field) (open, end string) {
	dt := ""
	if types[f.t].dt != "" {
		dt = " dt='" + types[f.t].dt + "'"
	}
	switch c.Class {
	case Map:
		return `<elt name="` + f.Name + `"` + dt + ">", "</elt>"
	case Stream:
		return "<elt" + dt + ">", "</elt>"
	case XML:
		return `<attr name="` + f.Name + `" type="` + f.t.String() + `">`, "</attr>"
	case WBE:
		return "<" + f.Name + " data-type='" + wbeType(f.t) + "'>", "</" + f.Name + ">"
	}
	return "<field name='" + f.Name + "'>", "</field>"
}

func wbeType(t Type) string {
	switch {
	case t.IsInteger():
		return "integer"
	case t.IsFloat():
		return "real"
	case t == Boolean:
		return "boolean"
	}
	return "string"
}

func (c *Codec) appendXML(dst []byte, row Row) (body []byte, truncated bool, err error) {
	before, after := c.envelope()
	body = dst
	body = append(body, before...)
	for _, f := range c.fields {
		value := row[f.column]
		if f.HasLength && len(value.Text) > f.Length && c.Class != WBE && c.Class != WBE22 {
			value.Text, truncated = f.cut(value.Text), true
		}
		open, end := c.tags(f)
		body = append(body, open...)
		switch {
		case f.t == RString:
			if body, err = appendEscaped(body, value.Text); err != nil {
				return dst, false, fmt.Errorf("%s: %w", f.Name, err)
			}
		case f.t == Boolean && (c.Class == Map || c.Class == Stream):
			body = strconv.AppendInt(body, value.Int, 10)
		default:
			body = value.appendText(body, f.t)
		}
		body = append(body, end...)
	}
	return append(body, after...), truncated, nil
}

// cut counts bytes, but never leaves half a character, which would spoil the whole document.
func (f field) cut(text string) string {
	end := f.Length
	for f.t == RString && end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

var escapes = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;"}

func appendEscaped(dst []byte, text string) ([]byte, error) {
	if !utf8.ValidString(text) {
		return dst, errNotUTF8
	}
	for _, r := range text {
		switch {
		case r == '&' || r == '<' || r == '>' || r == '\r':
			dst = append(dst, escapes[r]...)
		case r < ' ' && r != '\t' && r != '\n', r == 0xfffe, r == 0xffff:
			return dst, fmt.Errorf("XML cannot hold the character %U", r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, nil
}

var errNotUTF8 = errors.New("it is not UTF-8 text")

// appendPlain writes the class text, whose length counts characters.
func (c *Codec) appendPlain(dst []byte, row Row) (body []byte, truncated bool, err error) {
	f := c.fields[0]
	text := row[f.column].Text
	if !utf8.ValidString(text) {
		return dst, false, fmt.Errorf("%s: %w", f.Name, errNotUTF8)
	}
	if truncated = f.HasLength && utf8.RuneCountInString(text) > f.Length; truncated {
		text = string([]rune(text)[:f.Length])
	}
	return append(dst, text...), truncated, nil
}

func (c *Codec) decodeMembers(body []byte) ([]Decoded, error) {
	members, err := mq.ParseJMSBody(string(body))
	if err != nil {
		return nil, err
	}
	if len(members) != len(c.fields) {
		return nil, fmt.Errorf("it has %d members, not %d", len(members), len(c.fields))
	}
	decoded := make([]Decoded, len(c.fields))
	for i, f := range c.fields {
		at := i
		if c.Class == Map {
			if at = slices.IndexFunc(members, func(member mq.Property) bool { return member.Name == f.Name }); at < 0 {
				return nil, fmt.Errorf("%s is missing", f.Name)
			}
		}
		decoded[i].Column = Column{f.Name, f.t}
		if decoded[i].Value, err = ParseValue(f.t, members[at].Value); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return decoded, nil
}
