package views

import (
	"slices"

	"qdesk/admin"
	"qdesk/themes"
	"qdesk/ui"
)

// rowKey tells a row from all others of its screen.
type rowKey struct{ context, name string }

func (w *liveTable[S, R]) isMarked(row *R) bool { return len(w.marks) > 0 && w.marks[w.key(row)] }

// markedRows are the marked ones, even those that the filter hides.
func (w *liveTable[S, R]) markedRows() []*R {
	if len(w.marks) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.All()), func(row *R) bool { return !w.isMarked(row) })
}

// dropDeadMarks keeps a later object of the same name from inheriting a mark.
func (w *liveTable[S, R]) dropDeadMarks() {
	rows := w.markedRows()
	clear(w.marks)
	w.mark(rows)
}

func (w *liveTable[S, R]) mark(rows []*R) {
	for _, row := range rows {
		w.marks[w.key(row)] = true
	}
}

func (w *liveTable[S, R]) markBindings() []ui.Binding {
	if !slices.ContainsFunc(w.console.core.Actions(), func(a *admin.Action) bool {
		return a.Bulk && slices.Contains(a.On, w.kind)
	}) {
		return nil
	}
	return []ui.Binding{
		{Keys: []string{"space"}, Help: "Mark the row for an action on several, or unmark it", Do: func() {
			if row := w.Selected(); row != nil && w.isMarked(row) {
				delete(w.marks, w.key(row))
			} else if row != nil {
				w.marks[w.key(row)] = true
			}
			w.Next()
		}},
		{Keys: []string{"ctrl+a"}, Help: "Mark all rows shown; if any is marked, unmark every row", Do: func() {
			if len(w.marks) > 0 {
				clear(w.marks)
			} else {
				w.mark(w.Rows())
			}
		}},
	}
}

func (w *liveTable[S, R]) marksNote() ui.Line {
	if len(w.marks) == 0 {
		return nil
	}
	return ui.Line{ui.Text(themes.Accent, "  "+ui.Grouped(len(w.marks))+" marked"), ui.Muted(" · ctrl+a unmarks")}
}
