package content

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/codec/xmldoc"
)

// Draft is a body as text for a person to change.
type Draft struct {
	Text []byte
	// Extension, such as .json, tells an editor the syntax.
	Extension string

	content *Content
	view    View
	// indented says that the space between XML's elements is the draft's own.
	indented bool
}

// RawDraft is the body as stored, which may be changed to anything.
func RawDraft(message backend.Message) *Draft { return &Draft{Text: message.Body, Extension: ".txt"} }

// Draft gives fields and JSON as indented JSON, XML indented, and other text as it is.
func (c *Content) Draft() (*Draft, error) {
	view, err := c.Shown()
	draft := &Draft{Text: c.Data, Extension: ".txt", content: c}
	switch format := c.Format(); {
	case err != nil:
		return nil, err
	case format == Binary && !utf8.Valid(c.Data):
		return nil, errors.Join(errors.New("it is not text, and no format reads it"), c.Err)
	case c.Tree != nil && format.Encode == nil,
		c.Chosen != nil && c.misfit == nil && c.Chosen.Unwrap != nil && c.Chosen.Wrap == nil:
		return nil, fmt.Errorf("%s: %w", cmp.Or(c.Chosen, format), errReadOnly)
	case c.Tree != nil || format == JSON:
		draft.Text, draft.Extension, draft.view = jsondoc.Indent(view.JSON()), ".json", view
	case format == XML:
		draft.Extension = ".xml"
		if indented := c.xml.Indent(); indented != nil {
			draft.Text, draft.indented = indented, true
		}
	}
	return draft, nil
}

// Body is the stored body that the changed text of a draft stands for.
func (d *Draft) Body(text []byte) ([]byte, error) {
	c := d.content
	if c == nil {
		return text, nil
	}
	if bytes.Equal(text, d.Text) {
		return c.message.Body, nil
	}
	// A text that does not even start as the document did is meant to replace it, and is no slip of the keyboard.
	startsAlike := startsWithAny(jsondoc.Trim(text), `{["<`)
	switch format := c.Format(); {
	case c.Tree != nil || format == JSON && startsAlike:
		value, err := jsondoc.Parse(text)
		if err != nil {
			return nil, err
		}
		return c.Rewrite(d.view, value)
	case format == XML && startsAlike:
		document, err := xmldoc.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("it is not XML: %w", err)
		}
		if d.indented {
			text = document.Unindent()
		}
	}
	body, err := c.wrap(text)
	if err != nil {
		return nil, err
	}
	_, err = c.readAgain(body)
	return body, err
}
