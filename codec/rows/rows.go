// Package rows streams typed rows from CSV, TSV and JSON Lines as people save
// them. It never reads ahead of the row it returns, so it can follow a pipe.
package rows

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"qdesk/codec/tuple"
)

// Limits of the input.
const (
	maxRowBytes  = 16 << 20
	maxColumns   = 16384
	maxTitleRows = 20
)

// Record is one row of the input.
type Record struct {
	// Row is overwritten by the next call of Next, and is nil if Err is set.
	Row tuple.Row
	// Line is where the row starts, from 1.
	Line int
	// Raw is the row's text, without its line ending.
	Raw string
	// Err says why this row alone is bad. It names the column but not the line.
	Err error
}

// A format turns lines into rows.
type format interface {
	// read fills row from the next record.
	read(row tuple.Row) (Record, error)
}

// Reader reads the rows of one input.
type Reader struct {
	schema  tuple.Schema
	options Options
	lines   *lines
	numbers *numbers
	format  format
	row     tuple.Row
	halt    error
}

// NewReader checks the options. It reads nothing until Next is called.
func NewReader(r io.Reader, schema tuple.Schema, options Options) (*Reader, error) {
	options, err := options.normalized()
	if err != nil {
		return nil, err
	}
	return &Reader{
		schema: schema, options: options, lines: newLines(r, options.Encoding), numbers: newNumbers(options),
		row: make(tuple.Row, len(schema)),
	}, nil
}

// Next returns the next row, or io.EOF. Any other error is about the input as
// a whole, names its line, and is returned again by every later call.
func (r *Reader) Next() (Record, error) {
	record, err := r.read()
	if doubt := record.doubt(); doubt != nil {
		r.halt = doubt
		return Record{}, doubt
	}
	return record, err
}

// doubt is the error of a row whose number can be read two ways, or nil.
func (r Record) doubt() error {
	if r.Err == nil || !errors.Is(r.Err, errAmbiguous) {
		return nil
	}
	return fmt.Errorf("line %d: %w", r.Line, r.Err)
}

func (r *Reader) read() (record Record, err error) {
	if r.format == nil && r.halt == nil {
		r.format, r.halt = r.start()
	}
	if r.halt != nil {
		return Record{}, r.halt
	}
	if record, r.halt = r.format.read(r.row); r.halt == nil && record.Err == nil {
		record.Row = r.row
	}
	return record, r.halt
}

// Survey reads a whole input that can be read again, so that what would stop a [Reader] is found
// before any row is used, and so that any row can settle the decimal mark. It returns the options to read it with.
func Survey(r io.Reader, schema tuple.Schema, options Options) (Options, error) {
	reader, err := NewReader(r, schema, options)
	if err != nil {
		return options, err
	}
	reader.numbers.withholds = options.Decimal == ""
	var doubt error
	for err == nil {
		var record Record
		record, err = reader.read()
		if doubt == nil {
			doubt = record.doubt()
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return options, err
	case doubt == nil:
		return options, nil
	case !reader.numbers.mark.isSettled():
		return options, doubt
	}
	options.surveyed = reader.numbers.mark.char
	return options, nil
}

// Offset is how many bytes have been taken from the input, for showing
// progress. It runs ahead of the rows by a buffer.
func (r *Reader) Offset() int64 { return r.lines.input.count }

// Notes says what has been skipped or assumed so far, one sentence each.
func (r *Reader) Notes() []string { return r.lines.notes }

func (r *Reader) start() (format, error) {
	if err := r.lines.skip(r.options.SkipRows); err != nil {
		return nil, err
	}
	first, err := r.lines.nextFilled()
	r.lines.unread(first)
	text := strings.TrimSpace(first.text)
	switch {
	case strings.ContainsAny(text[:min(len(text), 4)], "\x00\x03\x1f"): // as UTF-32, zip and gzip start
		return nil,
			fmt.Errorf("line %d is not text: save a workbook as CSV, unpack an archive, or name the encoding with --encoding",
				first.number)
	case err != nil:
		return nil, err
	case r.options.Format == "csv", r.options.Format == "tsv":
	case text == "{", text == "[", strings.HasPrefix(text, "[{"):
		return nil, fmt.Errorf("line %d starts a JSON document, but JSON Lines has one whole object on each line: "+
			"convert it with jq -c, or give --format csv", first.number)
	case r.options.Format == "jsonl", text[0] == '{':
		r.numbers.mark.usual = '.'
		return &jsonLines{r.lines, newNames(r.schema), r.numbers}, nil
	}
	if len(r.schema) == 0 {
		return &bareLines{r.lines, r.options.Header == "yes"}, nil
	}
	return startTable(r.lines, r.numbers, r.schema, r.options)
}

// bareLines reads a schema without columns, where each line stands for a row.
type bareLines struct {
	lines    *lines
	atHeader bool
}

func (b *bareLines) read(row tuple.Row) (Record, error) {
	next, err := b.lines.nextFilled()
	if err == nil && b.atHeader {
		b.atHeader = false
		return b.read(row)
	}
	return Record{Line: next.number, Raw: next.text}, err
}
