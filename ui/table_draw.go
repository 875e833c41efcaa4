package ui

import (
	"slices"

	"qdesk/themes"
)

const (
	columnGap = 2
	// cellLimit bounds the bytes of a cell that are measured; no screen shows more.
	cellLimit = 1024
)

// Heading is a table's title line: its name, its count, and the filter with its matches.
func (t *Table[T]) Heading(title string, count int) Line {
	line := Line{Space(1), Text(themes.Strong, title), Muted(" (" + Grouped(count) + ")")}
	if t.wide {
		line = append(line, Text(themes.Accent, "  ‹ wide ›"))
	}
	if t.filter != "" {
		line = append(line, Space(2), Text(themes.Accent, "/"+t.filter), Muted("  "+Grouped(len(t.shown))+" match"))
	}
	if t.unsearched > 0 {
		line = append(line, Text(themes.Warn, ", "+Grouped(t.unsearched)+" still to read"))
	}
	return line
}

// Headline spreads a heading and a state over a line. A long title gives way first, so that the counts and the filter
// stay. It keeps its end, since the names of one estate begin alike.
func Headline(heading, state Line, width int) Line {
	const start, least = 13, 32
	title := heading[1:2]
	full := title.Width()
	if room := max(width-state.Width()-1-heading.Width()+full, least); full > room {
		title = append(title.Clip(start), title.cut(full-room+start, full)...)
	}
	return Spread(slices.Concat(heading[:1], title, heading[2:]), state, width)
}

// Position says where the cursor is, when not all rows fit.
func (t *Table[T]) Position() Line {
	if len(t.shown) <= t.page {
		return nil
	}
	return Line{Muted(Grouped(t.cursor+1) + "/" + Grouped(len(t.shown)) + " ")}
}

// Draw returns the column titles and the rows that fit.
func (t *Table[T]) Draw(width, height int) []Line {
	if !t.isHeld() && t.unsettled {
		t.arrange()
	}
	t.page = max(height-1, 1)
	t.top = max(min(t.top, t.cursor, len(t.shown)-t.page), t.cursor-t.page+1, 0)
	lines := t.draw(t.Visible(), width)
	if len(t.shown) > 0 {
		lines[1+t.cursor-t.top] = underCursor(lines[1+t.cursor-t.top], width)
	}
	for i, row := range t.Visible() {
		if t.Marked != nil && t.Marked(row) {
			lines[1+i][0] = Text(themes.Accent, "✓")
		}
	}
	return lines
}

// underCursor highlights a line whose first span is a margin of one cell.
func underCursor(line Line, width int) Line {
	line = line.Fit(width)
	line[0] = Text(themes.Accent, "▌")
	for i := range line[1:] {
		line[i+1].selected = true
	}
	return line
}

// DrawAll returns the column titles and every row, without a cursor.
func (t *Table[T]) DrawAll(width int) []Line { return t.draw(t.shown, width) }

// DrawLast returns the newest rows alone, without titles or cursor.
func (t *Table[T]) DrawLast(width, height int) []Line {
	return t.draw(t.shown[max(len(t.shown)-height, 0):], width)[1:]
}

func (t *Table[T]) draw(rows []*T, width int) []Line {
	cells := make([][]Span, 0, len(rows)+1)
	cells = append(cells, t.titleCells())
	for _, row := range rows {
		cells = append(cells, t.rowCells(row))
	}
	for _, row := range cells {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], cell.width)
		}
	}
	widths := t.layout(width)
	names := make([][]string, len(t.columns))
	for _, column := range t.visible {
		if !t.columns[column].Prose && (widths[column] < t.widths[column] || t.wide) {
			for _, row := range cells[1:] {
				names[column] = append(names[column], row[column].text)
			}
		}
	}
	lines := make([]Line, len(cells))
	for i, row := range cells {
		line := append(make(Line, 0, 3*len(t.visible)+2), Space(1))
		for n, column := range t.visible {
			if n > 0 {
				line = append(line, Space(columnGap))
			}
			line = t.columns[column].place(line, row[column], widths[column], names[column])
		}
		lines[i] = line
	}
	if t.wide {
		t.pan(lines, widths, width, names)
	}
	return lines
}

func (t *Table[T]) titleCells() []Span {
	cells := make([]Span, len(t.columns))
	for i, column := range t.columns {
		switch {
		case i != t.sortColumn:
			cells[i] = Muted(column.Title)
		case t.descends():
			cells[i] = Text(themes.Accent, column.Title+"▼")
		default:
			cells[i] = Text(themes.Accent, column.Title+"▲")
		}
	}
	return cells
}

func (t *Table[T]) rowCells(row *T) []Span {
	stale := t.Stale != nil && t.Stale(row)
	cells := make([]Span, len(t.columns))
	for i := range t.columns {
		column, tone := &t.columns[i], themes.Plain
		if stale && !column.Prose {
			tone = themes.Muted
		} else if column.Tone != nil {
			tone = column.Tone(row)
		}
		text := column.Text(row)
		cells[i] = Text(tone, text[:min(len(text), cellLimit)])
	}
	return cells
}

// place appends a cell, clipped or padded to the column's width. Names are those that it must be told from.
func (c *Column[T]) place(line Line, cell Span, width int, names []string) Line {
	switch {
	case cell.width > width && c.Prose:
		return append(line, Line{cell}.Clip(width)...)
	case cell.width > width:
		return append(line, Line{cell}.clipApart(width, names).Fit(width)...)
	case c.Number != nil:
		return append(line, Space(width-cell.width), cell)
	}
	return append(line, cell, Space(width-cell.width))
}
