package views

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/trash"
	"qdesk/ui"
)

// rowState is shared by every screen that shows a row: the list, and its parts.
type rowState struct {
	marked bool
	// gone is set once an action has removed the row's message.
	gone bool
}

func newResultTable(columns []ui.Column[resultRow]) *ui.Table[resultRow] {
	table := ui.NewTable(columns, nil)
	table.Marked = func(row *resultRow) bool { return row.marked }
	return table
}

func (s *resultScreen) selection() object {
	d, row := s.invocation.request, s.Selected()
	if subscription, ok := itemOf[backend.Subscription](row); ok {
		args := roleArgs{admin.Names(admin.OnTopic): d.values(admin.Names(admin.OnTopic)), admin.RowID: {subscription.ID}}
		return object{kind: admin.OnSubscription, context: d.context, name: subscription.ID, args: args}
	}
	target := object{kind: s.kind, args: roleArgs{}, list: s}
	if entry, ok := itemOf[trash.Entry](row); ok {
		target.args[admin.RowID] = []string{entry.ID}
		// An entry outlives its context, and can then be restored to another.
		if slices.Contains(s.invocation.console.contextNames(), entry.Context) {
			target.context = entry.Context
		}
	}
	if s.kind == admin.OnTrash {
		return target
	}
	if s.kind != admin.OnMessage || d.name(admin.OnQueue) == "" {
		return object{none: true}
	}
	target.context, target.marked = d.context, s.markedArgs()
	target.args[admin.Names(admin.OnQueue)] = []string{d.name(admin.OnQueue)}
	if row != nil {
		target.args.addRow(row)
		target.message = row.message.Message
	}
	return target
}

func (a roleArgs) addRow(row *resultRow) {
	a[admin.RowID] = append(a[admin.RowID], row.id)
	a[admin.Receipt] = append(a[admin.Receipt], strings.Fields(row.message.Receipt)...)
}

// markedArgs name the marked rows, even those that the filter hides.
func (s *resultScreen) markedArgs() roleArgs {
	args := roleArgs{}
	for _, row := range s.All() {
		if row.marked {
			args.addRow(row)
		}
	}
	return args
}

func (s *resultScreen) markBindings() []ui.Binding {
	return []ui.Binding{
		{Keys: []string{"space"}, Hint: "mark", Help: "Mark the row for an action, or unmark it", Do: func() {
			row := s.Selected()
			row.marked = !row.marked
			s.Next()
		}},
		{Keys: []string{"a"}, Help: "Mark all rows shown; if they are marked, unmark every row", Do: func() {
			rows, mark := s.Rows(), slices.ContainsFunc(s.Rows(), func(row *resultRow) bool { return !row.marked })
			if !mark {
				rows = s.All()
			}
			for _, row := range rows {
				row.marked = mark
			}
		}},
	}
}

// aimAtRows gives a draft the marked rows in place of the selected one, and the body to edit.
func (d *requestDraft) aimAtRows(target object) {
	d.list = target.list
	for _, param := range d.action.Params {
		if param.Repeated && len(target.marked[param.Role]) > 0 {
			d.args[param.Name] = target.marked[param.Role]
		}
	}
	if _, takesRows := d.action.ParamFor(admin.RowID); !takesRows || target.list == nil {
		return
	}
	if len(d.values(admin.RowID)) == 0 {
		// Without ids, an action would take the whole queue.
		d.refusal = "no row is selected"
		return
	}
	at := slices.IndexFunc(d.action.Params, func(p admin.Param) bool { return p.Type == admin.Body })
	switch {
	case at < 0 || target.message == nil:
	case !utf8.Valid(target.message.Body):
		d.refusal = "this body is not UTF-8 text, and the editor would alter it; save it with ctrl+s, and give the changed file to :" + d.action.Command
	default:
		d.suggested[d.action.Params[at].Name] = []string{string(target.message.Body)}
		// The old body lets the plan show a diff without receiving the message.
		d.fixed = fill(d.action, roleArgs{admin.OldBody: {string(target.message.Body)}})
		maps.Copy(d.fixed, d.args)
	}
}

// remove takes rows off this screen and those that it is a part of.
func (s *resultScreen) remove(ids []string) {
	removed := make(map[string]bool, len(ids))
	for _, id := range ids {
		removed[id] = true
	}
	for ; s != nil; s = s.whole {
		s.Delete(func(row *resultRow) bool {
			row.gone = row.gone || removed[row.id]
			return row.gone
		})
	}
}
