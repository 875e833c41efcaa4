package copybook

import (
	"errors"
	"slices"
	"strings"
)

// editedForm is what stands before a number, its digits and separators, and what stands after.
var editedForm = pattern(`^([ $*+,.-]*?)([.,]?\d[\d., ]*?|)( *(?:[+-]|CR|DB)?[ $*]*)$`)

var errNoRoom = errors.New("its picture cannot show the number")

// readEdited reads a number as it is printed. With a written point, it may stand anywhere in its field.
func (l *Layout) readEdited(it *item, stored []byte) (decimal, bool) {
	p := it.picture
	number := decimal{scale: p.scale}
	if p.signed && it.usage != national {
		if digit, negative, ok := l.readPunched(stored[it.signPlace()]); ok {
			stored = slices.Clone(stored)
			stored[it.signPlace()], number.negative = l.zero()+digit, negative
		}
	}
	text := l.readText(it, stored)
	parts := editedForm().FindStringSubmatch(text)
	if parts == nil {
		return number, false
	}
	signs, digits := parts[1]+parts[3], parts[2]
	if digits == "" {
		return number, strings.Trim(text, " *.,$") == "" && (it.blankWhenZero || !strings.Contains(p.mask, "9"))
	}
	if !p.allows(signs) {
		return number, false
	}
	number.negative = number.negative || strings.ContainsAny(signs, "-CD")
	if strings.Contains(p.mask, "B") {
		digits = strings.ReplaceAll(digits, " ", "")
	}
	for _, separator := range []string{",", "."} {
		if separator[0] != p.point && strings.Contains(p.mask, separator) {
			digits = strings.ReplaceAll(digits, separator, "")
		}
	}
	if p.point != 0 {
		whole, fraction, found := strings.Cut(digits, string(p.point))
		number.digits, number.scale = whole+fraction, len(fraction)
		return number, found && isDigits(number.digits)
	}
	// With no written point, the last digit must be in its place.
	mask := strings.ReplaceAll(p.mask, "V", "")
	after := len(mask) - 1 - strings.LastIndexAny(mask, "9Z*"+string(p.floating))
	number.digits = digits
	return number, isDigits(digits) && len(parts[3]) == after
}

// allows reports whether the picture can print those symbols around a number.
func (p *picture) allows(symbols string) bool {
	signs := 0
	for _, symbol := range symbols {
		if strings.ContainsRune("+-CD", symbol) {
			signs++
		} else if strings.ContainsRune("$*,.", symbol) && !strings.ContainsRune(p.mask, symbol) {
			return false
		}
	}
	return signs == 0 || signs == 1 && p.hasSign()
}

func (l *Layout) editedBytes(it *item, number decimal, stored []byte) ([]byte, error) {
	p := it.picture
	if number.digits == "0" && (it.blankWhenZero || !strings.ContainsAny(p.mask, "9*")) {
		return l.textBytes(it, "")
	}
	data, err := l.textBytes(it, p.edit(number))
	if err == nil && p.signed {
		l.punch(it, data, stored, number.negative)
	}
	if err == nil && !isSame(l.readField(it, data), number.text()) {
		return nil, errNoRoom
	}
	return data, err
}

// edit prints a number as COBOL's MOVE does.
func (p *picture) edit(number decimal) string {
	digits := zeroPadded(number.digits, p.digits)
	fill := byte(' ')
	if strings.Contains(p.mask, "*") {
		fill = '*'
	}
	var out []byte
	leading := true // only zeros so far
	begin := func() {
		if leading && p.floating != 0 && len(out) > 0 {
			out[len(out)-1] = printedSymbol(p.floating, number.negative)
		}
		leading = false
	}
	for i := range len(p.mask) {
		switch symbol := p.mask[i]; {
		case p.holdsDigit(i) && leading && digits[0] == '0' && symbol != '9':
			out, digits = append(out, fill), digits[1:]
		case p.holdsDigit(i):
			begin()
			out, digits = append(out, digits[0]), digits[1:]
		case symbol == 'V':
			begin()
		case symbol == p.point:
			begin()
			out = append(out, symbol)
		case symbol == p.floating, leading && (symbol == ',' || symbol == '.'):
			out = append(out, fill)
		case symbol == 'B' && (i == 0 || p.mask[i-1] != 'D'):
			out = append(out, ' ')
		default:
			out = append(out, printedSymbol(symbol, number.negative))
		}
	}
	return string(out)
}

func printedSymbol(symbol byte, negative bool) byte {
	switch {
	case symbol == '+' && negative:
		return '-'
	case !negative && strings.IndexByte("-CRDB", symbol) >= 0:
		return ' '
	}
	return symbol
}
