package xmldoc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
)

// Patch returns the document changed to hold a value. What did not change keeps its bytes, comments and space included.
// With asciiOnly, other characters are written as references, which every character set can hold.
func (d *Document) Patch(value any, asciiOnly bool) ([]byte, error) {
	if d.depth > jsondoc.MaxPatchDepth {
		return nil, jsondoc.ErrTooDeep
	}
	roots, _ := d.top.children()
	object, _ := value.(map[string]any)
	if len(object) == 0 || len(roots) <= 1 && !isOneRoot(object) {
		return nil, errOneRoot
	}
	p := &patcher{asciiOnly: asciiOnly}
	p.writeContent(d.top, object)
	if p.err == nil {
		_, p.err = Parse(p.out) // it refuses the characters that XML cannot hold
	}
	return p.out, p.err
}

func isOneRoot(object map[string]any) bool {
	for name, root := range object {
		if _, isList := root.([]any); isList || name == textKey {
			return false
		}
	}
	return len(object) == 1
}

var errOneRoot = errors.New("an XML document is an object with one key, its root element")

type patcher struct {
	out       []byte
	asciiOnly bool
	err       error
}

func (p *patcher) fail(format string, args ...any) {
	p.err = cmp.Or(p.err, fmt.Errorf(format, args...))
}

func (p *patcher) write(text string) { p.out = append(p.out, text...) }

func (p *patcher) checked(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:", r)
	}) {
		p.fail("%q cannot be a name in XML", name)
	}
	return name
}

func (p *patcher) textOf(name string, value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any, map[string]any:
		p.fail("%s takes text, not an object or an array", name)
	}
	return string(jsondoc.Marshal(value))
}

// writeEscaped also escapes the characters of special.
func (p *patcher) writeEscaped(text, special string) {
	for _, r := range text {
		switch entity := entities[r]; {
		case entity != "" && strings.ContainsRune("&<>"+special, r):
			p.write(entity)
		case r == '\r' || strings.ContainsRune(special, r) || p.asciiOnly && r >= utf8.RuneSelf:
			p.out = fmt.Appendf(p.out, "&#%d;", r)
		default:
			p.out = utf8.AppendRune(p.out, r)
		}
	}
}

var entities = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\'': "&apos;"}

// writeElement puts a value in the place of an old element, which is nil if there was none.
func (p *patcher) writeElement(old *element, name string, value any) {
	if old == nil {
		old = &element{name: p.checked(name), startTag: []byte("<" + name + "/>")}
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		object = map[string]any{textKey: p.textOf(name, value)}
	}
	ending := p.writeAttributes(old, object)
	p.out = append(p.out, ending...)
	contentAt := len(p.out)
	p.writeContent(old, object)
	if len(old.endTag) == 0 && len(p.out) > contentAt {
		p.out = slices.Delete(p.out, contentAt-len("/>"), contentAt-len(">"))
		p.write("</" + name + ">")
	}
	p.out = append(p.out, old.endTag...)
}

// attribute matches, in a start tag that the parser has accepted, the way up to a value and the value.
var attribute = regexp.MustCompile(`([^"']*)("[^"]*"|'[^']*')`)

// writeAttributes writes a start tag, and returns its end.
func (p *patcher) writeAttributes(old *element, object map[string]any) (ending []byte) {
	p.write("<" + old.name)
	ending = old.startTag[len("<"+old.name):]
	had := map[string]bool{}
	for i, found := range attribute.FindAllSubmatch(ending, len(old.attributes)) {
		key, quote := "@"+written(old.attributes[i].Name), string(found[2][:1])
		if had[key] {
			p.fail("%s has the attribute %s twice", old.name, key)
		}
		ending, had[key] = ending[len(found[0]):], true
		if value, stays := object[key]; stays && p.textOf(key, value) == old.attributes[i].Value {
			p.out = append(p.out, found[0]...)
		} else if stays {
			p.write(string(found[1]) + quote)
			p.writeEscaped(p.textOf(key, value), quote+"\t\n")
			p.write(quote)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if name, isAttribute := strings.CutPrefix(key, "@"); isAttribute && !had[key] {
			p.write(" " + p.checked(name) + `="`)
			p.writeEscaped(p.textOf(key, object[key]), "\"\t\n")
			p.write(`"`)
		}
	}
	return ending
}

// family is the children of one name: what they are to be, and which of the old ones each was.
type family struct {
	old     []*element
	values  []any
	from    []int
	written int
}

func newFamily(old []*element, value any, present bool) *family {
	values, isList := value.([]any)
	if !isList && present {
		values = []any{value}
	}
	if len(old) == 1 && len(values) == 1 {
		return &family{old: old, values: values, from: []int{0}}
	}
	was := make([]any, len(old))
	for i, child := range old {
		was[i], _ = jsondoc.Decode(child.appendJSON(nil))
	}
	return &family{old: old, values: values, from: jsondoc.Align(was, values)}
}

// writeFamily writes the family's next children, up to that many in all, each after the space.
func (p *patcher) writeFamily(f *family, name string, upTo int, space []byte) {
	for ; f.written < min(upTo, len(f.values)); f.written++ {
		var old *element
		if from := f.from[f.written]; from >= 0 {
			old = f.old[from]
		}
		p.out = append(p.out, space...)
		p.writeElement(old, name, f.values[f.written])
	}
}

func (p *patcher) writeContent(old *element, object map[string]any) {
	names, byName := old.children()
	families := map[string]*family{}
	for _, name := range names {
		value, present := object[name]
		families[name] = newFamily(byName[name], value, present)
	}
	text := p.textOf(textKey, object[textKey])
	textChanges := text != string(old.trimmedText())
	if textChanges {
		p.writeText(old, text)
	}
	// Space waits for the child that it indents, and goes if that does.
	var space, indent []byte
	for _, piece := range old.pieces {
		switch child := piece.child; {
		case piece.isText && textChanges && (len(names) == 0 || !piece.isSpace()):
		case piece.isSpace():
			space = append(space, piece.stored...)
		case child == nil:
			p.out, space = append(append(p.out, space...), piece.stored...), nil
		default:
			f := families[child.name]
			upTo := f.written + 1
			if child == f.old[len(f.old)-1] {
				upTo = len(f.values)
			}
			p.writeFamily(f, child.name, upTo, space)
			space, indent = nil, space
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if families[name] == nil && name != textKey && !strings.HasPrefix(name, "@") {
			f := newFamily(nil, object[name], true)
			p.writeFamily(f, name, len(f.values), indent)
		}
	}
	p.out = append(p.out, space...)
}

// writeText keeps to a CDATA section where there was one and it can hold the text.
func (p *patcher) writeText(old *element, text string) {
	wasSection := slices.ContainsFunc(old.pieces, func(p piece) bool {
		return p.isText && bytes.HasPrefix(p.stored, []byte("<![CDATA["))
	})
	if wasSection && !p.asciiOnly && !strings.Contains(text, "]]>") && !strings.Contains(text, "\r") {
		p.write("<![CDATA[" + text + "]]>")
		return
	}
	p.writeEscaped(text, "")
}
