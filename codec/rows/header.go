package rows

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"qdesk/codec/tuple"
)

// opening looks at the top of a table for its separator and its header.
type opening struct {
	lines      *lines
	numbers    *numbers
	schema     tuple.Schema
	names      names
	options    Options
	delimiters []byte
	// titles are the rows passed so far. Only a header below them shows that they are not data.
	titles []line
}

// reading is a row as one separator cuts it.
type reading struct {
	splitter
	match
	// fits is whether there is a cell for each column, and typed how many look like their column's type.
	fits  bool
	typed int
}

func startTable(lines *lines, numbers *numbers, schema tuple.Schema, options Options) (*table, error) {
	o := opening{lines: lines, numbers: numbers, schema: schema, names: newNames(schema), options: options}
	o.delimiters = []byte(",;\t|")
	if options.Delimiter != "" {
		o.delimiters = []byte(options.Delimiter)
	} else if options.Decimal == "," {
		o.delimiters = []byte(";,\t|")
	}
	for len(o.titles) <= maxTitleRows {
		row, err := o.nextRow()
		if errors.Is(err, io.EOF) && len(o.titles) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		if found, err := o.consider(row); found != nil || err != nil {
			return found, err
		}
		o.titles = append(o.titles, row)
	}
	return nil, o.noHeader(o.titles[0], o.titles[0].number)
}

// nextRow passes over rows of only separators, and obeys Excel's sep= line.
func (o *opening) nextRow() (line, error) {
	for {
		row, err := o.lines.nextFilled()
		if err != nil {
			return row, err
		}
		named, isHint := strings.CutPrefix(strings.ToLower(strings.Trim(row.text, `" `)), "sep=")
		switch {
		case isHint && named != "" && isDelimiter(named[:1]) && strings.Trim(named[1:], named[:1]) == "":
			o.delimiters = []byte(cmp.Or(o.options.Delimiter, named[:1]))
		case strings.Trim(row.text, ` "`+string(o.delimiters)) == "" && strings.ContainsAny(row.text, string(o.delimiters)):
		case o.isOpen(row.text):
			return o.lines.completeQuotes(row, o.isOpen)
		default:
			return row, nil
		}
	}
}

func (o *opening) isOpen(text string) bool {
	return strings.Count(text, `"`)%2 == 1 && slices.ContainsFunc(o.delimiters, func(delimiter byte) bool {
		return errors.Is((&splitter{delimiter: delimiter}).split(text), errOpenQuote)
	})
}

func (o *opening) readings(text string) (all []reading, err error) {
	for i, delimiter := range o.delimiters {
		r := reading{splitter: splitter{delimiter: delimiter}}
		if err := r.split(text); errors.Is(err, errTooManyColumns) {
			return nil, err
		} else if err != nil {
			r.cells = nil
		}
		r.match = o.names.match(r.cells)
		// Any separator that is absent would fit a lone column, so only the first may.
		r.fits = len(r.cells) >= len(o.schema) && filled(r.cells) <= len(o.schema) && (len(o.schema) > 1 || i == 0)
		for column := 0; r.fits && column < len(o.schema); column++ {
			if looksLike(o.schema[column].Type, r.cells[column]) {
				r.typed++
			}
		}
		all = append(all, r)
	}
	return all, nil
}

// consider returns the table that starts at row, or nothing if row may be a title.
func (o *opening) consider(row line) (*table, error) {
	all, err := o.readings(row.text)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", row.number, err)
	}
	asHeader := slices.MinFunc(all, func(a, b reading) int { return len(a.missing) - len(b.missing) })
	asData := slices.MaxFunc(all, compareAsData)
	switch {
	case o.options.Header == "no":
		return o.byPosition(row, asData, all)
	case len(asHeader.missing) == 0:
		return o.byName(row, asHeader)
	case o.options.Header == "" && len(o.titles) == 0 && (asData.typed > 0 || o.options.isOneLine):
		return o.byPosition(row, asData, all)
	case len(o.titles) > 0 && o.options.Format == "" && strings.HasPrefix(row.text, `{"`):
		return nil,
			fmt.Errorf("line %d looks like JSON Lines, but the lines above it do not: give --skip-rows %d, or --format csv",
				row.number, row.number-1)
	case asData.typed == 0 && len(asHeader.missing)*2 <= len(o.schema):
		return nil, o.noHeader(row, row.number)
	case asData.typed > 0 && len(o.titles) > 0:
		return nil, o.noHeader(o.titles[0], row.number-1)
	case asData.typed > 0, asData.fits && filled(asData.cells) > 1 && !slices.ContainsFunc(o.schema, isTyped):
		return nil, o.noHeader(row, row.number)
	}
	return nil, nil
}

func isTyped(column tuple.Column) bool { return column.Type != tuple.RString }

func compareAsData(a, b reading) int {
	switch {
	case a.fits && b.fits:
		return a.typed - b.typed
	case a.fits:
		return 1
	case b.fits:
		return -1
	}
	return 0
}

// noHeader explains why the table cannot start at row, or at a title that is closer to a header.
// It suggests dropping skip lines.
func (o *opening) noHeader(row line, skip int) error {
	missing := o.names.match(nil).missing
	for _, candidate := range append([]line{row}, o.titles...) {
		all, _ := o.readings(candidate.text) // it has been read before
		for _, r := range all {
			if len(r.missing) < len(missing) {
				row, missing = candidate, r.missing
			}
		}
	}
	byPosition := fmt.Sprintf("--header no --skip-rows %d", max(skip, row.number))
	list := strings.Join(missing, ", ")
	if len(missing) < len(o.schema) || o.options.Header == "yes" {
		return fmt.Errorf("line %d: the header has no column %s; add it, or give %s to match columns by position",
			row.number, list, byPosition)
	}
	return fmt.Errorf("line %d: cannot tell whether %.60q is a row, and no header names %s: "+
		"give --header no if it is a row, %s if it is not, or --delimiter for another separator",
		row.number, row.text, list, byPosition)
}

func (o *opening) byName(header line, r reading) (*table, error) {
	if r.repeated != nil {
		return nil, fmt.Errorf("line %d: %w", header.number, r.repeated)
	}
	for _, title := range o.titles {
		if o.options.refusesTitles {
			return nil, fmt.Errorf("line %d: %.60q stands above the header; --skip-rows %d drops it", title.number,
				title.text, header.number-1)
		}
		o.lines.note("skipped line %d, above the header: %.60q", title.number, title.text)
	}
	t := o.newTable(header, r)
	t.positions, t.width, t.header = r.positions, filled(r.cells), header.text
	return t, nil
}

func (o *opening) byPosition(first line, r reading, all []reading) (*table, error) {
	for _, other := range all {
		switch {
		case r.fits && other.delimiter != r.delimiter && compareAsData(r, other) == 0:
			return nil, fmt.Errorf("line %d: the separator could be %q or %q: choose with --delimiter", first.number,
				r.delimiter, other.delimiter)
		case !r.fits &&
			strings.Count(first.text, string(rune(other.delimiter))) > strings.Count(first.text, string(rune(r.delimiter))):
			r = other
		}
	}
	o.lines.unread(first)
	t := o.newTable(first, r)
	t.width, t.expectsNoHeader = len(o.schema), o.options.Header == ""
	for column := range o.schema {
		t.positions = append(t.positions, column)
	}
	return t, nil
}

// usualMarks are the decimal marks that spreadsheets write with each separator.
var usualMarks = map[byte]byte{',': '.', ';': ','}

func (o *opening) newTable(top line, r reading) *table {
	t := &table{lines: o.lines, numbers: o.numbers, names: o.names, topCells: len(r.cells)}
	t.delimiter = r.delimiter
	if len(r.cells) > 1 {
		t.numbers.mark.usual = usualMarks[r.delimiter]
	}
	// In a file typed as "a, b, c" the spaces belong to the separator.
	if isSpaced(top.text, r.delimiter) {
		t.trims = true
		o.lines.note("line %d has a space after each separator, so spaces around unquoted cells are dropped", top.number)
	}
	return t
}

// isSpaced reports whether a space follows every separator outside quotes.
func isSpaced(text string, delimiter byte) (spaced bool) {
	inQuotes := false
	for i := range len(text) {
		if text[i] == '"' {
			inQuotes = !inQuotes
		} else if text[i] == delimiter && !inQuotes {
			if spaced = strings.HasPrefix(text[i+1:], " "); !spaced {
				break
			}
		}
	}
	return spaced
}
