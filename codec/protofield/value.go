package protofield

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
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

// exact also takes a number in quotes, as Protobuf's own JSON writes those of 64 bits.
func exact(value any) (string, *big.Rat) {
	text, _ := value.(string)
	if number, is := value.(json.Number); is {
		text = string(number)
	}
	if !jsondoc.Valid([]byte(text)) {
		return text, nil
	}
	return text, jsondoc.Exact(json.Number(text))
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

// FloatBits is the bits of a float of that size, 32 or 64.
func FloatBits(value any, size int) (uint64, error) {
	text, number := exact(value)
	if number == nil && !jsondoc.IsFloatWord(text) {
		return 0, WrongType(fmt.Sprintf("a number in the range of a %d-bit float", size), value)
	}
	return jsondoc.FloatBits(text, size)
}

// Bytes takes base64 in either alphabet, padded or not.
func Bytes(value any) ([]byte, error) {
	text, isText := value.(string)
	data, err := base64.RawStdEncoding.Strict().
		DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "=")))
	if !isText || err != nil {
		return nil, WrongType("bytes in base64", value)
	}
	return data, nil
}
