package node

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"

	"qdesk/codec/textfile"
)

// Parser names the syntax that an input node requires of a body. It checks, and changes nothing.
type Parser string

// The parsers.
const (
	ParseNone Parser = "none"
	ParseXML  Parser = "xml"
	ParseJSON Parser = "json"
	ParseCSV  Parser = "csv"
)

// maxXMLDepth matches the limit of the JSON parser.
const maxXMLDepth = 10000

var parsers = map[Parser]func([]byte) error{ParseXML: checkXML, ParseJSON: checkJSON, ParseCSV: checkCSV}

func (p Parser) check(data []byte) error {
	check := parsers[p]
	if check == nil {
		return nil
	}
	if err := check(data); err != nil {
		return invalid("the body is not well-formed %s: %w", p, err)
	}
	return nil
}

func checkJSON(data []byte) error {
	text, err := io.ReadAll(textfile.NewReader(bytes.NewReader(data)))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, new(json.RawMessage))
}

// checkCSV requires at least one record, and as many fields in each as in the first.
func checkCSV(data []byte) error {
	reader := csv.NewReader(textfile.NewReader(bytes.NewReader(data)))
	reader.ReuseRecord = true
	if _, err := reader.Read(); errors.Is(err, io.EOF) {
		return errors.New("it has no record")
	} else if err != nil {
		return err
	}
	for {
		if _, err := reader.Read(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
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
			return invalid("it has %d root elements", roots)
		case err != nil:
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 1 {
				roots++
			} else if depth > maxXMLDepth {
				return invalid("it is nested more than %d deep", maxXMLDepth)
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
