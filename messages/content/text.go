package content

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"unicode"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
)

// The formats of a body that has no tree but its own text.
var (
	JSON   = &Format{Name: "json", Title: "JSON"}
	XML    = &Format{Name: "xml", Title: "XML"}
	Text   = &Format{Name: "text"}
	Binary = &Format{Name: "binary"}
)

// Detect names the format of data. Only an object or an array counts as JSON,
// since a bare number or word says nothing about what its sender meant.
func Detect(data []byte) *Format {
	document := jsondoc.Trim(data)
	switch {
	case !utf8.Valid(data):
		return Binary
	case startsWithAny(document, "{[") && json.Valid(document):
		return JSON
	case bytes.ContainsFunc(data, isBinaryControl):
		return Binary
	case startsWithAny(document, "<") && isXML(document):
		return XML
	}
	return Text
}

func startsWithAny(data []byte, firsts string) bool {
	return len(data) > 0 && bytes.ContainsAny(data[:1], firsts)
}

// isBinaryControl spares white space and the escape of coloured log lines.
func isBinaryControl(r rune) bool {
	return r < ' ' && !unicode.IsSpace(r) && r != '\x1b'
}

// XMLDecoder reads data, which is UTF-8 whatever its declaration says.
func XMLDecoder(data []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

// isXML gives up on a document whose open elements or attributes alone would fill the memory.
func isXML(data []byte) bool {
	const maxDepth = 10_000 // as encoding/json has it
	if bytes.Count(data, []byte("=")) > jsondoc.MaxValues {
		return false
	}
	decoder, hasElement := XMLDecoder(data), false
	for depth := 0; depth <= maxDepth; {
		token, err := decoder.Token()
		if err != nil {
			return hasElement && errors.Is(err, io.EOF)
		}
		switch token.(type) {
		case xml.StartElement:
			hasElement = true
			depth++
		case xml.EndElement:
			depth--
		}
	}
	return false
}
