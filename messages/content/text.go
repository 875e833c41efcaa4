package content

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
	"qdesk/codec/xmldoc"
)

// The formats of a body that has no tree but its own text.
var (
	JSON   = &Format{Name: "json", Title: "JSON"}
	XML    = &Format{Name: "xml", Title: "XML", Untyped: true}
	Text   = &Format{Name: "text"}
	Binary = &Format{Name: "binary"}
)

// Detect names the format of data. Only an object or an array counts as JSON, or a string
// that starts like one, since a bare number or word says nothing about what its sender meant.
func Detect(data []byte) *Format {
	format, _ := detect(data)
	return format
}

func detect(data []byte) (*Format, *xmldoc.Document) {
	document := jsondoc.Trim(data)
	switch {
	case !utf8.Valid(data):
		return Binary, nil
	case startsLikeJSON(document) && jsondoc.Valid(document):
		return JSON, nil
	case bytes.ContainsFunc(data, isBinaryControl):
		return Binary, nil
	case startsWithAny(document, "<"):
		if parsed, err := xmldoc.Parse(data); err == nil {
			return XML, parsed
		}
	}
	return Text, nil
}

func startsLikeJSON(document []byte) bool {
	return startsWithAny(bytes.TrimPrefix(document, []byte(`"`)), "{[")
}

func startsWithAny(data []byte, firsts string) bool {
	return len(data) > 0 && strings.IndexByte(firsts, data[0]) >= 0
}

// isBinaryControl spares white space and the escape of coloured log lines.
func isBinaryControl(r rune) bool {
	return r < ' ' && !unicode.IsSpace(r) && r != '\x1b'
}
