package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"qdesk/codec/tuple"
)

// jsonLines reads one object from each line.
type jsonLines struct {
	lines *lines
	names names
	// numbers reads those in strings, which JSON's own decimal point does not bind.
	numbers *numbers
}

func (j *jsonLines) read(row tuple.Row) (Record, error) {
	next, err := j.lines.nextFilled()
	if err == nil && next.err == nil {
		next.err = j.numbers.inRow(next.number, func() error { return j.convert(next.text, row) })
	}
	return Record{Line: next.number, Raw: next.text, Err: next.err}, err
}

func (j *jsonLines) convert(text string, row tuple.Row) (first error) {
	keys, values, err := members(text)
	if err != nil {
		return fmt.Errorf("the line is not one JSON object (--format names another format): %w", err)
	}
	found := j.names.match(keys)
	switch {
	case found.repeated != nil:
		return found.repeated
	case len(found.missing) > 0:
		return fmt.Errorf("the object has no key for column %s", strings.Join(found.missing, ", "))
	}
	for i, column := range j.names.schema {
		if row[i], err = j.parse(column.Type, values[found.positions[i]]); err != nil && first == nil {
			first = inColumn(column, err)
		}
	}
	return first
}

// members walks an object, where a map would hide a key that comes twice.
func members(text string) (keys []string, values []json.RawMessage, err error) {
	var object json.RawMessage
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return nil, nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, nil, errors.New("it does not start with {")
	}
	for decoder.More() {
		if len(keys) == maxColumns {
			return nil, nil, errTooManyColumns
		}
		token, keyErr := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		if err := errors.Join(keyErr, decoder.Decode(&value)); err != nil {
			return nil, nil, err
		}
		keys, values = append(keys, key), append(values, value)
	}
	return keys, values, nil
}

func (j *jsonLines) parse(t tuple.Type, raw json.RawMessage) (tuple.Value, error) {
	text := string(raw)
	switch {
	case raw[0] == '"':
		if err := json.Unmarshal(raw, &text); err != nil {
			return tuple.Value{}, err
		}
		// The decoder puts U+FFFD for half a surrogate pair, and says nothing.
		written := strings.ReplaceAll(strings.ToLower(string(raw)), `\ufffd`, "\ufffd")
		if strings.ContainsRune(text, utf8.RuneError) && !strings.ContainsRune(written, utf8.RuneError) {
			return tuple.Value{}, fmt.Errorf("%.40q has half of a surrogate pair", raw)
		}
		if t.IsInteger() || t.IsFloat() {
			return j.numbers.parse(t, text)
		}
		return tuple.ParseValue(t, text)
	case text == "null", raw[0] == '{', raw[0] == '[', t == tuple.Blob:
		return tuple.Value{}, fmt.Errorf("the JSON %.40q is not a value of %s", text, t)
	case t == tuple.RString:
		return tuple.Value{Text: text}, nil
	}
	return (&numbers{mark: decimalMark{char: '.', given: true}}).parse(t, text)
}
