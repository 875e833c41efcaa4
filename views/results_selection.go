package views

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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
	jq   jqCell
}

func newResultTable(columns []ui.Column[resultRow]) *ui.Table[resultRow] {
	table := ui.NewTable(columns, nil)
	table.Marked = func(row *resultRow) bool { return row.marked }
	table.Searchable = isSearchable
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
		target = s.invocation.console.trashObject(entry.ID, entry.Context)
		target.list = s
	}
	if s.kind == admin.OnTrash {
		return target
	}
	target = s.messagesObject(row, s.markedRows())
	if s.cause != "" {
		target.takeAsCause()
	}
	return target
}

func (c *console) trashObject(entry, context string) object {
	target := object{kind: admin.OnTrash, args: roleArgs{admin.RowID: {entry}}}
	// An entry outlives its context, and can then be restored to another.
	if slices.Contains(c.contextNames(), context) {
		target.context = context
	}
	return target
}

// queueListed is the queue whose messages the invocation shows, if there is just one.
func (inv *invocation) queueListed() rowKey {
	d := inv.request
	// The ids in a dump may be those of other messages on the queue.
	if d.name(admin.OnQueue) == "" || len(d.values(admin.FromDump)) > 0 {
		return rowKey{}
	}
	return rowKey{inv.console.contextOf(d), d.name(admin.OnQueue)}
}

// messagesObject is rows of the list as an action's target. An action on one message takes selected, which may be nil.
// One on several takes the marked, if there are any.
func (s *resultScreen) messagesObject(selected *resultRow, marked []*resultRow) object {
	if s.invocation.isSearch() {
		return s.hitsObject(selected, marked)
	}
	return s.objectOn(s.invocation.queueListed(), selected, marked)
}

func (s *resultScreen) objectOn(queue rowKey, selected *resultRow, marked []*resultRow) object {
	if s.kind != admin.OnMessage || queue.name == "" {
		return object{none: true}
	}
	target := object{kind: s.kind, context: queue.context, args: s.formatArgs(), marked: roleArgs{}, list: s, rows: marked}
	target.args[admin.Names(admin.OnQueue)] = []string{queue.name}
	for _, row := range marked {
		target.marked.addRow(row)
	}
	if selected != nil {
		target.args.addRow(selected)
		target.message = selected.message
		if len(marked) == 0 {
			target.rows = []*resultRow{selected}
		}
	}
	return target
}

// formatArgs pass on the format that was chosen for the list.
func (s *resultScreen) formatArgs() roleArgs {
	if name := s.invocation.shelf.Name; name != "" {
		return roleArgs{admin.BodyFormat: {name}}
	}
	return roleArgs{}
}

func (a roleArgs) addRow(row *resultRow) {
	a[admin.RowID] = append(a[admin.RowID], row.id)
	a[admin.Receipt] = append(a[admin.Receipt], strings.Fields(row.message.Receipt)...)
}

// markedRows include those that the filter hides.
func (s *resultScreen) markedRows() (rows []*resultRow) {
	for _, row := range s.All() {
		if row.marked {
			rows = append(rows, row)
		}
	}
	return rows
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

// mostIDsInAForm is how many marked messages a form lists, for the operator to change.
const mostIDsInAForm = 20

// aimAtRows gives a draft the marked rows in place of the selected one, and the body to edit.
func (d *requestDraft) aimAtRows(target object) {
	d.list, d.refusal = target.list, target.refusal
	for _, param := range d.action.Params {
		if param.Repeated && len(target.marked[param.Role]) > 0 {
			d.args[param.Name] = target.marked[param.Role]
		}
	}
	if !d.action.Takes(admin.RowID) || target.list == nil {
		return
	}
	if len(d.values(admin.RowID)) == 0 {
		// Without ids, an action would take the whole queue.
		d.refusal = cmp.Or(d.refusal, "no row is selected")
		return
	}
	if target.list.tookMessages() && len(target.args[admin.Receipt]) == 0 {
		d.refusal = cmp.Or(d.refusal, "these messages have been taken off their queue")
		return
	}
	d.rows = target.rows
	if target.isGroup || len(d.values(admin.RowID)) > mostIDsInAForm {
		d.fixed = maps.Clone(d.args)
	}
	if sends(d.action) && target.message != nil {
		d.edit = &edit{message: target.message, decoded: target.list.form.IsDecoded()}
	}
}

// remove takes rows off this screen and those that it is a part of.
func (s *resultScreen) remove(queue rowKey, ids []string) {
	removed := make(map[string]bool, len(ids))
	for _, id := range ids {
		removed[id] = true
	}
	for ; s != nil; s = s.whole {
		s.Delete(func(row *resultRow) bool {
			row.gone = row.gone || row.queue == queue && removed[row.id]
			return row.gone
		})
	}
}
