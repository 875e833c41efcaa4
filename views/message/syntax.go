package message

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"strings"

	"qdesk/codec/xmldoc"
	"qdesk/themes"
	"qdesk/ui"
)

// nestingLimit is how deep JSON and XML are laid out. A deeper document is shown as text.
const nestingLimit = 100

// tree builds an outline from the parts of a document as they open and close.
// The parts keep their own spelling, but for XML's references.
type tree struct {
	// open holds the root, and then each part that has not closed yet.
	open []ui.Node
}

func newTree() *tree { return &tree{open: make([]ui.Node, 1)} }

func (t *tree) top() *ui.Node { return &t.open[len(t.open)-1] }

func (t *tree) leaf(line ui.Line) { t.top().Children = append(t.top().Children, ui.Node{Head: line}) }

func (t *tree) push(head ui.Line) { t.open = append(t.open, ui.Node{Head: head}) }

func (t *tree) pop(tail ui.Line) {
	node := *t.top()
	node.Tail, t.open = tail, t.open[:len(t.open)-1]
	t.top().Children = append(t.top().Children, node)
}

// jsonOutline lays out valid JSON. It returns nil past the nesting limit.
func jsonOutline(data []byte) []ui.Node {
	decoder, outline := json.NewDecoder(bytes.NewReader(data)), newTree()
	decoder.UseNumber()
	var key ui.Line
	for start := int64(0); len(outline.open) <= nestingLimit; start = decoder.InputOffset() {
		if _, err := decoder.Token(); err != nil {
			return outline.open[0].Children
		}
		text := string(bytes.TrimLeft(data[start:decoder.InputOffset()], ",: \t\r\n"))
		rest, comma := bytes.TrimSpace(data[decoder.InputOffset():]), ui.Span{}
		if bytes.HasPrefix(rest, []byte(",")) {
			comma = ui.Plain(",")
		}
		switch {
		case bytes.HasPrefix(rest, []byte(":")):
			key = ui.Line{ui.Text(themes.Key, text), ui.Plain(": ")}
			continue
		case text == "{", text == "[":
			outline.push(append(key, ui.Plain(text)))
		case text == "}", text == "]":
			outline.pop(ui.Line{ui.Plain(text), comma})
		case text[0] == '"':
			outline.leaf(append(key, ui.Text(themes.Quoted, text), comma))
		default:
			outline.leaf(append(key, ui.Text(themes.Literal, text), comma))
		}
		key = nil
	}
	return nil
}

// xmlOutline lays out well-formed XML. It returns nil past the nesting limit.
func xmlOutline(data []byte) []ui.Node {
	decoder, outline := xmldoc.NewDecoder(data), newTree()
	var pending string // text that stays on its element's line if nothing else is in there
	for start := int64(0); len(outline.open) <= nestingLimit; start = decoder.InputOffset() {
		token, err := decoder.Token()
		text := string(data[start:decoder.InputOffset()])
		if _, isText := token.(xml.CharData); isText {
			if !strings.HasPrefix(text, "<![CDATA[") {
				text = unescapeXML(text)
			}
			pending += text
			continue
		}
		if _, ends := token.(xml.EndElement); ends && len(outline.top().Children) == 0 {
			outline.top().Head = append(outline.top().Head, ui.Plain(pending))
		} else if trimmed := strings.TrimSpace(pending); trimmed != "" {
			outline.leaf(ui.Line{ui.Plain(trimmed)})
		}
		pending = ""
		if err != nil {
			return outline.open[0].Children
		}
		switch token.(type) {
		case xml.StartElement:
			outline.push(tagLine(text))
		case xml.EndElement:
			outline.pop(tagLine(text))
		default:
			outline.leaf(ui.Line{ui.Muted(text)})
		}
	}
	return nil
}

func unescapeXML(text string) string { return cmp.Or(string(xmldoc.Unescape([]byte(text))), text) }

// tagLine colours a tag, with the values of its attributes apart.
func tagLine(tag string) ui.Line {
	var line ui.Line
	for {
		open := strings.IndexAny(tag, `"'`)
		if open < 0 {
			return append(line, ui.Text(themes.Key, tag))
		}
		end := open + 2 + strings.IndexByte(tag[open+1:], tag[open])
		line = append(line, ui.Text(themes.Key, tag[:open]), ui.Text(themes.Quoted, unescapeXML(tag[open:end])))
		tag = tag[end:]
	}
}
