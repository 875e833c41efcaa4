package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/codec/textfile"
)

// dumpVersion is the format of a line that names none.
const dumpVersion = 1

type object = map[string]json.RawMessage

func startsJSON(line []byte) bool { return line[0] == '{' || line[0] == '[' }

// jsonParser reads a value from each line, or from each run of lines that an indented one takes.
// A value is a message, an array of them, or an object that lists them.
type jsonParser struct {
	*reading
	open  textfile.Line
	depth int
}

func (p *jsonParser) line(line textfile.Line) error {
	if !utf8.Valid(line.Text) {
		return fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", line.Number)
	}
	if len(p.open.Text) > maxValueBytes {
		return fmt.Errorf("the value on line %d is longer than the limit of %d bytes", p.open.Number, maxValueBytes)
	}
	text := bytes.TrimSpace(line.Text)
	if last := text[len(text)-1]; p.depth == 0 && last != '{' && last != '[' {
		return p.value(line)
	}
	if p.depth == 0 {
		p.open = textfile.Line{Number: line.Number}
	}
	p.open.Text = append(append(p.open.Text, text...), '\n')
	if p.depth = max(0, p.depth+nesting(text)); p.depth > 0 {
		return nil
	}
	return p.value(p.open)
}

func (p *jsonParser) end() error {
	if p.depth > 0 {
		return fmt.Errorf("the value that starts on line %d never ends", p.open.Number)
	}
	return nil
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

func (p *jsonParser) value(value textfile.Line) error {
	var own backend.Message
	if own.ReadOwnJSON(value.Text) {
		p.isPlain = p.isPlain || isPlainlyOwn(own, value.Text)
		return p.emit(own, place{line: value.Number})
	}
	messages, err := p.decodeMessages(value.Text)
	if err != nil {
		return fmt.Errorf("line %d: %w", value.Number, err)
	}
	for i, message := range messages {
		at := place{line: value.Number}
		if len(messages) > 1 {
			at.item = i + 1
		}
		if err := p.emit(message, at); err != nil {
			return err
		}
	}
	return nil
}

// isPlainlyOwn tells a message from a body that happens to have such keys as "id" and "body".
func isPlainlyOwn(message backend.Message, text []byte) bool {
	return len(message.Attributes) > 0 || bytes.Contains(text, []byte(`"body_base64"`)) ||
		bytes.Contains(text, []byte(`"receive_count"`))
}

// listKeys hold the messages in the output of the aws CLI, and in a Lambda event.
var listKeys = []string{"Messages", "Records"}

func (p *jsonParser) decodeMessages(value []byte) ([]backend.Message, error) {
	var keys object
	var items []json.RawMessage
	err := json.Unmarshal(value, &keys)
	if _, isOtherJSON := errors.AsType[*json.UnmarshalTypeError](err); isOtherJSON {
		if json.Unmarshal(value, &items) != nil {
			return nil, errNoObject
		}
		return p.decodeList(items)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	for _, key := range listKeys {
		if keys[key] == nil {
			continue
		}
		if json.Unmarshal(keys[key], &items) != nil {
			return nil, fmt.Errorf("%q is not a list", key)
		}
		return p.decodeList(items)
	}
	message, err := p.decodeMessage(value, keys)
	return []backend.Message{message}, err
}

var errNoObject = errors.New("it is not a message, which is a JSON object")

func (p *jsonParser) decodeList(items []json.RawMessage) ([]backend.Message, error) {
	messages := make([]backend.Message, len(items))
	for i, item := range items {
		var keys object
		err := errNoObject
		if json.Unmarshal(item, &keys) == nil {
			messages[i], err = p.decodeMessage(item, keys)
		}
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return messages, nil
}

var messageKeys = []string{
	"id", "body", "body_base64", "attributes", "group_id", "dedup_id", "sequence", "sent_at", "receive_count",
	"receipt", "details", "version",
	"content", // which --decode adds, and is made anew from the body
}

// decodeMessage refuses a key that it does not know: a misspelt one would drop attributes or a group without a word.
func (p *jsonParser) decodeMessage(value []byte, keys object) (message backend.Message, err error) {
	if i := slices.IndexFunc(sqsTools, func(tool sqsTool) bool { return tool.wrote(keys) }); i >= 0 {
		return p.decodeSQS(sqsTools[i], keys)
	}
	if source := folded(keys)["eventsource"]; source != nil && string(source) != `"aws:sqs"` {
		return message, fmt.Errorf(`its event source is %.40s, and only that of "aws:sqs" holds messages`, source)
	}
	p.isPlain = p.isPlain || keys["dedup_id"] != nil && keys["receive_count"] != nil
	if version, _ := backend.Document(keys["version"]).Int64(); version > dumpVersion {
		return message, fmt.Errorf("it is in format %d, and this qdesk reads up to %d; upgrade qdesk", version, dumpVersion)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(messageKeys, key) {
			return message,
				fmt.Errorf(`a message has no key %q; expected "body" with "attributes" and the like, or a message as `+
					"the aws CLI, Lambda, shoryuken or sqs-grep --full gives it; to send each line as a body, use queue put --lines",
					key)
		}
	}
	err = message.UnmarshalJSON(value)
	p.isPlain = p.isPlain || err == nil && isPlainlyOwn(message, value)
	return message, err
}

func (p *jsonParser) decodeSQS(tool sqsTool, keys object) (message backend.Message, err error) {
	p.isPlain = p.isPlain || tool.hasMark(keys)
	i := slices.IndexFunc(p.drivers, func(driver backend.Driver) bool { return driver.ExportKey == sqsTools[0].body })
	if i < 0 {
		return message, errors.New("it is a message of SQS, which this qdesk was built without")
	}
	if keys, err = tool.respell(keys); err != nil {
		return message, err
	}
	value, err := json.Marshal(keys)
	if err == nil {
		message, err = p.drivers[i].DecodeExport(value)
	}
	p.isPlain = p.isPlain || message.ReceiveCount.Known || !message.SentAt.IsZero()
	return message, err
}
