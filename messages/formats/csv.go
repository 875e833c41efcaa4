package formats

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

const csvByteOrderMark = "\uFEFF"

var (
	errTooManyCells = content.LimitError(fmt.Sprintf("it holds more than the limit of %d cells", jsondoc.MaxValues))
	errHeaderOrder  = errors.New("the header is not in the order of the settings")
	errCellNotUTF8  = errors.New("it is not UTF-8")
)

// csvLayout reads and writes rows as RFC 4180 has them.
type csvLayout struct {
	columns   []string
	delimiter string
}

func csvLayoutOf(s Settings) csvLayout {
	if s.Delimiter == `\t` || strings.EqualFold(s.Delimiter, "tab") {
		s.Delimiter = "\t"
	}
	return csvLayout{s.Columns, cmp.Or(s.Delimiter, ",")}
}

func checkCSV(s Settings) error {
	if len(s.Columns) == 0 {
		return errors.New("a csv format needs columns")
	}
	for i, name := range s.Columns {
		if name == "" {
			return fmt.Errorf("column %d has no name", i+1)
		}
		if slices.Contains(s.Columns[:i], name) {
			return fmt.Errorf("columns has %q twice", name)
		}
	}
	delimiter := csvLayoutOf(s).delimiter
	if utf8.RuneCountInString(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\r\n\x00\uFFFD") {
		return fmt.Errorf("delimiter must be tab, or one character other than a quote or a line end, not %q", s.Delimiter)
	}
	return nil
}

func newCSV(s Settings, _ *schemaFiles) *content.Format {
	layout := csvLayoutOf(s)
	return &content.Format{Decode: layout.decode, Encode: layout.encode, Records: layout.records, Untyped: true}
}

// csvRow has its cells, and where each starts. Its end is before the line end.
type csvRow struct {
	cells  []string
	starts []int
	end    int
}

// rows yields all but the header, and goes on past a bad one. Errors count rows from 1, the header included.
func (l csvLayout) rows(data []byte) iter.Seq2[csvRow, error] {
	return func(yield func(csvRow, error) bool) {
		text := bytes.TrimPrefix(data, []byte(csvByteOrderMark))
		mark := len(data) - len(text)
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, _ = utf8.DecodeRuneInString(l.delimiter)
		reader.FieldsPerRecord = -1
		line, lineStart := 1, mark
		offset := func(toLine, column int) int {
			for ; line < toLine; line++ {
				lineStart += bytes.IndexByte(data[lineStart:], '\n') + 1
			}
			return lineStart + column - 1
		}
		for number := 1; ; number++ {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			read := data[:mark+int(reader.InputOffset())]
			row := csvRow{cells: cells, starts: make([]int, len(cells))}
			row.end = len(bytes.TrimSuffix(bytes.TrimSuffix(read, []byte("\n")), []byte("\r")))
			for i := range cells {
				row.starts[i] = offset(reader.FieldPos(i))
			}
			if syntax, is := errors.AsType[*csv.ParseError](err); is {
				err = l.misfit(number, len(cells), offset(syntax.Line, syntax.Column), syntax.Err)
			} else if number == 1 && slices.EqualFunc(cells, l.columns, namesColumn) {
				continue
			} else {
				err = l.check(number, row)
			}
			if !yield(row, err) || errors.Is(err, errHeaderOrder) { // all its rows would get the wrong names
				return
			}
		}
	}
}

func namesColumn(cell, column string) bool { return strings.EqualFold(strings.TrimSpace(cell), column) }

// hasAllNames reports whether cells are the names of the columns, in any order.
func (l csvLayout) hasAllNames(cells []string) bool {
	return !slices.ContainsFunc(l.columns, func(column string) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { return namesColumn(cell, column) })
	})
}

func (l csvLayout) check(number int, row csvRow) error {
	if got, want := len(row.cells), len(l.columns); got != want {
		at := row.end
		if got > want {
			at = row.starts[want]
		}
		return l.misfit(number, min(got, want), at, fmt.Errorf("%d cells are needed, and the row has %d", want, got))
	}
	if number == 1 && l.hasAllNames(row.cells) {
		return fmt.Errorf("row 1, byte %d: %w: %s", row.starts[0], errHeaderOrder, strings.Join(l.columns, ", "))
	}
	if i := slices.IndexFunc(row.cells, func(cell string) bool { return !utf8.ValidString(cell) }); i >= 0 {
		return l.misfit(number, i, row.starts[i], errCellNotUTF8)
	}
	return nil
}

func (l csvLayout) misfit(row, cell, at int, why error) error {
	column := fmt.Sprint(cell + 1)
	if cell < len(l.columns) {
		column = l.columns[cell]
	}
	return fmt.Errorf("row %d, column %s, byte %d: %w", row, column, at, why)
}

// read returns the rows with its error where each has its cells, and only their text is in doubt.
func (l csvLayout) read(data []byte) (rows []csvRow, first error) {
	// One row is taken into memory whole, so its cells are counted first.
	if len(data) > jsondoc.MaxValues && bytes.Count(data, []byte(l.delimiter)) > 2*jsondoc.MaxValues {
		return nil, errTooManyCells
	}
	for row, err := range l.rows(data) {
		first = cmp.Or(first, err)
		if err != nil && !errors.Is(err, errCellNotUTF8) {
			return nil, first
		}
		if rows = append(rows, row); len(rows)*len(l.columns) > jsondoc.MaxValues {
			return nil, errTooManyCells
		}
	}
	return rows, first
}

func (l csvLayout) decode(c *content.Content) (*content.Node, error) {
	if len(jsondoc.Trim(c.Data)) == 0 && !bytes.Contains(c.Data, []byte(l.delimiter)) {
		return nil, errors.New("it has no row")
	}
	rows, err := l.read(c.Data)
	switch {
	case rows == nil && err != nil:
		return nil, err
	case len(rows) == 1:
		return new(l.list(rows).Child(0)), err
	}
	return new(l.list(rows)), err
}

func (l csvLayout) list(rows []csvRow) content.Node {
	return content.Node{Kind: content.List, Len: len(rows), Child: func(r int) content.Node {
		return content.Node{Kind: content.Object, Len: len(l.columns), Child: func(i int) content.Node {
			return content.Node{Name: l.columns[i], Text: rows[r].cells[i]}
		}}
	}}
}

func (l csvLayout) records(file []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for row, err := range l.rows(file) {
			var record []byte
			if len(row.starts) > 0 {
				record = file[row.starts[0]:row.end]
			}
			if !yield(record, err) {
				return
			}
		}
	}
}
