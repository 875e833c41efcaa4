package rest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"qdesk/backend"
)

// maxPropertiesSize is the limit that mqweb's server puts on one header by default.
const maxPropertiesSize = 32 << 10

type propertyType struct {
	wire, attribute string
	valid           func(string) bool
}

// propertyTypes name attribute types as package mqmsg does.
var propertyTypes = []propertyType{
	{"string", backend.StringType, fitsHeader},
	{"boolean", "String.boolean", func(text string) bool { return text == "true" || text == "false" }},
	{"long", backend.NumberType, wholeNumber(64)},
	{"byte", "Number.i1", wholeNumber(8)},
	{"short", "Number.i2", wholeNumber(16)},
	{"integer", "Number.i4", wholeNumber(32)},
	{"float", "Number.r4", decimal.MatchString},
	{"double", "Number.r8", decimal.MatchString},
	// A plain Number may have a fraction. A whole one too large for a long would lose digits.
	{
		"double", backend.NumberType,
		func(text string) bool { return decimal.MatchString(text) && strings.ContainsAny(text, ".eE") },
	},
}

var (
	decimal      = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)
	propertyName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.]*$`)
	// firstProperty is name;value;type, where a quoted value may hold commas and \".
	firstProperty = regexp.MustCompile(`^\s*([^;,]+);(?:"((?:\\"|[^"])*)"|([^;,"]*))(?:;(\w+))?\s*(?:,|$)`)
)

func wholeNumber(bits int) func(string) bool {
	return func(text string) bool {
		_, err := strconv.ParseInt(text, 10, bits)
		return err == nil
	}
}

// fitsHeader reports whether text is sure to arrive as it is. mqweb refuses a
// semicolon, and documents neither a backslash nor a header's character set.
func fitsHeader(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == ';' || r == '\\' })
}

// formatProperties writes the value of the ibm-mq-usr header.
func formatProperties(attributes []backend.Attribute) (string, error) {
	items := make([]string, len(attributes))
	for i, attribute := range attributes {
		value, wire := string(attribute.Value), wireType(attribute)
		switch {
		case !propertyName.MatchString(attribute.Name):
			return "", cannotWrite("a property named %.60q (use letters, digits, _ and .)", attribute.Name)
		case wire == "" && attribute.Type == backend.StringType:
			return "", cannotWrite(`the property %s (a value must be printable ASCII without ; or \)`, attribute.Name)
		case wire == "":
			return "", cannotWrite("the property %s, of type %.60q, with this value", attribute.Name, attribute.Type)
		case wire == "string":
			value = `"` + strings.ReplaceAll(value, `"`, `\"`) + `"`
		}
		items[i] = attribute.Name + ";" + value + ";" + wire
	}
	header := strings.Join(items, ",")
	if len(header) > maxPropertiesSize {
		return "", cannotWrite("more than %d KiB of properties", maxPropertiesSize>>10)
	}
	return header, nil
}

func wireType(attribute backend.Attribute) string {
	for _, t := range propertyTypes {
		if t.attribute == cmp.Or(attribute.Type, backend.StringType) && t.valid(string(attribute.Value)) {
			return t.wire
		}
	}
	return ""
}

// parseProperties reads an ibm-mq-usr header, and returns too whatever is left that it cannot read.
func parseProperties(header string) (attributes []backend.Attribute, unread string) {
	for {
		match := firstProperty.FindStringSubmatch(header)
		if match == nil {
			return attributes, header
		}
		attribute := backend.TextAttribute(match[1], strings.ReplaceAll(match[2], `\"`, `"`)+match[3])
		for _, t := range propertyTypes {
			if strings.EqualFold(t.wire, match[4]) {
				attribute.Type = t.attribute
				break
			}
		}
		attributes, header = append(attributes, attribute), header[len(match[0]):]
	}
}
