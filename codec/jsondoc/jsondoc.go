// Package jsondoc reads JSON from outside within a limit of memory, and changes it in place.
//
// A value is as jq has it: nil, a bool, a json.Number, a string, a []any or a map[string]any.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxValues is the most values of one document that are taken into memory, where each costs up to some 200 bytes.
const MaxValues = 1_000_000

// ErrTooMany refuses a document that holds more.
var ErrTooMany = fmt.Errorf("it holds more than the limit of %d values", MaxValues)

// HasMoreValues reports whether a JSON document holds more than so many values, without building any.
// An empty array or object counts twice.
func HasMoreValues(document []byte, most int) bool {
	if len(document) <= most {
		return false
	}
	values, inString := 1, false
	for i := 0; i < len(document) && values <= most; i++ {
		switch document[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		case ',', '[', '{':
			if !inString {
				values++
			}
		}
	}
	return values > most
}

// Trim is data without a byte order mark and the space around it.
func Trim(data []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
}

// lenient accepts what encoding/json does, and so what most senders' readers do.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(lenient...) }

// NewDecoder reads a document token by token, and does not change it.
func NewDecoder(document []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(document), lenient...)
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Decode keeps numbers as their text, so that long ids stay exact.
func Decode(data []byte) (value any, ok bool) { return decodeWhole(data, decodeValue) }

// DecodeFields is Decode for an object of which only some keys are wanted. The rest is checked, but not built.
func DecodeFields(data []byte, keys []string) (value any, ok bool) {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil, false
	}
	return decodeWhole(data, func(decoder *jsontext.Decoder) (any, error) {
		object := map[string]any{}
		_, err := decoder.ReadToken()
		for err == nil && decoder.PeekKind() != '}' {
			var token jsontext.Token
			if token, err = decoder.ReadToken(); err != nil {
				break
			}
			if at := slices.Index(keys, token.String()); at >= 0 {
				object[keys[at]], err = decodeValue(decoder)
			} else {
				_, err = decoder.ReadValue()
			}
		}
		if err == nil {
			_, err = decoder.ReadToken()
		}
		return object, err
	})
}

func decodeWhole(data []byte, decode func(*jsontext.Decoder) (any, error)) (value any, ok bool) {
	if HasMoreValues(data, MaxValues) {
		return nil, false // what only begins with such a document would be built all the same
	}
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data), lenient...)
	value, err := decode(decoder)
	return value, err == nil && decoder.InputOffset() == int64(len(data))
}

func decodeValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		for {
			if token, err = decoder.ReadToken(); err != nil || token.Kind() == '}' {
				return object, err
			}
			name := token.String()
			if object[name], err = decodeValue(decoder); err != nil {
				return nil, err
			}
		}
	case '[':
		list := []any{}
		for decoder.PeekKind() != ']' {
			element, err := decodeValue(decoder)
			if err != nil {
				return nil, err
			}
			list = append(list, element)
		}
		_, err = decoder.ReadToken()
		return list, err
	}
	return scalar(token), nil
}

func scalar(token jsontext.Token) any {
	switch token.Kind() {
	case '"':
		return token.String()
	case '0':
		return json.Number(token.String())
	case 't', 'f':
		return token.Bool()
	}
	return nil
}

// Strings yields where each string of a document starts and ends, quotes included. The document
// need not be valid: a string that is cut short is yielded too.
func Strings(document []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for end := 0; ; {
			gap := bytes.IndexByte(document[end:], '"')
			if gap < 0 {
				return
			}
			start := end + gap
			if end = stringEnd(document, start); !yield(start, end) {
				return
			}
		}
	}
}

func stringEnd(document []byte, start int) int {
	for end := start + 1; ; {
		gap := bytes.IndexByte(document[end:], '"')
		if gap < 0 {
			return len(document)
		}
		end += gap + 1
		backslashes := 0
		for document[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

// Unquote is the text of a JSON string, as far as it can be read.
func Unquote(quoted []byte) []byte {
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

// Unescape is a document with its strings spelled as they read, for a search. It is nil if that changes nothing.
func Unescape(document []byte) []byte {
	if bytes.IndexByte(document, '\\') < 0 {
		return nil
	}
	plain, done := make([]byte, 0, len(document)), 0
	for start, end := range Strings(document) {
		plain, _ = jsontext.AppendUnquote(append(plain, document[done:start+1]...), document[start:end])
		plain, done = append(plain, '"'), end
	}
	return append(plain, document[done:]...)
}

// AppendString adds text in quotes. Bytes that are not UTF-8 become U+FFFD.
func AppendString[Text string | []byte](document []byte, text Text) []byte {
	document, _ = jsontext.AppendQuote(document, text)
	return document
}

// Respell is a valid document on one line, in its order and with its numbers as spelled, but with no needless escape.
func Respell(document []byte) []byte { return format(document) }

// Indent is Respell on many lines.
func Indent(document []byte) []byte { return format(document, jsontext.WithIndent("  ")) }

func format(document []byte, options ...jsontext.Options) []byte {
	formatted, err := jsontext.AppendFormat(nil, document, slices.Concat(lenient, options)...)
	if err != nil {
		return document
	}
	return formatted
}

// Parse is Decode for a text that a person wrote: its error names the line, and a name may not repeat.
func Parse(text []byte) (any, error) {
	document := Trim(text)
	_, err := jsontext.AppendFormat(nil, document)
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
		at := bytes.Index(text, document) + min(int(syntax.ByteOffset), len(document))
		return nil, fmt.Errorf("it is not JSON at line %d: %w", 1+bytes.Count(text[:at], []byte("\n")), syntax.Err)
	}
	value, ok := Decode(document)
	if !ok {
		return nil, fmt.Errorf("it is not JSON of at most %d values", MaxValues)
	}
	return value, nil
}
