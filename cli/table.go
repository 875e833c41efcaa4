package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/safetext"
)

const columnGap = 2

// table never cuts a cell: what get prints may be the only copy.
func (p *printer) table(result admin.Result) (string, error) {
	if done, ok := admin.Items[admin.Done](result); ok && result.Shape() == admin.One {
		return safetext.Line(done[0].Summary) + "\n", nil
	}
	if page, ok := admin.Items[admin.Page](result); ok && result.Shape() == admin.One {
		return safetext.Block(page[0].Text), nil
	}
	if len(result.Header()) == 0 {
		return fieldLists(result)
	}
	rows, err := p.rows(result)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = safetext.Line(cell)
		}
	}
	return align(rows, &p.widths), err
}

// fieldLists shows each item as names and values, with documents indented.
func fieldLists(result admin.Result) (string, error) {
	lists := make([]string, result.Len())
	for i := range lists {
		fields, err := admin.FieldsOf(result, i)
		if err != nil {
			return "", err
		}
		var rows [][]string
		for _, field := range fields {
			name := safetext.Line(field.Name)
			for line := range strings.SplitSeq(readable(field.Value), "\n") {
				rows, name = append(rows, []string{name, line}), ""
			}
		}
		lists[i] = align(rows, new([]int))
	}
	return strings.Join(lists, "\n"), nil
}

func readable(value backend.Value) string {
	var indented bytes.Buffer
	if value.IsDocument() && json.Indent(&indented, []byte(value.String()), "", "  ") == nil {
		return safetext.Block(indented.String())
	}
	if !value.Known() {
		return backend.UnknownText
	}
	return cmp.Or(safetext.Line(value.String()), `""`)
}

// align pads safe cells into columns. It widens widths as needed, so that the next rows of a stream line up.
func align(rows [][]string, widths *[]int) string {
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(*widths) {
				*widths = append(*widths, 0)
			}
			(*widths)[i] = max((*widths)[i], ansi.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		padding := 0
		for i, cell := range row {
			if cell != "" {
				out.WriteString(strings.Repeat(" ", padding) + cell)
				padding = 0
			}
			if i < len(*widths) {
				padding += (*widths)[i] - ansi.StringWidth(cell) + columnGap
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}
