// Package xmldoc reads an XML document as a value for jq, and changes it in place.
//
// An element is its trimmed text if it has nothing else, and otherwise an object: attributes under
// "@name", children under their names as written, and text under "#text". A repeated child is an array.
package xmldoc

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"

	"qdesk/codec/jsondoc"
)

const (
	// maxDepth is that of JSON.
	maxDepth = 10_000
	maxTags  = 500_000
	textKey  = "#text"
)

// Document is a parsed document, which is UTF-8 whatever it declares.
type Document struct {
	data []byte
	// top holds the root element, and whatever stands around it.
	top   *element
	depth int
}

// element is one element, and where its parts lie.
type element struct {
	name       string
	attributes []xml.Attr
	// startTag and endTag are as written; endTag is empty after a tag that closes itself.
	startTag, endTag []byte
	pieces           []piece
	text             []byte
}

// piece is a child, a run of text, or anything else between two tags.
type piece struct {
	stored []byte
	child  *element
	isText bool
}

func (p piece) isSpace() bool { return p.isText && len(bytes.TrimSpace(p.stored)) == 0 }

// NewDecoder reads data, which is UTF-8 whatever its declaration says.
func NewDecoder(data []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

// Parse refuses a document whose elements or attributes would fill the memory.
func Parse(data []byte) (*Document, error) {
	if bytes.Count(data, []byte("="))+bytes.Count(data, []byte("<")) > maxTags {
		return nil, fmt.Errorf("it holds more than the limit of %d tags and attributes", maxTags)
	}
	document := &Document{data: data, top: &element{}}
	decoder, open := NewDecoder(data), []*element{document.top}
	for start := int64(0); len(open) <= maxDepth; start = decoder.InputOffset() {
		token, err := decoder.RawToken()
		switch {
		case errors.Is(err, io.EOF) && len(open) == 1 && document.depth > 0:
			return document, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it has no whole element")
		case err != nil:
			return nil, err
		}
		parent, next := open[len(open)-1], piece{stored: data[start:decoder.InputOffset()]}
		switch token := token.(type) {
		case xml.StartElement:
			next.child = &element{name: written(token.Name), attributes: token.Attr, startTag: next.stored}
			open, document.depth = append(open, next.child), max(document.depth, len(open))
		case xml.EndElement:
			if written(token.Name) != parent.name {
				return nil, fmt.Errorf("the end tag at byte %d closes no open element", start)
			}
			parent.endTag, open = next.stored, open[:len(open)-1]
			continue
		case xml.CharData:
			next.isText, parent.text = true, append(parent.text, token...)
		}
		parent.pieces = append(parent.pieces, next)
	}
	return nil, fmt.Errorf("it is nested deeper than the limit of %d", maxDepth)
}

func written(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// children are by name, with the names in the order in which they first come.
func (e *element) children() (names []string, byName map[string][]*element) {
	for _, piece := range e.pieces {
		if child := piece.child; child != nil {
			if byName == nil {
				byName = map[string][]*element{}
			}
			if byName[child.name] == nil {
				names = append(names, child.name)
			}
			byName[child.name] = append(byName[child.name], child)
		}
	}
	return names, byName
}

// trimmedText leaves out a byte order mark, which is text before the root.
func (e *element) trimmedText() []byte { return jsondoc.Trim(e.text) }

// JSON is the document's value, in the document's order.
func (d *Document) JSON() []byte { return d.top.appendJSON(make([]byte, 0, len(d.data))) }

func (e *element) appendJSON(out []byte) []byte {
	names, byName := e.children()
	if len(names)+len(e.attributes) == 0 {
		return jsondoc.AppendString(out, e.trimmedText())
	}
	out = append(out, '{')
	key := func(name string) []byte { return append(jsondoc.AppendString(out, name), ':') }
	for _, attribute := range e.attributes {
		out = append(jsondoc.AppendString(key("@"+written(attribute.Name)), attribute.Value), ',')
	}
	for _, name := range names {
		out = key(name)
		if children := byName[name]; len(children) == 1 {
			out = children[0].appendJSON(out)
		} else {
			out = append(out, '[')
			for _, child := range children {
				out = append(child.appendJSON(out), ',')
			}
			out[len(out)-1] = ']'
		}
		out = append(out, ',')
	}
	if text := e.trimmedText(); len(text) > 0 {
		out = append(jsondoc.AppendString(key(textKey), text), ',')
	}
	out[len(out)-1] = '}'
	return out
}

// Unescape is a document with its references spelled as they read, for a search. It is nil if there are none.
func Unescape(data []byte) []byte {
	if bytes.IndexByte(data, '&') < 0 {
		return nil
	}
	return []byte(html.UnescapeString(string(data)))
}

var declaration = regexp.MustCompile(`^<\?xml\s[^>]*\bencoding\s*=\s*["']([^"'>]+)`)

// DeclaredEncoding is the character set that a document names, or "".
func DeclaredEncoding(data []byte) string {
	const longest = 200
	if found := declaration.FindSubmatch(data[:min(len(data), longest)]); found != nil {
		return string(found[1])
	}
	return ""
}

// Indent puts the elements of a document on lines of their own. It is nil if any has space beside it already,
// since [Document.Unindent] could not tell that from its own.
func (d *Document) Indent() []byte {
	if d.depth > jsondoc.MaxPatchDepth {
		return nil
	}
	indented := d.top.layOut(nil, "")
	if again, err := Parse(indented); err != nil || !bytes.Equal(again.Unindent(), d.data) {
		return nil
	}
	return indented
}

// holdsOnlyElements says that space between the children means nothing.
func (e *element) holdsOnlyElements() bool {
	return len(e.trimmedText()) == 0 && slices.ContainsFunc(e.pieces, func(p piece) bool { return p.child != nil })
}

func (e *element) layOut(out []byte, indent string) []byte {
	out = append(out, e.startTag...)
	inner, breaks := indent, e.startTag != nil && e.holdsOnlyElements()
	if e.startTag != nil {
		inner += "  "
	}
	for _, piece := range e.pieces {
		if breaks {
			out = append(append(out, '\n'), inner...)
		}
		if piece.child != nil {
			out = piece.child.layOut(out, inner)
		} else {
			out = append(out, piece.stored...)
		}
	}
	if breaks {
		out = append(append(out, '\n'), indent...)
	}
	return append(out, e.endTag...)
}

// Unindent takes out the space between elements.
func (d *Document) Unindent() []byte { return d.top.appendTight(nil) }

func (e *element) appendTight(out []byte) []byte {
	out = append(out, e.startTag...)
	tighten := e.startTag != nil && e.holdsOnlyElements()
	for _, piece := range e.pieces {
		if piece.child != nil {
			out = piece.child.appendTight(out)
		} else if !tighten || !piece.isSpace() {
			out = append(out, piece.stored...)
		}
	}
	return append(out, e.endTag...)
}
