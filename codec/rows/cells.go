package rows

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
)

var (
	errOpenQuote      = errors.New("a quote is never closed")
	errTooManyColumns = fmt.Errorf("the row has more than the limit of %d columns", maxColumns)
)

// splitter cuts rows into cells. encoding/csv would not do: it cannot give a
// row's own text, nor try several separators on a stream.
type splitter struct {
	delimiter byte
	// trims drops the spaces around unquoted cells.
	trims bool
	cells []string
}

func (s *splitter) split(text string) error {
	s.cells = s.cells[:0]
	if !s.trims && len(text) < maxColumns && strings.IndexByte(text, '"') < 0 {
		s.splitPlain(text)
		return nil
	}
	for more := true; more; {
		if len(s.cells) == maxColumns {
			return errTooManyColumns
		}
		var cell, stray string
		if quoted, ok := strings.CutPrefix(s.skipSpaces(text), `"`); ok {
			if cell, text, ok = unquote(quoted); !ok {
				return errOpenQuote
			}
			if stray, text, more = strings.Cut(text, string(rune(s.delimiter))); strings.TrimSpace(stray) != "" {
				return fmt.Errorf("cell %d has %.20q after its closing quote; a quote within quotes is written twice",
					len(s.cells)+1, stray)
			}
		} else {
			cell, text, more = strings.Cut(text, string(rune(s.delimiter)))
			if s.trims {
				cell = strings.Trim(cell, " ")
			}
		}
		s.cells = append(s.cells, cell)
	}
	return nil
}

func (s *splitter) splitPlain(text string) {
	cells, start, delimiter := s.cells, 0, s.delimiter
	for i := range len(text) {
		if text[i] == delimiter {
			cells, start = append(cells, text[start:i]), i+1
		}
	}
	cells = append(cells, text[start:])
	s.cells = cells
}

func (s *splitter) skipSpaces(text string) string {
	if s.delimiter == ' ' {
		return text
	}
	return strings.TrimLeft(text, " ")
}

// unquote takes the text after an opening quote.
func unquote(text string) (cell, rest string, closed bool) {
	for end := 0; ; end += 2 {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return "", "", false
		}
		if end += next; !strings.HasPrefix(text[end+1:], `"`) {
			return strings.ReplaceAll(text[:end], `""`, `"`), text[end+1:], true
		}
	}
}

// filled counts the cells up to the last that is not blank.
func filled(cells []string) int {
	count := len(cells)
	for count > 0 && strings.TrimSpace(cells[count-1]) == "" {
		count--
	}
	return count
}

// completeQuotes adds lines to a row that ends inside quotes, until isOpen says that it no longer does.
func (l *lines) completeQuotes(row line, isOpen func(string) bool) (line, error) {
	var text strings.Builder
	text.WriteString(row.text)
	for {
		next, err := l.next()
		switch {
		case errors.Is(err, io.EOF):
			return row, fmt.Errorf("line %d: %w", row.number, errOpenQuote)
		case err != nil:
			return row, err
		case text.Len()+len(next.text) >= maxRowBytes:
			return row, tooLong(row.number)
		}
		text.WriteString("\n" + next.text)
		row.text, row.err = text.String(), cmp.Or(row.err, next.err)
		if _, _, closes := unquote(next.text); closes && !isOpen(row.text) {
			return row, nil
		}
	}
}
