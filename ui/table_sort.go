package ui

import (
	"cmp"
	"slices"
	"strings"
)

// sort reads each row's key once. Ties keep the order given, so equal rows never swap on a refresh.
func (t *Table[T]) sort() {
	if t.sortColumn < 0 {
		return
	}
	type keyed struct {
		row    *T
		text   string
		number int64
		place  int
	}
	column, keys := t.columns[t.sortColumn], make([]keyed, len(t.shown))
	for i, row := range t.shown {
		keys[i] = keyed{row: row, place: i}
		if column.Number != nil {
			keys[i].number = column.Number(row)
		} else {
			keys[i].text = strings.ToLower(column.Text(row))
		}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		order := cmp.Or(cmp.Compare(b.number, a.number), strings.Compare(a.text, b.text))
		if t.reversed {
			order = -order
		}
		return cmp.Or(order, a.place-b.place)
	})
	for i, key := range keys {
		t.shown[i] = key.row
	}
}

// sortByNext moves the sort to the next column on screen, and after the last back to the order given.
func (t *Table[T]) sortByNext() {
	next := slices.IndexFunc(t.visible, func(column int) bool { return column > t.sortColumn })
	t.sortColumn, t.reversed = -1, false
	if next >= 0 {
		t.sortColumn = t.visible[next]
	}
	t.resort()
}

func (t *Table[T]) reverse() {
	t.sortColumn, t.reversed = max(t.sortColumn, 0), !t.reversed
	t.resort()
}

func (t *Table[T]) resort() {
	t.arrange()
	if t.sortColumn >= 0 && t.columns[t.sortColumn].Number != nil && t.SortedByFigure != nil {
		t.SortedByFigure()
	}
}
