package tuple

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Value is one cell. Its column's type says which field counts.
type Value struct {
	// Int holds a whole number, or a boolean as 1 or 0.
	Int   int64
	Float float64
	// Text holds the bytes of an rstring or a blob.
	Text string
}

// Row has one value for each column of a schema.
type Row []Value

// ParseValue reads a value in its plain form: a decimal number with a point,
// true or false (also 1 or 0), or a blob in hex. What does not fit is an error.
func ParseValue(t Type, text string) (Value, error) {
	switch {
	case t == RString:
		return Value{Text: text}, nil
	case t.IsInteger():
		n, err := strconv.ParseInt(text, 10, 64)
		if least, most := t.bounds(); errors.Is(err, strconv.ErrRange) || err == nil && (n < least || n > most) {
			return Value{}, fmt.Errorf("%.40s does not fit in %s, which is %d to %d", text, t, least, most)
		}
		return Value{Int: n}, notA(t, text, err)
	case t.IsFloat():
		return parseFloat(t, text)
	case t == Boolean:
		yes, err := strconv.ParseBool(text)
		if yes {
			return Value{Int: 1}, nil
		}
		return Value{}, notA(t, text, err)
	}
	data, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
	if err != nil {
		return Value{}, fmt.Errorf("%.40q is not a blob, which is pairs of hex digits", text)
	}
	return Value{Text: string(data)}, nil
}

func (t Type) bounds() (least, most int64) {
	if t.isUnsigned() {
		return 0, 1<<types[t].bits - 1
	}
	return -1 << (types[t].bits - 1), 1<<(types[t].bits-1) - 1
}

func parseFloat(t Type, text string) (Value, error) {
	if n, ok := parseShortDecimal(t, text); ok {
		return Value{Float: n}, nil
	}
	n, err := strconv.ParseFloat(text, types[t].bits)
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	switch {
	case errors.Is(err, strconv.ErrRange), err == nil && n == 0 && strings.ContainsAny(mantissa, "123456789"):
		return Value{}, fmt.Errorf("%.40s does not fit in %s", text, t)
	case err == nil && (math.IsNaN(n) || math.IsInf(n, 0) || strings.ContainsAny(text, "xX_")):
		err = strconv.ErrSyntax // exports write NaN for a value that is missing
	}
	return Value{Float: n}, notA(t, text, err)
}

// parseShortDecimal takes the common case, such as 349.3, at a fraction of
// strconv's cost. With at most seven digits, the digits and the power of ten
// are both exact in either type, so one division rounds correctly.
func parseShortDecimal(t Type, text string) (float64, bool) {
	digits, count, scale := 0, 0, 0
	for i := range len(text) {
		switch char := text[i]; {
		case char >= '0' && char <= '9' && count < 7:
			digits, count, scale = digits*10+int(char-'0'), count+1, scale*10
		case char == '.' && scale == 0:
			scale = 1
		default:
			return 0, false
		}
	}
	if t == Float32 {
		return float64(float32(digits) / float32(max(scale, 1))), count > 0
	}
	return float64(digits) / float64(max(scale, 1)), count > 0
}

func notA(t Type, text string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%.40q is not a value of %s", text, t)
}

// Format is the reverse of [ParseValue].
func (v Value) Format(t Type) string { return string(v.appendText(nil, t)) }

func (v Value) appendText(dst []byte, t Type) []byte {
	switch {
	case t.IsInteger():
		return strconv.AppendInt(dst, v.Int, 10)
	case t.IsFloat():
		// Java, which most readers are written in, takes either notation.
		if size := math.Abs(v.Float); size != 0 && (size < 1e-6 || size >= 1e21) {
			return strconv.AppendFloat(dst, v.Float, 'E', -1, types[t].bits)
		}
		return strconv.AppendFloat(dst, v.Float, 'f', -1, types[t].bits)
	case t == Boolean:
		return strconv.AppendBool(dst, v.Int != 0)
	case t == Blob:
		return fmt.Appendf(dst, "%X", v.Text)
	}
	return append(dst, v.Text...)
}
