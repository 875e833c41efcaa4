package content

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
	"qdesk/codec/xmldoc"
)

// View is a body as jq is given it.
type View struct {
	// Data is a JSON document, or else it stands for a string. IsText makes it one whatever it is.
	Data   []byte
	IsText bool
	// Untyped says that its numbers are text.
	Untyped bool
	// opened says that each Inner stands in place of its string, and stored that Data is the whole body.
	opened, stored bool
}

// Value is the view as jq's values.
func (v View) Value() any {
	if !v.IsText {
		if value, isJSON := jsondoc.Decode(jsondoc.Trim(v.Data)); isJSON {
			return value
		}
	}
	return string(v.Data)
}

// JSON is the view as a valid document.
func (v View) JSON() []byte {
	if document := jsondoc.Trim(v.Data); !v.IsText && utf8.Valid(document) && jsondoc.Valid(document) {
		return document
	}
	return jsondoc.AppendString(nil, v.Data)
}

// Shown is the view that the screen shows. Its error is a [LimitError].
func (c *Content) Shown() (view View, err error) {
	switch {
	case c.Tree != nil:
		view.Untyped = c.format.Untyped
		view.Data, err = c.Tree.JSON()
	case startsWithAny(jsondoc.Trim(c.Data), "<") && c.Format() == XML:
		view = View{Data: c.xml.JSON(), Untyped: true}
	default:
		view = View{Data: c.opened(), opened: true}
		if document := jsondoc.Trim(view.Data); jsondoc.HasMoreValues(document, jsondoc.MaxValues) &&
			jsondoc.Valid(document) {
			err = ErrTooManyValues
		}
	}
	if err == nil && PastLimit(c.Err) {
		err = c.Err
	}
	return view, err
}

// Plainer are the views for an expression that does not fit the Shown one, such as contains("x") on
// fields or fromjson on an opened string. So no reading hides the text that it was made from.
func (c *Content) Plainer() []View {
	var views []View
	switch {
	case c.MQ != nil && c.MQ.Kind != "": // PCF and JMS bodies are their fields alone
	case len(c.Inner()) > 0:
		views = append(views, View{Data: c.Data})
	case c.Tree != nil || c.xml != nil:
		views = append(views, View{Data: c.Data, IsText: true})
	}
	// Text that was taken for the base64 of a guess is most likely what it seems.
	if c.Tree != nil && c.format.Guess && len(c.outer) == 1 && c.Layers[len(c.Layers)-1] == Base64 {
		views = []View{{Data: c.outer[0], IsText: true, stored: true}}
	}
	return views
}

// IsStored reports whether a text is, exactly, one that the Shown view has replaced.
func (c *Content) IsStored(text string) bool {
	return slices.ContainsFunc(c.Inner(), func(i Inner) bool { return string(i.message.Body) == text }) ||
		slices.ContainsFunc(c.Plainer(), func(v View) bool { return v.IsText && string(v.Data) == text })
}

// Texts are what a search for words reads: every step from the stored bytes to the value, each also
// without its escapes. The error is a [LimitError], and the texts are then what there is.
func (c *Content) Texts() ([][]byte, error) {
	texts := c.appendTexts(nil)
	if c.MQ != nil && len(c.Layers) > len(c.outer) {
		texts = append(texts, c.message.Body)
	}
	var err error
	if c.Tree != nil {
		var document []byte
		document, err = c.Tree.JSON()
		texts = append(appendReadable(texts, document), c.Tree.appendLine(nil, len(document)))
	}
	if PastLimit(c.Err) {
		err = cmp.Or(err, c.Err)
	}
	return texts, err
}

func (c *Content) appendTexts(texts [][]byte) [][]byte {
	texts = appendReadable(texts, c.Data)
	for _, outer := range c.outer {
		texts = appendReadable(texts, outer)
	}
	for _, inner := range c.Inner() {
		texts = inner.appendTexts(texts)
	}
	return texts
}

func appendReadable(texts [][]byte, text []byte) [][]byte {
	texts = append(texts, text)
	if plain := unescape(text); plain != nil {
		texts = append(texts, plain)
	}
	return texts
}

// unescape goes by how a text starts, so that a document that was cut short reads too. It is nil if there is no escape.
func unescape(text []byte) []byte {
	switch document := jsondoc.Trim(text); {
	case startsWithAny(document, `{["`):
		return jsondoc.Unescape(text)
	case startsWithAny(document, "<"):
		return xmldoc.Unescape(text)
	}
	return nil
}

// Cell is the start of the body on one line, such as {id=7 tags=[a b]}.
func (c *Content) Cell(limit int) string {
	if c.Tree != nil {
		line := c.Tree.appendLine(nil, limit)
		return string(line[:min(len(line), limit)])
	}
	line := c.Readable()
	return string(line[:min(len(line), limit)])
}

// Readable is Data as a person reads it: in JSON, wrapped strings are opened and no letter is escaped.
func (c *Content) Readable() []byte {
	text := c.opened()
	if (bytes.Contains(text, []byte(`\u`)) || bytes.Contains(text, []byte(`\/`))) && c.Format() == JSON {
		return jsondoc.Respell(jsondoc.Trim(text))
	}
	return text
}

// Guesses names the strings that are shown opened, or is "".
func (c *Content) Guesses() string {
	const most = 5
	var words []string
	for _, inner := range c.Inner() {
		word := strings.TrimSpace(inner.Key + " (" + strings.ReplaceAll(inner.Steps(), guessMark, "") + ")")
		if len(words) == most {
			return strings.Join(words, ", ") + " and more"
		} else if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return strings.Join(words, ", ")
}
