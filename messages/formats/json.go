package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"qdesk/codec/jsondoc"
	"qdesk/codec/jsonschema"
	"qdesk/codec/textfile"
	"qdesk/messages/content"
)

// maxJSONSchemaBytes bounds a file of a JSON Schema or an Avro schema.
const maxJSONSchemaBytes = 16 << 20

func newJSON(s Settings, _ string) *content.Format {
	load := sync.OnceValues(func() (*jsonschema.Schema, error) { return jsonschema.Load(string(s.Schema), readJSONSchema) })
	return &content.Format{
		Load: func() error { _, err := load(); return err },
		Check: func(c *content.Content) error {
			schema, err := load()
			if err != nil {
				return err
			}
			return checkJSON(schema, c.Data)
		},
	}
}

func readJSONSchema(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: maxJSONSchemaBytes + 1}
	text, err := textfile.ReadAll(limited)
	if limited.N == 0 {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxJSONSchemaBytes>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return []byte(text), nil
}

func checkJSON(schema *jsonschema.Schema, body []byte) error {
	document := jsondoc.Trim(body)
	start := bytes.Index(body, document[:min(len(document), 1)])
	if jsondoc.HasMoreValues(document, jsondoc.MaxValues) && jsondoc.Valid(document) {
		return content.LimitError(fmt.Sprintf("it holds more than the limit of %d values", jsondoc.MaxValues))
	}
	value, isJSON := jsondoc.Decode(document)
	if !isJSON {
		return whyNotJSON(document, start)
	}
	err := schema.Check(value, document, start)
	if errors.Is(err, jsonschema.ErrLimit) {
		return content.LimitError(err.Error())
	}
	return err
}

func whyNotJSON(document []byte, start int) error {
	_, err := jsontext.AppendFormat(nil, document, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
		return fmt.Errorf("byte %d: it is not JSON: %w", int64(start)+syntax.ByteOffset, syntax.Err)
	}
	return errors.New("it is not JSON")
}
