package jsonschema

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"qdesk/codec/jsondoc"
)

func isPlainInteger(number json.Number) bool { return !strings.ContainsAny(string(number), ".eE") }

func typeOf(value any) string {
	switch value.(type) {
	case bool:
		return "boolean"
	case json.Number:
		return "number"
	case string:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// identity is the same for values that are equal, such as 1 and 1.0.
func identity(value any) string { return string(appendIdentity(nil, value)) }

func appendIdentity(out []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return jsondoc.AppendString(out, value)
	case json.Number:
		return appendNumberIdentity(out, string(value))
	case []any:
		out = append(out, '[')
		for _, element := range value {
			out = append(appendIdentity(out, element), ',')
		}
		return append(out, ']')
	case map[string]any:
		out = append(out, '{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			out = append(appendIdentity(jsondoc.AppendString(out, name), value[name]), ',')
		}
		return append(out, '}')
	}
	return append(out, jsondoc.Marshal(value)...)
}

// appendNumberIdentity writes the digits that count and their exponent, which is never longer than the number.
func appendNumberIdentity(out []byte, number string) []byte {
	mantissa, power, _ := strings.Cut(strings.ToLower(number), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "-0")
	if digits == "" {
		return append(out, '0')
	}
	if whole[0] == '-' {
		out = append(out, '-')
	}
	exponent, _ := strconv.ParseInt(power, 10, 48) // none is 0
	significant := strings.TrimRight(digits, "0")
	exponent += int64(len(digits) - len(significant) - len(fraction))
	return strconv.AppendInt(append(append(out, significant...), 'e'), exponent, 10)
}
