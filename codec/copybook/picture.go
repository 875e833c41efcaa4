package copybook

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// picture is a PICTURE clause.
type picture struct {
	length   int // in characters
	text     bool
	national bool

	digits int // those that are stored
	scale  int // the value is the digits divided by ten to this power
	signed bool
	// mask has a symbol for each character, and V. CR and DB stand as they are.
	mask     string
	edited   bool
	point    byte // the written decimal point, if any
	floating byte // the one of + - $ that moves up to the first digit, if any
}

const maxMaskLength = 255

var (
	pictureRun = pattern(`^(CR|DB|[AXN9SVPZB0E/*+$.,-])(?:\((\d+)\))?`)
	plainForm  = pattern(`^S?(9*V?9*|V?P+9+|9+P+V?)$`)
)

func parsePicture(text string) (*picture, error) {
	p := &picture{}
	var symbols string
	for text != "" {
		run := pictureRun().FindStringSubmatch(text)
		if run == nil {
			return nil, fmt.Errorf("is not supported from %.10q on", text)
		}
		text = text[len(run[0]):]
		count := 1
		if run[2] != "" {
			count, _ = strconv.Atoi(run[2]) // too large a number gives the largest int
		}
		if count < 1 || count > maxRecordBytes-p.length {
			return nil, fmt.Errorf("must have 1 to %d characters", maxRecordBytes)
		}
		if !strings.ContainsAny(run[1], "SVP") {
			p.length += count * len(run[1])
		}
		p.national = p.national || run[1] == "N"
		p.text = p.text || strings.ContainsAny(run[1], "AXNE0/")
		if len(symbols) <= maxMaskLength {
			symbols += strings.Repeat(run[1], min(count, maxMaskLength+1))
		}
	}
	if p.length == 0 {
		return nil, errors.New("has no characters")
	}
	if strings.ContainsAny(symbols, "AXN") && strings.Trim(symbols, "AXN9B0/") != "" {
		return nil, errors.New("mixes text with the symbols of a number")
	}
	// Dates and codes with separators (99.99.9999, 999B999) are no amounts.
	p.point = decimalPoint(symbols)
	p.text = p.text || p.point != 0 && strings.Count(symbols, string(p.point)) > 1 ||
		strings.Contains(symbols, "B") && strings.Trim(symbols, "9B") == ""
	if p.text {
		return p, nil
	}
	return p, p.readNumber(symbols)
}

// decimalPoint tells 9,999.99 from 9.999,99: DECIMAL-POINT IS COMMA stands in the program, not the copybook.
func decimalPoint(symbols string) byte {
	last := strings.LastIndexAny(symbols, ".,")
	if last < 0 {
		return 0
	}
	if symbols[last] == '.' {
		return '.'
	}
	after := symbols[last+1:]
	places := len(after) - len(strings.TrimLeft(after, "9Z*"+after[:min(1, len(after))]))
	if strings.Contains(symbols, ".") || places%3 != 0 && strings.Count(symbols, ",") == 1 {
		return ','
	}
	return 0
}

func (p *picture) readNumber(symbols string) error {
	p.signed = symbols[0] == 'S'
	p.edited = strings.Trim(symbols, "9SVP") != ""
	p.mask = strings.NewReplacer("S", "", "P", "").Replace(symbols)
	for _, symbol := range "+-$" {
		if strings.Count(symbols, string(symbol)) > 1 {
			p.floating = byte(symbol)
		}
	}
	fraction := false
	for i := range len(p.mask) {
		fraction = fraction || p.mask[i] == 'V' || p.mask[i] == p.point
		if p.holdsDigit(i) {
			p.digits++
			if fraction {
				p.scale++
			}
		}
	}
	scaling := strings.Count(symbols, "P")
	switch {
	case len(symbols) > maxMaskLength || p.digits+scaling > maxDigits:
		return fmt.Errorf("has more than %d digits", maxDigits)
	case p.digits == 0:
		return errors.New("has no digits")
	case !p.edited && !plainForm().MatchString(symbols), strings.LastIndex(symbols, "S") > 0,
		strings.Count(symbols, "V") > 1, p.point != 0 && strings.ContainsAny(symbols, "VP"):
		return errors.New("has S, V or P out of place")
	case scaling > 0 && strings.Index(symbols, "P") < strings.IndexAny(symbols, "9Z*"):
		p.scale = p.digits + scaling
	default:
		p.scale -= scaling
	}
	return nil
}

func (p *picture) hasSign() bool { return p.signed || strings.ContainsAny(p.mask, "+-CD") }

// holdsDigit reports whether that place of the mask can. The first floating symbol cannot.
func (p *picture) holdsDigit(i int) bool {
	symbol := p.mask[i]
	return symbol == '9' || symbol == 'Z' || symbol == '*' || symbol == p.floating && strings.IndexByte(p.mask, symbol) < i
}
