package config

import (
	"encoding"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// groupedDigits is a comma, or a point that may as well separate thousands.
var groupedDigits = regexp.MustCompile(`,|^[1-9]\d?\d?\.\d\d\d\D`)

// checkSafety refuses a value that can be read two ways, for a key whose misreading would lose
// messages, send them elsewhere or open access. The value has been decoded into field.
func (d *decoder) checkSafety(e entry, field reflect.Value) error {
	node, err := d.resolve(e.value)
	if err != nil {
		return err
	}
	example, hasUnit := exampleOf(field)
	if isNull(node) {
		return d.errorAt(e.at, "%s has no value: write %s, or leave the key out", e.key, example)
	}
	text := strings.TrimSpace(node.GetToken().Value)
	_, notBare := strconv.ParseFloat(text, 64)
	switch {
	case field.CanInt() && field.IsZero():
		return d.errorAt(e.at,
			"%s: %s could mean none or no limit: write %s, or leave the key out for the default", e.key, text, example)
	case hasUnit && notBare == nil:
		return d.errorAt(e.at, "%s: %s has no unit: write %s", e.key, text, example)
	case hasUnit && groupedDigits.MatchString(text):
		return d.errorAt(e.at, "%s: %s could have a decimal mark or a thousands separator: write %s", e.key, text, example)
	}
	return nil
}

// exampleOf says what to write in a field, and whether that has a unit.
func exampleOf(field reflect.Value) (example string, hasUnit bool) {
	switch field.Addr().Interface().(type) {
	case *bool, **bool:
		return "true or false", false
	case *time.Duration:
		return "a duration such as 90s, 12h or 14d", true
	case encoding.TextUnmarshaler:
		if field.CanInt() {
			return "a size such as 500MB or 2GiB", true
		}
	}
	if field.CanInt() {
		return "a number above 0", false
	}
	return "one", false
}
