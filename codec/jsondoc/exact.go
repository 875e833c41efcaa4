package jsondoc

import (
	"encoding/json"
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
