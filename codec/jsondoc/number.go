package jsondoc

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// MaxDigits bounds the digits and the exponent of a number to calculate with, since 1e999999999 is short.
const MaxDigits = 1000

// Exact is the value of a number, or nil past MaxDigits.
func Exact(number json.Number) *big.Rat {
	if e := strings.IndexAny(string(number), "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(string(number[e+1:])); err != nil || exponent > MaxDigits || exponent < -MaxDigits {
			return nil
		}
	}
	if len(number) > MaxDigits {
		return nil
	}
	value, _ := new(big.Rat).SetString(string(number))
	return value
}

// Float is the number in the bits of an IEEE float of that size, 32 or 64.
func Float(bits uint64, size int) float64 {
	if size == 32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// FloatText has the fewest digits that tell a float from its neighbours. What JSON has no number for is a word.
func FloatText(bits uint64, size int) string {
	number := Float(bits, size)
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

// IsFloatWord reports whether a text is one of the words of [FloatText].
func IsFloatWord(text string) bool { return text == "NaN" || text == "Infinity" || text == "-Infinity" }

// FloatBits is the reverse of [FloatText]. It refuses a number that would be read back as another.
func FloatBits(text string, size int) (uint64, error) {
	number, err := strconv.ParseFloat(text, size)
	if text == "NaN" {
		number = math.Float64frombits(0x7ff8 << 48) // the one that other languages write
	}
	bits := math.Float64bits(number)
	if size == 32 {
		bits = uint64(math.Float32bits(float32(number)))
	}
	switch wanted := Exact(json.Number(text)); {
	case IsFloatWord(text):
	case wanted == nil || err != nil:
		return 0, fmt.Errorf("%.40s is out of the range of a %d-bit float", text, size)
	case !spells(wanted, number, size):
		return 0, fmt.Errorf("a %d-bit float cannot hold %.40s; the nearest is %s", size, text, FloatText(bits, size))
	}
	return bits, nil
}

// spells knows the ways in which programs print a float: shortest, as a double, and with 9 or 17 digits.
func spells(wanted *big.Rat, number float64, size int) bool {
	for _, way := range [][2]int{{-1, size}, {-1, 64}, {8, size}, {16, size}} {
		if Exact(json.Number(strconv.FormatFloat(number, 'e', way[0], way[1]))).Cmp(wanted) == 0 {
			return true
		}
	}
	return new(big.Rat).SetFloat64(number).Cmp(wanted) == 0
}
