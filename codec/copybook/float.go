package copybook

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"strconv"

	"qdesk/codec/jsondoc"
)

// A hexadecimal float is a sign bit, seven bits of a power of 16, and a fraction.
const hexExponentBias = 64

var errFloatRange = errors.New("the number is outside the range of the float")

func (l *Layout) hasHexFloats() bool {
	return l.options.Floats == "hex" || l.options.Floats == "" && l.ebcdic
}

// readFloat gives the shortest number that is stored as those bytes, or nil for NaN and infinity.
func (l *Layout) readFloat(it *item, bigEndian []byte) any {
	if l.hasHexFloats() {
		fraction := new(big.Int).SetBytes(bigEndian[1:])
		if fraction.Sign() == 0 {
			return json.Number("0")
		}
		number := new(big.Float).SetPrec(uint(max(fraction.BitLen(), 8*(it.size-1)-3))).SetInt(fraction)
		number.SetMantExp(number, 4*(int(bigEndian[0]&0x7F)-hexExponentBias)-8*(it.size-1))
		if bigEndian[0] >= 0x80 {
			number.Neg(number)
		}
		return json.Number(number.Text(floatFormat(number), -1))
	}
	number := jsondoc.Float(new(big.Int).SetBytes(bigEndian).Uint64(), 8*it.size)
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return json.Number(strconv.FormatFloat(number, floatFormat(big.NewFloat(number)), -1, 8*it.size))
}

// floatFormat writes everyday sizes without an exponent, as a person would search for them.
func floatFormat(number *big.Float) byte {
	if exponent := number.MantExp(nil); exponent < -20 || exponent > 70 {
		return 'e'
	}
	return 'f'
}

// floatBytes gives the nearest float, big-endian.
func (l *Layout) floatBytes(it *item, value any) ([]byte, error) {
	number, err := exact(value)
	data := make([]byte, it.size)
	if err != nil || number.Sign() == 0 {
		return data, err
	}
	if l.hasHexFloats() {
		return data, putHexFloat(data, number)
	}
	nearest, _ := number.Float64()
	bits := math.Float64bits(nearest)
	if it.usage == shortFloat {
		short, _ := number.Float32()
		nearest, bits = float64(short), uint64(math.Float32bits(short))
	}
	if nearest == 0 || math.IsInf(nearest, 0) {
		return nil, errFloatRange
	}
	return new(big.Int).SetUint64(bits).FillBytes(data), nil
}

func putHexFloat(data []byte, number *big.Rat) error {
	bits := 8 * (len(data) - 1)
	magnitude := new(big.Float).SetPrec(256).SetRat(new(big.Rat).Abs(number))
	exponent := (magnitude.MantExp(nil) + 3) >> 2
	magnitude.SetMantExp(magnitude, bits-4*exponent)
	fraction, _ := magnitude.Add(magnitude, big.NewFloat(0.5)).Int(nil)
	if fraction.BitLen() > bits {
		fraction.Rsh(fraction, 4)
		exponent++
	}
	if exponent < -hexExponentBias || exponent >= hexExponentBias {
		return errFloatRange
	}
	fraction.FillBytes(data[1:])
	data[0] = byte(exponent + hexExponentBias)
	if number.Sign() < 0 {
		data[0] |= 0x80
	}
	return nil
}
