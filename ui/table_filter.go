package ui

import "time"

// Filter returns the filter's text.
func (t *Table[T]) Filter() string { return t.filter }

// SetFilter keeps only the rows that match.
func (t *Table[T]) SetFilter(filter string) {
	if filter == t.filter {
		t.applyFilter(filter)
		return
	}
	// The row that a filter was typed to find stays selected when it is cleared.
	t.steered = t.steered || filter == "" && !t.filterIsOld && len(t.shown) > 0
	t.filterIsOld = false
	clear(t.widths) // the rows that it hides need no room
	t.applyFilter(filter)
	if len(t.shown) > 0 {
		t.usedAt = time.Now()
	}
	t.tellArrangement()
}

func (t *Table[T]) applyFilter(filter string) {
	titles := make([]string, len(t.columns))
	for i, column := range t.columns {
		titles[i] = column.Title
	}
	t.filter, t.terms, t.verdicts = filter, parseFilter(filter, titles), nil
	if !t.arrange() && !t.Following() {
		t.cursor = 0
	}
}

// Refilter tries the rows that were not Searchable, and sorts again.
func (t *Table[T]) Refilter() { t.arrange() }

// Unsearched counts the rows that the filter has yet to read.
func (t *Table[T]) Unsearched() int { return t.unsearched }

// Narrow hides the rows that are not picked, whatever the filter.
func (t *Table[T]) Narrow(picks func(*T) bool) {
	t.within = picks
	t.arrange()
}

// judge keeps a verdict on each row that the filter has been able to read.
func (t *Table[T]) judge() {
	known := t.verdicts
	t.verdicts, t.unsearched = nil, 0
	if t.Searchable == nil || len(t.terms) == 0 {
		return
	}
	t.verdicts = make(map[*T]bool, t.Len())
	for _, row := range t.rows.items {
		if verdict, judged := known[row]; judged {
			t.verdicts[row] = verdict
		} else if t.Searchable(row) {
			t.verdicts[row] = t.matches(row)
		}
	}
}

func (t *Table[T]) appendMatches(matches, rows []*T) []*T {
	for _, row := range rows {
		if t.passes(row) {
			matches = append(matches, row)
		}
	}
	return matches
}

func (t *Table[T]) passes(row *T) bool {
	if t.within != nil && !t.within(row) {
		return false
	}
	if verdict, judged := t.verdicts[row]; judged {
		return verdict
	}
	if len(t.terms) > 0 && t.Searchable != nil && !t.Searchable(row) {
		t.unsearched++
		return false
	}
	return t.matches(row)
}

func (t *Table[T]) matches(row *T) bool {
	for i := range t.terms {
		if t.contains(row, &t.terms[i]) == t.terms[i].negated {
			return false
		}
	}
	return true
}

func (t *Table[T]) contains(row *T, term *term) bool {
	for i := range t.columns {
		column := &t.columns[i]
		if term.column != i && (term.column >= 0 || column.Number != nil) {
			continue
		}
		text := column.Text
		if column.Search != nil {
			text = column.Search
		}
		if term.matches(text(row)) {
			return true
		}
	}
	return false
}
