package formats

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"qdesk/messages/content"
)

func (l csvLayout) encode(c *content.Content, value any) ([]byte, error) {
	rows, err := l.read(c.Data)
	if err != nil {
		return nil, err
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	changes, _ := l.list(rows).Changes(values) // it is a list
	lineEnd := []byte("\n")
	if bytes.Contains(c.Data, []byte("\r\n")) {
		lineEnd = []byte("\r\n")
	}
	before, after := c.Data, []byte(nil)
	switch {
	case len(rows) > 0:
		before, after = c.Data[:rows[0].starts[0]], c.Data[rows[len(rows)-1].end:]
	case bytes.HasSuffix(before, []byte("\n")):
		after = lineEnd
	case len(before) > 0 && len(changes) > 0:
		before = slices.Concat(bytes.TrimSuffix(before, []byte("\r")), lineEnd)
	}
	if len(changes) == 0 {
		return before, nil
	}
	body := slices.Clone(before)
	for k, change := range changes {
		var old [][]byte
		if change.From >= 0 {
			old = l.spelling(c.Data, rows[change.From])
		}
		if body, err = l.appendRow(body, change, rows, old); err != nil {
			return nil, fmt.Errorf("row %d: %w", k+1, err)
		}
		switch {
		case k == len(changes)-1:
			body = append(body, after...)
		case change.From >= 0 && change.From < len(rows)-1:
			body = append(body, c.Data[rows[change.From].end:rows[change.From+1].starts[0]]...)
		default:
			body = append(body, lineEnd...)
		}
	}
	if written, err := l.read(body); err == nil && len(written) != len(changes) {
		return nil, errors.New("row 1: it would be taken for a header")
	}
	return body, nil
}

// spelling is each cell of a row as it is stored.
func (l csvLayout) spelling(data []byte, row csvRow) [][]byte {
	cells, end := make([][]byte, len(row.starts)), row.end
	for i, start := range slices.Backward(row.starts) {
		cells[i], end = data[start:end], start-len(l.delimiter)
	}
	return cells
}

func (l csvLayout) appendRow(body []byte, change content.Change, rows []csvRow, old [][]byte) ([]byte, error) {
	object, isObject := change.Value.(map[string]any)
	if !isObject {
		return nil, errors.New("it takes an object")
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(l.columns, name) {
			return nil, fmt.Errorf("%s: there is no such column", name)
		}
	}
	for i, name := range l.columns {
		value, has := object[name]
		if !has {
			return nil, fmt.Errorf(`%s: it is missing; an empty cell is ""`, name)
		}
		text, err := content.ScalarText(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if i > 0 {
			body = append(body, l.delimiter...)
		}
		switch {
		case old == nil:
			body = l.appendCell(body, text, nil)
		case text == rows[change.From].cells[i]:
			body = append(body, old[i]...)
		default:
			body = l.appendCell(body, text, old[i])
		}
	}
	return body, nil
}

// appendCell spells a cell as the old one was, as far as its text allows.
func (l csvLayout) appendCell(body []byte, text string, old []byte) []byte {
	isBlankLine := len(l.columns) == 1 && strings.TrimSpace(text) == ""
	if !bytes.HasPrefix(old, []byte(`"`)) && !isBlankLine &&
		!strings.ContainsAny(text, "\"\r\n"+csvByteOrderMark+l.delimiter) {
		return append(body, text...)
	}
	if bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n") // it was read as \n
	}
	return fmt.Appendf(body, `"%s"`, strings.ReplaceAll(text, `"`, `""`))
}
