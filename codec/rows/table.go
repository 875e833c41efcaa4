package rows

import (
	"errors"
	"fmt"
	"strings"

	"qdesk/codec/tuple"
)

var errLateHeader = errors.New(
	"this is a header, but what stands above it was read as rows: drop that with --skip-rows")

// table reads the rows of CSV or TSV, once the separator and header are known.
type table struct {
	splitter
	lines   *lines
	names   names
	numbers *numbers
	// positions has the cell of each column.
	positions []int
	header    string
	// expectsNoHeader is set when the lack of a header was inferred.
	expectsNoHeader bool
	// A row has width cells. Empty ones may follow if the header or first row has
	// as many; otherwise they are the sign of a stray separator that shifted the row.
	width, topCells, firstCells int
}

func (t *table) read(row tuple.Row) (Record, error) {
	for {
		next, err := t.lines.nextFilled()
		if err != nil {
			return Record{}, err
		}
		problem := t.split(next.text)
		if problem != nil && errors.Is(problem, errOpenQuote) {
			if next, err = t.lines.completeQuotes(next, t.isOpen); err != nil {
				return Record{}, err
			}
			problem = t.split(next.text)
		}
		switch {
		case next.err != nil:
			problem = next.err
		case problem != nil:
		case len(t.cells) > 1 && filled(t.cells) == 0:
			continue
		default:
			problem = t.convert(next, row)
		}
		if problem != nil && t.expectsNoHeader && len(t.names.match(t.cells).missing) == 0 {
			return Record{}, fmt.Errorf("line %d: %w", next.number, errLateHeader)
		}
		return Record{Line: next.number, Raw: next.text, Err: problem}, nil
	}
}

func (t *table) isOpen(text string) bool { return errors.Is(t.split(text), errOpenQuote) }

func (t *table) convert(next line, row tuple.Row) error {
	count := len(t.cells)
	if t.firstCells == 0 {
		t.firstCells = count
	}
	switch {
	case count < t.width, count > t.width && (filled(t.cells) > t.width || count != t.topCells && count != t.firstCells):
		return t.wrongCount()
	case t.width > 1 && next.text == t.header:
		return errors.New("the row repeats the header")
	}
	return t.numbers.inRow(next.number, func() error { return t.parse(row) })
}

func (t *table) parse(row tuple.Row) (first error) {
	for i, column := range t.names.schema {
		cell := t.cells[t.positions[i]]
		if column.Type == tuple.RString {
			row[i].Text = cell
			continue
		}
		var err error
		if row[i], err = t.numbers.parse(column.Type, cell); err != nil && first == nil {
			first = inColumn(column, err)
		}
	}
	return first
}

func (t *table) wrongCount() error {
	var missing []string
	for i, column := range t.names.schema {
		if t.positions[i] >= len(t.cells) {
			missing = append(missing, column.Name)
		}
	}
	text := fmt.Sprintf("cells separated by %q: found %d, expected %d", t.delimiter, len(t.cells), t.width)
	switch {
	case len(missing) > 0:
		text += "; there is none for column " + strings.Join(missing, ", ")
	case len(t.cells) > t.width:
		text += "; quote a cell that holds the separator, or give --delimiter"
	}
	return errors.New(text)
}
