package node

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/codec/textfile"
	"qdesk/codec/xmldoc"
	"qdesk/messages/content"
)

// Syntax names a format of the settings, or else is one of the words below.
type Syntax string

// The syntaxes that need no format. Unlike a format, they do not look inside wrappers such as gzip.
const (
	NoSyntax Syntax = "none"
	XML      Syntax = "xml"
	JSON     Syntax = "json"
	CSV      Syntax = "csv"
)

// maxXMLDepth matches the limit of the JSON parser.
const maxXMLDepth = 10000

var checks = map[Syntax]func([]byte) error{XML: checkXML, JSON: checkJSON, CSV: checkCSV}

func (s Syntax) check(data []byte) error {
	if err := checks[s](data); err != nil {
		return backend.Errorf(backend.Invalid, "the body is not well-formed %s", s).WithQuote(err)
	}
	return nil
}

// value is well-formed XML or JSON as a JSON document in UTF-8.
func (s Syntax) value(data []byte) (document []byte, err error) {
	// This takes off the character set. It would take off an SNS envelope too, so JSON does not come here.
	if s == XML {
		read := content.Reader{}.Read(backend.Message{Body: data})
		parsed, err := xmldoc.Parse(read.Data)
		if err = cmp.Or(read.Err, err); err != nil {
			return nil, err
		}
		return parsed.JSON(), nil
	}
	if document, err = unicodeText(data); err == nil && !utf8.Valid(document) {
		err = errors.New("it is not UTF-8")
	}
	return jsondoc.Trim(document), err
}

func unicodeText(data []byte) ([]byte, error) {
	return io.ReadAll(textfile.NewReader(bytes.NewReader(data)))
}

func checkJSON(data []byte) error {
	text, err := unicodeText(data)
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, new(json.RawMessage))
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("%w, after %d bytes", err, syntax.Offset)
	}
	return err
}

// checkCSV requires at least one record, and as many fields in each as in the first.
func checkCSV(data []byte) error {
	reader := csv.NewReader(textfile.NewReader(bytes.NewReader(data)))
	reader.ReuseRecord = true
	for records := 0; ; records++ {
		switch _, err := reader.Read(); {
		case errors.Is(err, io.EOF) && records == 0:
			return errors.New("it has no record")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func checkXML(data []byte) error {
	decoder := textfile.NewXMLDecoder(bytes.NewReader(data))
	depth, roots := 0, 0
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && roots == 1:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("it has %d root elements", roots)
		case err != nil:
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 1 {
				roots++
			} else if depth > maxXMLDepth {
				return fmt.Errorf("it is nested more than %d deep", maxXMLDepth)
			}
		case xml.EndElement:
			depth--
		case xml.CharData:
			if depth == 0 && len(bytes.TrimSpace(token)) > 0 {
				return errors.New("it has text outside the root element")
			}
		}
	}
}
