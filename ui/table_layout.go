package ui

import "slices"

// layout chooses the visible columns and returns the width of each. When room is short the columns shrink, then
// the less needed ones go, then the rest shrink to their least, and only then is the name cut.
func (t *Table[T]) layout(width int) []int {
	if t.wide {
		width = wideWidth
	}
	widths, room := slices.Clone(t.widths), width-2+columnGap
	t.visible = t.visible[:0]
	for i, column := range t.columns {
		if column.Shrink > 0 && !column.Pinned {
			widths[i] = min(widths[i], column.Shrink)
		}
		shown, chosen := t.choiceOf(i)
		suits := width >= column.From && (column.Below == 0 || width < column.Below)
		if !t.absent[i] && (shown || !chosen && suits) {
			t.visible = append(t.visible, i)
			room -= widths[i] + columnGap
		}
	}
	for room < 0 && len(t.visible) > 0 {
		least := slices.MaxFunc(t.visible, func(a, b int) int { return t.priority(a) - t.priority(b) })
		if t.priority(least) == 0 {
			break
		}
		t.visible = slices.DeleteFunc(t.visible, func(column int) bool { return column == least })
		room += widths[least] + columnGap
	}
	for _, column := range slices.Backward(t.visible) {
		for least := t.columns[column].Least; room < 0 && least > 0 && widths[column] > least; room++ {
			widths[column]--
		}
	}
	for ; room < 0 && len(t.visible) > 0; room++ {
		widths[slices.MaxFunc(t.visible, func(a, b int) int { return widths[a] - widths[b] })]--
	}
	// What is left goes back to the shrunk columns, a cell each in turn.
	for grew := true; grew; {
		grew = false
		for _, column := range t.visible {
			if room > 0 && widths[column] < t.widths[column] {
				widths[column]++
				room, grew = room-1, true
			}
		}
	}
	return widths
}

// priority keeps the name, the columns that the operator asked for, and the one that explains the order.
func (t *Table[T]) priority(column int) int {
	if shown, _ := t.choiceOf(column); shown || column == t.sortColumn || t.columns[column].Pinned {
		return 0
	}
	return t.columns[column].Priority
}
