// Package dump reads and writes files of messages.
package dump

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/codec/textfile"
	"qdesk/messages/transfer"
)

const (
	// dumpVersion is the format of a line that names none.
	dumpVersion = 1
	// maxValueBytes fits a message of 100 MiB, escaped.
	maxValueBytes = 640 << 20
)

// To writes one JSON message a line. The writer's owner makes it durable.
func To(w io.Writer) transfer.Destination {
	var mu sync.Mutex
	return transfer.DestinationFunc(func(_ context.Context, messages []backend.Message) error {
		lines, err := backend.DumpLines(messages)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		_, err = w.Write(lines)
		return err
	})
}

// Read yields the messages of a dump, of a JSON array of messages, or of
// any number of outputs of a system's own tool, such as `aws sqs receive-message`.
// Each one's ID gains its line number. An error names its line and ends the sequence.
func Read(r io.Reader, drivers []backend.Driver) iter.Seq2[backend.Message, error] {
	return readDump(r, drivers, true)
}

// ReadAsItIs is Read, but only a message without an ID is named by its line.
func ReadAsItIs(r io.Reader, drivers []backend.Driver) iter.Seq2[backend.Message, error] {
	return readDump(r, drivers, false)
}

func readDump(r io.Reader, drivers []backend.Driver, placesAll bool) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		for value, err := range jsonValues(r) {
			var messages []backend.Message
			if err == nil {
				if messages, err = decodeMessages(value.Text, drivers); err != nil {
					err = fmt.Errorf("line %d: %w", value.Number, err)
				}
			}
			if err != nil {
				yield(backend.Message{}, backend.Errorf(backend.Invalid, "%w", err))
				return
			}
			for i, message := range messages {
				if message.ID == "" || placesAll {
					place := fmt.Sprintf("on line %d", value.Number)
					if len(messages) > 1 {
						place = fmt.Sprintf("number %d from line %d", i+1, value.Number)
					}
					message.ID = strings.TrimPrefix(message.ID+" "+place, " ")
				}
				if !yield(message, nil) {
					return
				}
			}
		}
	}
}

// jsonValues yields each line, or each run of lines that one indented value takes.
func jsonValues(r io.Reader) iter.Seq2[textfile.Line, error] {
	return func(yield func(textfile.Line, error) bool) {
		var open textfile.Line
		depth := 0
		for line, err := range textfile.Lines(r, maxValueBytes) {
			if err == nil && !utf8.Valid(line.Text) {
				err = fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", line.Number)
			}
			if err == nil && len(open.Text) > maxValueBytes {
				err = fmt.Errorf("the value on line %d is longer than the limit of %d bytes", open.Number, maxValueBytes)
			}
			if err != nil {
				yield(line, err)
				return
			}
			text := bytes.TrimSpace(line.Text)
			if last := text[len(text)-1]; depth == 0 && last != '{' && last != '[' {
				if !yield(line, nil) {
					return
				}
				continue
			}
			if depth == 0 {
				open = textfile.Line{Number: line.Number}
			}
			open.Text = append(append(open.Text, text...), '\n')
			if depth = max(0, depth+nesting(text)); depth == 0 && !yield(open, nil) {
				return
			}
		}
		if depth > 0 {
			yield(open, fmt.Errorf("the value that starts on line %d never ends", open.Number))
		}
	}
}

// nesting is how many more brackets a line of JSON opens than it closes.
func nesting(line []byte) (depth int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch char := line[i]; {
		case char == '"':
			quoted = !quoted
		case quoted && char == '\\':
			i++
		case !quoted && (char == '{' || char == '['):
			depth++
		case !quoted && (char == '}' || char == ']'):
			depth--
		}
	}
	return depth
}

func decodeMessages(value []byte, drivers []backend.Driver) ([]backend.Message, error) {
	if own := make([]backend.Message, 1); own[0].ReadOwnJSON(value) {
		return own, nil
	}
	var keys map[string]json.RawMessage
	err := json.Unmarshal(value, &keys)
	if _, isOtherJSON := errors.AsType[*json.UnmarshalTypeError](err); isOtherJSON {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			return nil, errors.New("it is not a message, which is a JSON object")
		}
		return decodeList(items, drivers)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if keys["Messages"] != nil {
		var items []json.RawMessage
		if json.Unmarshal(keys["Messages"], &items) != nil {
			return nil, errors.New(`"Messages" is not a list`)
		}
		return decodeList(items, drivers)
	}
	message, err := decodeMessage(value, keys, drivers)
	return []backend.Message{message}, err
}

func decodeList(items []json.RawMessage, drivers []backend.Driver) ([]backend.Message, error) {
	messages := make([]backend.Message, len(items))
	for i, item := range items {
		var keys map[string]json.RawMessage
		err := json.Unmarshal(item, &keys)
		if err == nil {
			messages[i], err = decodeMessage(item, keys, drivers)
		}
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return messages, nil
}

var messageKeys = []string{
	"id", "body", "body_base64", "attributes", "group_id", "dedup_id", "sequence", "sent_at", "receive_count", "receipt", "details", "version",
	"content", // which --decode adds, and is made anew from the body
}

// decodeMessage refuses a key that it does not know: a misspelt one would drop attributes or a group without a word.
func decodeMessage(value []byte, keys map[string]json.RawMessage, drivers []backend.Driver) (message backend.Message, err error) {
	for _, driver := range drivers {
		if driver.DecodeExport != nil && keys[driver.ExportKey] != nil {
			return driver.DecodeExport(value)
		}
	}
	if version, _ := backend.Document(keys["version"]).Int64(); version > dumpVersion {
		return message, fmt.Errorf("it is in format %d, and this qdesk reads up to %d; upgrade qdesk", version, dumpVersion)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(messageKeys, key) {
			return message, fmt.Errorf("a message has no key %q; to send each line as a body, use queue put --lines", key)
		}
	}
	err = message.UnmarshalJSON(value)
	return message, err
}
