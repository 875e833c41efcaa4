package rows

import (
	"errors"
	"fmt"
)

var errAmbiguous = errors.New(
	"could have a decimal mark or a thousands separator: give --decimal point or --decimal comma")

// decimalMark is what is known of an input's one decimal mark. Unless it is given, the
// numbers that can be read only one way show it. One alone may be a typing mistake.
type decimalMark struct {
	// char is '.', ',' or, while unknown, 0.
	char  byte
	given bool
	// usual is the mark that goes with the input's form. It can confirm a number, and shows nothing by itself.
	usual byte
	// source is the first number that showed the mark, on sourceLine.
	source     string
	sourceLine int
	confirmed  bool
	// opposed is set by any number with the other mark.
	opposed bool
}

// isSettled reports whether a number such as 1.250 can be read.
func (m *decimalMark) isSettled() bool { return m.given || m.confirmed && !m.opposed }

// observe takes a number that shows its decimal mark. One that has both marks confirms itself.
func (m *decimalMark) observe(char byte, cell string, line int, hasBoth bool) {
	if m.char == 0 {
		m.char, m.source, m.sourceLine = char, cell, line
	}
	if char != m.char {
		m.opposed = true
	} else if hasBoth || char == m.usual || line != m.sourceLine {
		m.confirmed = true
	}
}

// describe names the mark, and the number that showed it.
func (m *decimalMark) describe() string {
	text := fmt.Sprintf("the decimal mark is %q", m.char)
	if m.source != "" {
		text += fmt.Sprintf(", as in %.40q on line %d", m.source, m.sourceLine)
	}
	return text
}
