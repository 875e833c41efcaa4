package ui

import "slices"

const (
	// wideWidth is room for every column of any table.
	wideWidth = 1 << 16
	// panStep is how many cells an arrow moves a wide table.
	panStep = 20
)

func (t *Table[T]) wideBindings() []Binding {
	bindings := []Binding{{
		Keys: []string{"ctrl+w"}, Help: "Wide mode: every column in full, moved with the left and right arrows",
		Do: func() { t.wide, t.left = !t.wide, 0 },
	}}
	if !t.wide {
		return bindings
	}
	return append(bindings,
		Binding{Keys: []string{"right"}, Help: "To the right", Group: moveGroup, Do: func() { t.left += panStep }},
		Binding{
			Keys: []string{"left"}, Help: "To the left", Group: moveGroup, Do: func() { t.left = max(t.left-panStep, 0) },
		})
}

// pan moves lines of equal width sideways, behind their margin. Of the columns up to a pinned
// one, the first step leaves only that, cut to a third of the screen.
func (t *Table[T]) pan(lines []Line, widths []int, width int, names [][]string) {
	full := lines[0].Width()
	if t.left == 0 || full <= width {
		t.left = 0
		return
	}
	pinFrom, rest, pinWidth, moved := 1, 1, 0, t.left
	var pinned []string
	for n, at := 0, 1; n < len(t.visible); n++ {
		column := t.visible[n]
		at += widths[column] + columnGap
		if t.columns[column].Pinned {
			pinned = names[column]
			pinFrom = at - widths[column] - columnGap
			rest = at
			pinWidth = min(widths[column], width/3) + columnGap
			moved = t.left - panStep
		}
	}
	excess := moved - max(full-rest-(width-1-pinWidth), 0)
	if excess > 0 {
		t.left, moved = t.left-excess, moved-excess
	}
	for i, line := range lines {
		pin := line.cut(pinFrom, rest).trimmed().clipApart(pinWidth-columnGap, pinned).Fit(pinWidth)
		lines[i] = slices.Concat(line[:1], pin, line.cut(rest+max(moved, 0), full)).Clip(width)
	}
}
