package ui

import (
	"maps"
	"slices"
	"strings"

	"qdesk/themes"
)

// Arrangement is what the operator chose about a table.
// Columns go by their titles, so that it outlasts a change to them.
type Arrangement struct {
	Filter string `json:"filter,omitempty"`
	// Sort is "" for the order given.
	Sort     string `json:"sort,omitempty"`
	Reversed bool   `json:"reversed,omitempty"`
	// Columns has true for each that is always shown, and false for each that is hidden. The others suit the width.
	Columns map[string]bool `json:"columns,omitempty"`
}

// Arrangement is the table's as it stands.
func (t *Table[T]) Arrangement() Arrangement {
	arrangement := Arrangement{Filter: t.filter, Reversed: t.reversed, Columns: t.chosen}
	if t.sortColumn >= 0 {
		arrangement.Sort = t.columns[t.sortColumn].Title
	}
	return arrangement
}

// Restore takes up an arrangement from before.
func (t *Table[T]) Restore(arrangement Arrangement) {
	t.chosen, t.sortColumn = arrangement.Columns, -1
	if !t.KeepOrder && !t.isStream() {
		t.sortColumn = slices.IndexFunc(t.columns, func(c Column[T]) bool { return c.Title == arrangement.Sort })
	}
	t.reversed = arrangement.Reversed && t.sortColumn >= 0
	t.filterIsOld = t.filterIsOld || arrangement.Filter != t.filter
	t.applyFilter(arrangement.Filter)
}

// SetColumns changes the columns, and keeps the rows and the arrangement.
func (t *Table[T]) SetColumns(columns []Column[T]) {
	arrangement := t.Arrangement()
	t.columns, t.widths, t.visible = columns, make([]int, len(columns)), nil
	t.findAbsent()
	t.Restore(arrangement)
}

func (t *Table[T]) tellArrangement() {
	if t.Rearranged != nil {
		t.Rearranged(t.Arrangement())
	}
}

// reopen is called when the table's screen is opened.
func (t *Table[T]) reopen() { t.filterIsOld = true }

// OldFilterWarning stands above the rows while a filter from an earlier visit hides some of them.
func (t *Table[T]) OldFilterWarning(width int) []Line {
	if !t.filterIsOld || t.filter == "" || len(t.shown) == t.Len() {
		return nil
	}
	outcome := Line{
		Text(themes.Warn, " shows only "+Grouped(len(t.shown))+" of "+Grouped(t.Len())), Muted(" · esc shows all"),
	}
	filter := Line{Space(1), Text(themes.Inverse, " STILL FILTERED "), Text(themes.Warn, " /"+t.filter)}
	return []Line{append(filter.Clip(max(width-outcome.Width(), 17)), outcome...)}
}

// choiceOf is what the operator chose for a column, if anything. A stand-in gives way to any choice of its principal.
func (t *Table[T]) choiceOf(column int) (shown, chosen bool) {
	switch c := &t.columns[column]; {
	case c.StandsIn:
		_, chosen = t.chosen[t.columns[column-1].Title]
		return false, chosen
	case c.Pinned || c.Always:
		return false, false
	default:
		shown, chosen = t.chosen[c.Title]
		return shown, chosen
	}
}

const showColumn, hideColumn = "show", "hide"

// ColumnsBinding opens a form in which one press of space shows a hidden column, or hides one that is shown.
func (t *Table[T]) ColumnsBinding(shell *Shell) Binding {
	binding := Binding{
		Keys: []string{"V"}, Hint: "columns", Help: "Choose the columns", Do: func() { t.askForColumns(shell) },
	}
	if !slices.ContainsFunc(t.columns, func(c Column[T]) bool { return !c.Pinned && !c.Always }) || len(t.visible) == 0 {
		binding.Unavailable = "there are no columns to choose from"
	}
	return binding
}

func (t *Table[T]) askForColumns(shell *Shell) {
	var fields []Field
	var titles []string
	for i, column := range t.columns {
		if !column.Pinned && !column.Always && !column.StandsIn && !t.absent[i] {
			fields, titles = append(fields, t.columnField(i)), append(titles, column.Title)
		}
	}
	shell.Ask("Choose the columns", fields, func(values []string) string {
		isNamed := slices.ContainsFunc(t.columns, func(c Column[T]) bool { return c.Pinned })
		if !isNamed && !slices.ContainsFunc(values, func(value string) bool { return value != hideColumn }) {
			return "At least one column has to stay."
		}
		chosen := map[string]bool{}
		maps.Copy(chosen, t.chosen)
		for i, value := range values {
			delete(chosen, titles[i])
			if value == showColumn || value == hideColumn {
				chosen[titles[i]] = value == showColumn
			}
		}
		t.chosen = chosen
		t.tellArrangement()
		return ""
	})
}

func (t *Table[T]) columnField(column int) Field {
	field := Field{
		Name: strings.ToLower(t.columns[column].Title), Choices: []string{"auto: no room", showColumn, hideColumn},
		Help: "With auto, a column is shown where there is room for it",
	}
	hasStandIn := column+1 < len(t.columns) && t.columns[column+1].StandsIn
	shown, chosen := t.choiceOf(column)
	switch {
	case chosen && shown:
		field.Choices = []string{showColumn, hideColumn, "auto"}
	case chosen:
		field.Choices = []string{hideColumn, showColumn, "auto"}
	case slices.Contains(t.visible, column), hasStandIn && slices.Contains(t.visible, column+1):
		field.Choices = []string{"auto: shown", hideColumn, showColumn}
	}
	field.Value = field.Choices[0]
	return field
}
