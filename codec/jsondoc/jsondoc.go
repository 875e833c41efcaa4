// Package jsondoc reads JSON from outside, within a limit of memory.
package jsondoc

import (
	"bytes"
	"encoding/json"
)

// MaxValues is the most values of one document that are taken into memory, where each costs up to some 200 bytes.
const MaxValues = 1_000_000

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

// Decode keeps numbers as their text, so that long ids stay exact.
func Decode(data []byte) (value any, ok bool) {
	if HasMoreValues(data, MaxValues) {
		return nil, false // what only begins with such a document would be built all the same
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil && decoder.InputOffset() == int64(len(data))
}
