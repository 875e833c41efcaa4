package ui

import (
	"cmp"
	"slices"
	"strings"
)

// Rank is a row's place in the order of a column: by Number, and then by Text.
type Rank struct {
	// Unknown rows come last, whichever way the column is sorted.
	Unknown bool
	Number  float64
	Text    string
}

// Shortcut is a key that sorts by one column.
type Shortcut struct {
	Key string
	// By is what the hint calls the order, such as "depth".
	By string
}

func (c *Column[T]) rank(row *T) Rank {
	switch {
	case c.Rank != nil:
		return c.Rank(row)
	case c.Number != nil:
		return Rank{Number: float64(c.Number(row))}
	}
	return Rank{Text: strings.ToLower(c.Text(row))}
}

// descends reports whether the largest value is on top.
func (t *Table[T]) descends() bool { return (t.columns[t.sortColumn].Number != nil) != t.reversed }

// sort reads each row's rank once. Ties go by name and then keep the order given, so equal rows
// never swap on a refresh.
func (t *Table[T]) sort() {
	if t.sortColumn < 0 {
		return
	}
	type ranked struct {
		Rank
		row   *T
		name  string
		place int
	}
	column, ranks, descends := &t.columns[t.sortColumn], make([]ranked, len(t.shown)), t.descends()
	name := slices.IndexFunc(t.columns, func(c Column[T]) bool { return c.Pinned })
	for i, row := range t.shown {
		ranks[i] = ranked{Rank: column.rank(row), row: row, place: i}
		if name >= 0 {
			ranks[i].name = t.columns[name].Text(row)
		}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		order := cmp.Or(cmp.Compare(a.Number, b.Number), strings.Compare(a.Text, b.Text))
		switch {
		case a.Unknown && !b.Unknown:
			return 1
		case b.Unknown && !a.Unknown:
			return -1
		case order == 0:
			return cmp.Or(strings.Compare(a.name, b.name), a.place-b.place)
		case descends:
			return -order
		}
		return order
	})
	for i := range ranks {
		t.shown[i] = ranks[i].row
	}
}

// IsSortedByFigure reports whether the order rests on a column of figures.
func (t *Table[T]) IsSortedByFigure() bool {
	return t.sortColumn >= 0 && t.columns[t.sortColumn].Number != nil
}

func (t *Table[T]) sortBindings() (bindings []Binding) {
	if t.KeepOrder || t.Len() == 0 {
		return nil
	}
	for i := range t.columns {
		shortcut := t.columns[i].Shortcut
		if shortcut.Key == "" {
			continue
		}
		binding := Binding{
			Keys: []string{shortcut.Key}, Hint: "by " + shortcut.By, Help: "Sort by " + shortcut.By + "; again reverses",
			Common: t.Busy != nil && i != t.sortColumn, Do: func() { t.sortBy(i) },
		}
		if t.absent[i] {
			binding.Unavailable = "the " + shortcut.By + " of no row is known"
		}
		bindings = append(bindings, binding)
	}
	return append(bindings,
		Binding{Keys: []string{"o"}, Hint: "sort", Help: "Sort by the next column", Do: t.sortByNext},
		Binding{Keys: []string{"O"}, Help: "Reverse the order", Do: t.reverse})
}

// sortBy goes to the top, since what leads the new order is what was asked for.
func (t *Table[T]) sortBy(column int) {
	t.sortColumn, t.reversed = column, column == t.sortColumn && !t.reversed
	t.resort()
	t.cursor, t.steered = 0, false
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
	t.Settle()
	t.tellArrangement()
	if t.IsSortedByFigure() && t.SortedByFigure != nil {
		t.SortedByFigure()
	}
}
