package views

import (
	"slices"

	"qdesk/admin"
	"qdesk/messages/trash"
	"qdesk/ui"
)

const trashTitle = "Trash"

func (c commands) showTrash([]string) {
	if action, _ := c.core.Actions().Find([]string{"trash", "list"}); action != nil {
		c.startJob(draft{action: action, context: c.scope}, nil)
	}
}

// trashColumns keep, on a narrow screen, what tells one entry from another.
func trashColumns(header []string, rows []resultRow) []ui.Column[resultRow] {
	columns := cellColumns(header, rows)
	for i := range columns {
		columns[i].Priority = map[string]int{"USER": 3, "ID": 2, "ACTION": 1}[columns[i].Title]
		columns[i].Shrink = 19
	}
	return columns
}

func (s *resultScreen) trashSelection() object {
	target := object{kind: admin.OnTrash, args: admin.Args{}, list: s}
	if row := s.Selected(); row != nil {
		entries, _ := admin.Items[trash.Entry](row.result)
		entry, c := entries[row.index], s.job.console
		target.args["id"] = []string{entry.ID}
		// An entry outlives its context, and can then be restored to another.
		if slices.Contains(c.contextNames(), entry.Context) {
			target.context = entry.Context
		}
	}
	return target
}
