package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"qdesk/codec/tuple"
)

// ParseMessage reads every row of a message body; each record has its own Row.
// A JSON object may span lines here. A body of one line is a row unless it is
// the header, and since a message has no notes, a title is an error.
func ParseMessage(body []byte, schema tuple.Schema, options Options) ([]Record, error) {
	records, err := parseMessage(body, schema, options)
	for i := range records {
		if cell, is := errors.AsType[ColumnError](records[i].Err); is {
			records[i].Err = ColumnError{cell.Column, withKeys(cell.Err)}
		} else {
			records[i].Err = withKeys(records[i].Err)
		}
	}
	return records, withKeys(err)
}

var flagAdvice = regexp.MustCompile(
	`--(format|delimiter|decimal|encoding|header|skip-rows)\b( point| comma| no| csv| \d+)?`)

// withKeys rewords an error for a node, which has keys where a command has flags.
func withKeys(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(flagAdvice.ReplaceAllStringFunc(err.Error(), func(advice string) string {
		key, value, hasValue := strings.Cut(strings.ReplaceAll(advice[len("--"):], "-", "_"), " ")
		if hasValue {
			return "`" + key + ": " + value + "`"
		}
		return "the node's `" + key + "` key"
	}))
}

func parseMessage(body []byte, schema tuple.Schema, options Options) ([]Record, error) {
	trimmed := bytes.TrimSpace(body)
	var compact bytes.Buffer
	switch {
	case !bytes.ContainsAny(trimmed, "\r\n"):
		options.isOneLine = true
	case trimmed[0] == '{' && options.SkipRows == 0 && json.Compact(&compact, trimmed) == nil:
		body = compact.Bytes()
	}
	options.refusesTitles = true
	options, err := Survey(bytes.NewReader(body), schema, options)
	if err != nil {
		return nil, err
	}
	reader, err := NewReader(bytes.NewReader(body), schema, options)
	if err != nil {
		return nil, err
	}
	var records []Record
	for {
		record, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF) && len(records) == 0:
			return nil, errors.New("the message holds no row")
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, err
		}
		record.Row = slices.Clone(record.Row)
		records = append(records, record)
	}
}
