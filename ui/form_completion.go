package ui

import "slices"

// completing returns the words for the focused field. It is nil for a field
// that completes nothing, or holds a value that the operator has not touched.
func (f *Form) completing() *completer {
	field, text := f.fields[f.focus], f.editors[f.focus].text
	if field.Complete == nil || text != "" && text == field.Value && f.completer.chosen == 0 {
		return nil
	}
	f.completer.refresh(text, func(text string) Completion { return field.Complete(text, f.Values()) })
	return &f.completer
}

// tabCompletes is false for a name that was typed in full, which tab must leave as it is.
func (f *Form) tabCompletes(c *completer) bool {
	return !f.fields[f.focus].TakesNew && c.chosen == 0 && len(c.Words) > 0 && c.part() != "" &&
		!slices.Contains(c.Words, c.part())
}

// arrowsChoose is false where the operator is only passing through, or there is nothing else to choose.
func (f *Form) arrowsChoose(c *completer) bool {
	hasOthers := slices.ContainsFunc(c.Words, func(word string) bool { return word != c.part() })
	return hasOthers && (c.typed != "" || f.fields[f.focus].Required || c.chosen > 0)
}

// complete reports whether the key was one of completion's.
func (f *Form) complete(key string) bool {
	switch c := f.completing(); {
	case c == nil:
		return false
	case key == "tab" && f.tabCompletes(c), key == "down" && f.arrowsChoose(c),
		key == "right" && c.typed == "" && c.chosen == 0:
		c.step(&f.editors[f.focus], 1)
	case key == "up" && c.chosen > 0:
		c.step(&f.editors[f.focus], -1)
	default:
		return false
	}
	return true
}

func (f *Form) completionHints(c *completer) Line {
	tab := "next field"
	if f.tabCompletes(c) {
		tab = "complete"
	}
	keys := hints("enter", "go on", "tab", tab)
	if f.arrowsChoose(c) {
		keys = append(keys, hints("↓", "choose")...)
	} else if c.typed == "" {
		keys = append(keys, hints("→", "choose")...)
	}
	return append(keys, hints("esc", "cancel")...)
}

// drawOffered gives the lines under the focused field.
// Their number only grows, so that the form stands still under the typing.
func (f *Form) drawOffered(c *completer, indent, width, height int) []Line {
	if c == nil {
		return nil
	}
	f.offeredRows = min(max(f.offeredRows, len(c.Words)), completionRows, height)
	if f.offeredRows <= 0 {
		return nil
	}
	return Indent(Fill(c.draw(width-indent, f.offeredRows), f.offeredRows), indent)
}
