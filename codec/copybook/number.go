package copybook

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"strings"
)

// Half bytes that are signs. A and E are also positive, and B negative.
const (
	plusNibble     = 0xC
	minusNibble    = 0xD
	unsignedNibble = 0xF
)

func isMinus(nibble byte) bool { return nibble == minusNibble || nibble == 0xB }

// signNibble keeps the stored sign where it still holds.
func signNibble(p *picture, negative bool, stored byte) byte {
	switch {
	case stored > 9 && isMinus(stored) == negative:
		return stored
	case negative:
		return minusNibble
	case p.signed:
		return plusNibble
	}
	return unsignedNibble
}

func readPacked(p *picture, stored []byte) (decimal, bool) {
	digits := hex.EncodeToString(stored)[:2*len(stored)-1]
	sign := stored[len(stored)-1] & 0xF
	return decimal{isMinus(sign), digits, p.scale}, sign > 9 && isDigits(digits) && (p.signed || !isMinus(sign))
}

func packedBytes(p *picture, number decimal, stored []byte) []byte {
	sign := byte(0)
	if _, valid := readPacked(p, stored); valid {
		sign = stored[len(stored)-1] & 0xF
	}
	data, _ := hex.DecodeString(zeroPadded(number.digits, 2*len(stored)-1) + "0")
	data[len(data)-1] |= signNibble(p, number.negative, sign)
	return data
}

// The ASCII digits 0 to 9 with a sign in them: as converted from EBCDIC, and as ASCII compilers write them.
const (
	plusLetters  = "{ABCDEFGHI"
	minusLetters = "}JKLMNOPQR"
	minusNative  = "pqrstuvwxy"
)

// readPunched reads a digit that may carry a sign.
func (l *Layout) readPunched(b byte) (digit byte, negative, ok bool) {
	if l.ebcdic {
		return b & 0xF, isMinus(b >> 4), b>>4 > 9 && b&0xF <= 9
	}
	i := strings.IndexByte("0123456789"+plusLetters+minusLetters+minusNative, b)
	return byte(i % 10), i >= 20, i >= 0
}

// punch puts the sign into a field's digits, in the way of its stored bytes.
func (l *Layout) punch(it *item, data, stored []byte, negative bool) {
	at := it.signPlace()
	digit, was := data[at]&0xF, stored[at]
	if l.readField(it, stored) == nil {
		was = 0
	}
	letters := l.options.Overpunch == "letters" ||
		l.options.Overpunch == "" && strings.IndexByte(plusLetters+minusLetters, was) >= 0
	switch {
	case l.ebcdic:
		data[at] = signNibble(it.picture, negative, was>>4)<<4 | digit
	case letters && negative:
		data[at] = minusLetters[digit]
	case letters && it.picture.signed:
		data[at] = plusLetters[digit]
	case negative:
		data[at] = minusNative[digit]
	}
}

func (it *item) signPlace() int {
	if it.sign.leading {
		return 0
	}
	return it.size - 1
}

func (l *Layout) zero() byte {
	if l.ebcdic {
		return 0xF0
	}
	return '0'
}

func (l *Layout) readZoned(it *item, stored []byte) (decimal, bool) {
	digits := make([]byte, 0, maxDigits)
	negative := false
	for i, b := range stored {
		digit := b - l.zero()
		ok := digit <= 9
		switch {
		case i == it.signPlace() && (it.picture.signed || l.ebcdic):
			digit, negative, ok = l.readPunched(b)
		case b == l.space && len(digits) == 0 && i < len(stored)-1:
			continue
		}
		if !ok {
			return decimal{}, false
		}
		digits = append(digits, '0'+digit)
	}
	return decimal{negative, string(digits), it.picture.scale}, it.picture.signed || !negative
}

func (l *Layout) zonedBytes(it *item, number decimal, stored []byte) []byte {
	data := []byte(zeroPadded(number.digits, it.size))
	for i := range data {
		data[i] += l.zero() - '0'
	}
	l.punch(it, data, stored, number.negative)
	return data
}

// span is how many numbers so many bytes can hold.
func span(size int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*size)) }

func readBinary(p *picture, bigEndian []byte) decimal {
	number := new(big.Int).SetBytes(bigEndian)
	negative := p.signed && bigEndian[0] >= 0x80
	if negative {
		number.Sub(span(len(bigEndian)), number)
	}
	return decimal{negative, number.String(), p.scale}
}

func binaryBytes(it *item, number decimal) ([]byte, error) {
	bits, _ := new(big.Int).SetString(number.digits, 10)
	if bits.BitLen() <= 8*it.size {
		if number.negative {
			bits.Sub(span(it.size), bits)
		}
		data := bits.FillBytes(make([]byte, it.size))
		if readBinary(it.picture, data) == number {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s does not fit in the field's %d bytes", number.text(), it.size)
}
