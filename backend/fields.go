package backend

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// UnknownText stands for a value that is not known. It is never shown as 0.
const UnknownText = "–"

// Value is one JSON value. The zero Value is unknown, and is written as null.
type Value struct{ json string }

// Text is a string value.
func Text(s string) Value {
	encoded, _ := MarshalJSON(s) // a string always encodes
	return Value{string(encoded)}
}

// Int is a whole number.
func Int[N ~int | ~int32 | ~int64](n N) Value { return Value{strconv.FormatInt(int64(n), 10)} }

// Uint is a whole number that is never negative, such as a sequence number.
func Uint(n uint64) Value { return Value{strconv.FormatUint(n, 10)} }

// Bool is true or false.
func Bool(b bool) Value { return Value{strconv.FormatBool(b)} }

// Time is an RFC 3339 time; the zero time is unknown.
func Time(t time.Time) Value {
	if t.IsZero() {
		return Value{}
	}
	return Text(t.UTC().Format(time.RFC3339Nano))
}

// Document is a nested JSON document, such as a policy. What is not JSON is kept as text.
func Document(document []byte) Value {
	var compact bytes.Buffer
	if json.Compact(&compact, document) != nil {
		return Text(string(document))
	}
	if compact.String() == "null" {
		return Value{}
	}
	return Value{compact.String()}
}

// Known reports whether the value is there at all.
func (v Value) Known() bool { return v.json != "" }

// IsDocument reports whether the value is a JSON object or array.
func (v Value) IsDocument() bool { return v.Known() && (v.json[0] == '{' || v.json[0] == '[') }

// String is the value as a person reads it: text without its quotes, and "" when unknown.
func (v Value) String() string {
	var text string
	if v.Known() && v.json[0] == '"' && json.Unmarshal([]byte(v.json), &text) == nil {
		return text
	}
	return v.json
}

// Int64 returns the value as a whole number, if it is one.
func (v Value) Int64() (int64, bool) {
	n, err := strconv.ParseInt(v.String(), 10, 64)
	return n, err == nil
}

// MarshalJSON writes the value as it is.
func (v Value) MarshalJSON() ([]byte, error) {
	if !v.Known() {
		return []byte("null"), nil
	}
	return []byte(v.json), nil
}

// UnmarshalJSON keeps any JSON value.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Document(data)
	return nil
}

// Field is a named value. Names are snake_case.
type Field struct {
	Name  string
	Value Value
}

// Fields hold what is special to one system, in the order it should be shown.
// They are written as a JSON object.
type Fields []Field

// Get returns the named value, or the unknown Value.
func (f Fields) Get(name string) Value {
	for _, field := range f {
		if field.Name == name {
			return field.Value
		}
	}
	return Value{}
}

// Add appends a field.
func (f *Fields) Add(name string, value Value) { *f = append(*f, Field{name, value}) }

// Without copies the fields that have none of the names.
func (f Fields) Without(names ...string) Fields {
	return slices.DeleteFunc(slices.Clone(f), func(field Field) bool { return slices.Contains(names, field.Name) })
}

// Set appends a field, in place of any of that name.
func (f *Fields) Set(name string, value Value) { *f = append(f.Without(name), Field{name, value}) }

// MarshalJSON writes an object with the fields in order.
func (f Fields) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, field := range f {
		if i > 0 {
			out = append(out, ',')
		}
		value, _ := field.Value.MarshalJSON()
		out = append(out, Text(field.Name).json...)
		out = append(append(out, ':'), value...)
	}
	return append(out, '}'), nil
}

// UnmarshalJSON reads an object and keeps its order.
func (f *Fields) UnmarshalJSON(data []byte) error {
	*f = nil
	if string(data) == "{}" || string(data) == "null" {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return errors.New("expected a JSON object")
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		f.Add(name, Document(value))
	}
	return nil
}

// Count is a figure that may be unknown. The zero Count is unknown, and is written as null.
type Count struct {
	N     int64
	Known bool
}

// CountOf is a known figure.
func CountOf[N ~int | ~int32 | ~int64 | ~uint64](n N) Count { return Count{int64(n), true} }

// Value returns the count as a field's value.
func (c Count) Value() Value {
	if !c.Known {
		return Value{}
	}
	return Int(c.N)
}

// MarshalJSON writes the number, or null.
func (c Count) MarshalJSON() ([]byte, error) { return c.Value().MarshalJSON() }

// UnmarshalJSON reads a number, or null.
func (c *Count) UnmarshalJSON(data []byte) error {
	*c = Count{Known: string(data) != "null"}
	return json.Unmarshal(data, &c.N)
}

// OptionalText is text that is written as null when it is empty.
type OptionalText string

// Value returns the text as a field's value, which is unknown if it is empty.
func (t OptionalText) Value() Value {
	if t == "" {
		return Value{}
	}
	return Text(string(t))
}

// MarshalJSON writes the text, or null.
func (t OptionalText) MarshalJSON() ([]byte, error) { return t.Value().MarshalJSON() }

// MarshalJSON is json.Marshal without the escaping of <, > and &, which makes
// XML bodies and wildcard subjects unreadable.
func MarshalJSON[T any](value T) ([]byte, error) {
	if message, ok := any(value).(Message); ok {
		return message.MarshalJSON() // the encoder would check all of it again, which takes three times as long
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
