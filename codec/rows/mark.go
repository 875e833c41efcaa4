package rows

import (
	"errors"
	"fmt"
)

var errAmbiguous = errors.New("could have a decimal mark or a thousands separator: give --decimal point or --decimal comma")

// decimalMark is what is known of a file's one decimal mark. Unless it is
// given, the first number that can be read only one way reveals it.
type decimalMark struct {
	// char is '.', ',' or, while unknown, 0.
	char byte
	// source is the number that revealed it, on sourceLine.
	source     string
	sourceLine int
	// unconfirmed is set until another row agrees, since the source may be a typing mistake.
	unconfirmed bool
	// opposedLine is the first other row that disagrees. With a second, an unconfirmed mark is outvoted.
	opposedLine int
	outvoted    bool
}

// observe takes a number that shows its decimal mark.
func (m *decimalMark) observe(char byte, cell string, line int) {
	switch {
	case m.char == 0:
		*m = decimalMark{char: char, source: cell, sourceLine: line, unconfirmed: true}
	case !m.unconfirmed || line == m.sourceLine:
	case char == m.char:
		m.unconfirmed, m.outvoted = false, false
	case m.opposedLine == 0:
		m.opposedLine = line
	case line != m.opposedLine:
		m.outvoted = true
	}
}

// describe names the mark, and the number that revealed it.
func (m *decimalMark) describe() string {
	text := fmt.Sprintf("the decimal mark is %q", m.char)
	if m.source != "" {
		text += fmt.Sprintf(", as in %.40q on line %d", m.source, m.sourceLine)
	}
	return text
}
