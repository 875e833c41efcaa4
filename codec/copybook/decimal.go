package copybook

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// decimal is its digits divided by ten to the power of its scale.
type decimal struct {
	negative bool
	digits   string
	scale    int
}

func (d decimal) text() json.Number {
	digits := strings.TrimLeft(d.digits, "0")
	negative := d.negative && digits != ""
	if digits != "" && d.scale < 0 {
		digits += strings.Repeat("0", -d.scale)
	}
	digits = zeroPadded(digits, max(d.scale, 0)+1)
	if d.scale > 0 {
		digits = digits[:len(digits)-d.scale] + "." + digits[len(digits)-d.scale:]
	}
	if negative {
		digits = "-" + digits
	}
	return json.Number(digits)
}

func zeroPadded(digits string, length int) string {
	return strings.Repeat("0", max(0, length-len(digits))) + digits
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// numberForm bounds the length and the exponent, so that no number is costly to expand.
var numberForm = pattern(`^[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})([eE][+-]?\d{1,3})?$`)

func exact(value any) (*big.Rat, error) {
	text, isNumber := value.(json.Number)
	if !isNumber {
		return nil, fmt.Errorf("it takes a number, not %s", kindOf(value))
	}
	if !numberForm().MatchString(string(text)) {
		return nil, fmt.Errorf("%.40s is not a number that it can take", text)
	}
	number, _ := new(big.Rat).SetString(string(text))
	return number, nil
}

// scaled gives a value the scale of a field, and refuses to round it.
func scaled(value any, scale int) (decimal, error) {
	number, err := exact(value)
	if err != nil {
		return decimal{}, err
	}
	power, _ := new(big.Rat).SetString("1e" + strconv.Itoa(scale))
	if !number.Mul(number, power).IsInt() {
		return decimal{}, fmt.Errorf("%v is not a multiple of %s", value, decimal{digits: "1", scale: scale}.text())
	}
	return decimal{number.Sign() < 0, new(big.Int).Abs(number.Num()).String(), scale}, nil
}

// isSame reports whether a value given for a field is the one that was read from it.
func isSame(read, given any) bool {
	number, isNumber := read.(json.Number)
	if !isNumber || given == read {
		return given == read
	}
	a, errA := exact(number)
	b, errB := exact(given)
	return errA == nil && errB == nil && a.Cmp(b) == 0
}

func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return "a boolean"
	case []any:
		return "an array"
	case map[string]any:
		return "an object"
	}
	return "a number"
}
