package mq

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// Property is a named value in an RFH2 folder, or a member of a JMS map or stream.
type Property struct {
	// Name joins nested elements with dots. A stream's members have none.
	Name string
	// Type is the dt attribute: boolean, i1, i2, i4, i8, r4, r8 or bin.hex. A string has none.
	Type  string
	Value string
	// Null marks a property that is present and has no value.
	Null bool
}

// Limits on a folder. Every property repeats the names above it, so these bound what a small folder can grow to.
const (
	maxNesting    = 32
	maxPathLength = 256
)

var (
	xmlName    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`) })
	xmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
)

// BuildFolder writes properties as a folder, and refuses a name or a value that XML cannot carry.
func BuildFolder(name string, properties []Property) (string, error) {
	var folder strings.Builder
	folder.WriteString("<" + name + ">")
	for _, p := range properties {
		if err := p.check(); err != nil {
			return "", err
		}
		folder.WriteString(p.element(p.Name, ""))
	}
	return folder.String() + "</" + name + ">", nil
}

func (p Property) element(tag, attributes string) string {
	if p.Type != "" {
		attributes += " dt='" + p.Type + "'"
	}
	if p.Null {
		attributes += " xsi:nil='true'"
	}
	return "<" + tag + attributes + ">" + xmlEscaper.Replace(p.Value) + "</" + tag + ">"
}

func (p Property) check() error {
	// The parser knows fewer letters than Unicode does, and what is written must read back.
	if _, err := xml.NewDecoder(strings.NewReader("<" + p.Name + ">")).RawToken(); err != nil ||
		!xmlName().MatchString(p.Name) {
		return fmt.Errorf("%q cannot name an MQ property: start with a letter, and use letters, digits, '_', '-' and '.'",
			p.Name)
	}
	if p.Type != "" && !xmlName().MatchString(p.Type) {
		return fmt.Errorf("property %s: %q is not a type", p.Name, p.Type)
	}
	if !utf8.ValidString(p.Value) || strings.ContainsFunc(p.Value, outsideXML) {
		return fmt.Errorf("property %s holds a control character or bytes that are not text", p.Name)
	}
	return nil
}

func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// ParseFolder reads the values in a folder, in order.
func ParseFolder(folder string) ([]Property, error) {
	properties, _, err := parseFolder(folder)
	return properties, err
}

func parseFolder(folder string) ([]Property, []span, error) {
	return parseElements(folder, func(e xml.StartElement) string { return e.Name.Local })
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// span is where an element lies in a text, and where its content does.
type span struct{ start, content, contentEnd, end int }

// parseElements returns the innermost elements under the first outer one, and where they lie.
func parseElements(text string, nameOf func(xml.StartElement) string) (properties []Property, spans []span, _ error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	var (
		path  []string
		leaf  *Property
		value []byte
		place span
	)
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil, nil, errors.New("it holds no XML element")
		} else if err != nil {
			return nil, nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(path) > 0 {
				if len(path) > maxNesting || len(strings.Join(path, "")) > maxPathLength {
					return nil, nil, fmt.Errorf("elements nest deeper than %d, or under names longer than %d bytes",
						maxNesting, maxPathLength)
				}
				null := attribute(token, "nil")
				leaf, value = &Property{Type: attribute(token, "dt"), Null: null == "true" || null == "1"}, value[:0]
				place = span{start: before, content: int(decoder.InputOffset())}
			}
			path = append(path, nameOf(token))
		case xml.CharData:
			value = append(value, token...)
		case xml.EndElement:
			if leaf != nil {
				leaf.Name, leaf.Value = strings.Join(path[1:], "."), string(value)
				place.contentEnd, place.end = before, int(decoder.InputOffset())
				properties, spans, leaf = append(properties, *leaf), append(spans, place), nil
			}
			path = path[:len(path)-1]
			if len(path) == 0 {
				return properties, spans, nil
			}
		}
	}
}
