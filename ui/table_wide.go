package ui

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
		Binding{Keys: []string{"left"}, Help: "To the left", Group: moveGroup, Do: func() { t.left = max(t.left-panStep, 0) }})
}

// pan moves lines of equal width sideways, behind their margin.
func (t *Table[T]) pan(lines []Line, width int) {
	full := lines[0].Width()
	t.left = max(min(t.left, full-width), 0)
	for i, line := range lines {
		lines[i] = append(line[:1:1], line.cut(1+t.left, full)...).Clip(width)
	}
}
