package protofield

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"qdesk/codec/jsondoc"
)

// Error says where in a message something is wrong.
type Error struct {
	Path string
	// At is the byte, or -1 for a value that is being written.
	At  int
	Err error
}

func (e *Error) Error() string {
	switch path := strings.TrimPrefix(e.Path, "."); {
	case e.At < 0:
		return fmt.Sprintf("%s: %v", path, e.Err)
	case path == "":
		return fmt.Sprintf("at byte %d: %v", e.At, e.Err)
	default:
		return fmt.Sprintf("%s, at byte %d: %v", path, e.At, e.Err)
	}
}

func (e *Error) Unwrap() error { return e.Err }

// In puts a step, such as .name or [2], in front of the path of an error.
func In(step string, err error) error {
	if inner, has := errors.AsType[*Error](err); has {
		return &Error{step + inner.Path, inner.At, inner.Err}
	}
	return &Error{step, -1, err}
}

// WrongType refuses a value of package jsondoc.
func WrongType(wanted string, value any) error {
	return fmt.Errorf("it takes %s, not %.40s", wanted, jsondoc.Marshal(value))
}

// The longest number and the largest exponent that are worked out. No field holds one that needs more.
const mostDigits, mostExponent = 400, 400

// exact also takes a number in quotes, as Protobuf's own JSON writes those of 64 bits.
func exact(value any) (string, *big.Rat) {
	text, _ := value.(string)
	if number, is := value.(json.Number); is {
		text = string(number)
	}
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if power, _ := strconv.Atoi(exponent); len(text) > mostDigits || power > mostExponent || power < -mostExponent || !jsondoc.Valid([]byte(text)) {
		return text, nil
	}
	number, _ := new(big.Rat).SetString(text)
	return text, number
}

// Whole is the bits of a whole number in a range, in two's complement.
func Whole(value any, least int64, most uint64) (uint64, error) {
	if _, number := exact(value); number != nil && number.IsInt() {
		switch whole := number.Num(); {
		case whole.IsUint64() && whole.Uint64() <= most:
			return whole.Uint64(), nil
		case whole.Sign() < 0 && whole.IsInt64() && whole.Int64() >= least:
			return uint64(whole.Int64()), nil
		}
	}
	return 0, WrongType(fmt.Sprintf("a whole number from %d to %d", least, most), value)
}

// Float is the number in the bits of a float of that size, 32 or 64.
func Float(bits uint64, size int) float64 {
	if size == 32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// FloatText has the fewest digits that tell a float from its neighbours.
func FloatText(number float64, size int) string {
	switch magnitude := math.Abs(number); {
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	case magnitude != 0 && magnitude < 1e-6 || magnitude >= 1e21:
		return strconv.FormatFloat(number, 'e', -1, size)
	}
	return strconv.FormatFloat(number, 'f', -1, size)
}

// FloatBits refuses a number that would be read back as another.
func FloatBits(value any, size int) (uint64, error) {
	text, wanted := exact(value)
	number, err := strconv.ParseFloat(text, size)
	switch {
	case text == "NaN":
		number = math.Float64frombits(0x7ff8 << 48) // the one that other languages write
	case text == "Infinity" || text == "-Infinity":
	case wanted == nil || err != nil:
		return 0, WrongType(fmt.Sprintf("a number in the range of a %d-bit float", size), value)
	case !spells(wanted, number, size):
		return 0, fmt.Errorf("a %d-bit float cannot hold %.40s; the nearest is %s", size, text, FloatText(number, size))
	}
	if size == 32 {
		return uint64(math.Float32bits(float32(number))), nil
	}
	return math.Float64bits(number), nil
}

// spells knows the ways in which programs print a float: shortest, as a double, and with 9 or 17 digits.
func spells(wanted *big.Rat, number float64, size int) bool {
	for _, way := range [][2]int{{-1, size}, {-1, 64}, {8, size}, {16, size}} {
		if _, printed := exact(strconv.FormatFloat(number, 'e', way[0], way[1])); printed.Cmp(wanted) == 0 {
			return true
		}
	}
	return new(big.Rat).SetFloat64(number).Cmp(wanted) == 0
}

// Bytes takes base64 in either alphabet, padded or not.
func Bytes(value any) ([]byte, error) {
	text, isText := value.(string)
	data, err := base64.RawStdEncoding.Strict().DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "=")))
	if !isText || err != nil {
		return nil, WrongType("bytes in base64", value)
	}
	return data, nil
}
