package views

import (
	"maps"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/queues"
	"qdesk/messages/content"
	"qdesk/ui"
)

const rewriteKey = "w"

// changeRoles are those of the parameters that change messages.
var changeRoles = []admin.ParamRole{admin.Rewrite, admin.SetAttribute, admin.RemoveAttribute}

// hasChange reports whether the request is a transfer that changes its messages.
func (d requestDraft) hasChange() bool {
	return !sends(d.action) &&
		slices.ContainsFunc(changeRoles, func(role admin.ParamRole) bool { return len(d.values(role)) > 0 })
}

// actionWith is the action on messages that has a parameter of that role, or nil.
func (c *console) actionWith(role admin.ParamRole) *admin.Action {
	for _, action := range c.core.Actions().On(admin.OnMessage) {
		if action.Takes(role) {
			return action
		}
	}
	return nil
}

func namesSource(row *resultRow) bool { return content.DeadLetterSource(row.message.Message) != "" }

// askDestination insists on a queue for a redrive of rows that would otherwise all stay.
func (d requestDraft) askDestination(params []admin.Param) {
	at := slices.IndexFunc(params, func(p admin.Param) bool { return p.Role == admin.RedriveTo })
	if at >= 0 && len(d.rows) > 0 && !slices.ContainsFunc(d.rows, namesSource) {
		params[at].Required, params[at].Default = true, ""
		params[at].Help = "the queue to send them to, since they do not say where they came from"
	}
}

// rewriteBindings redrive dead letters with a change, and move other messages with one.
func (c *console) rewriteBindings(target object) []ui.Binding {
	move := c.actionWith(admin.MoveTo)
	// The settings may have given the key to an action. The forms of move and redrive show the same diff.
	isTaken := slices.ContainsFunc(c.core.Actions().On(admin.OnMessage), func(a *admin.Action) bool {
		return c.keys.of(a) == rewriteKey
	})
	if target.kind != admin.OnMessage || move == nil || isTaken {
		return nil
	}
	binding := c.bind(move, target)
	binding.Keys = []string{rewriteKey}
	binding.Hint = "rewrite"
	binding.Help = "Change the messages by a jq expression, with a diff as you type"
	binding.Do = func() {
		d := c.draftFor(move, target)
		if target.ofCause || slices.ContainsFunc(target.rows, namesSource) {
			d = c.draftFor(c.actionWith(admin.RedriveTo), target)
		}
		d.rewriting, d.fixed = true, maps.Clone(d.args)
		c.launch(d, true)
	}
	return []ui.Binding{binding}
}

// rewriteParams put the change and the destination first, and keep the rest out of sight.
func rewriteParams(d requestDraft, params []admin.Param) (ordered []admin.Param) {
	first := []admin.ParamRole{
		admin.Rewrite, admin.MoveTo, admin.RedriveTo, admin.Canary, admin.SetAttribute, admin.RemoveAttribute,
	}
	var rest []admin.Param
	for _, param := range params {
		param.Advanced = !slices.Contains(first, param.Role)
		switch param.Role {
		case admin.Rewrite:
			param.Help = "a jq expression that changes each decoded body, such as .qty = 1 | del(.error)"
		case admin.MoveTo:
			param.Default = d.name(admin.OnQueue)
			param.Help = "the queue for the changed copies; if it is empty, they replace the messages on their own"
		case admin.RedriveTo:
			param.Default = "where each came from"
		}
		if param.Advanced {
			rest = append(rest, param)
		} else {
			ordered = append(ordered, param)
		}
	}
	slices.SortFunc(ordered, func(a, b admin.Param) int {
		return slices.Index(first, a.Role) - slices.Index(first, b.Role)
	})
	return append(ordered, rest...)
}

func (c *console) finishRewrite(d requestDraft, form *ui.Form) {
	if !d.hasChange() {
		form.Refuse("Type an expression, or an attribute to set or remove.")
		return
	}
	if param, moves := d.action.ParamFor(admin.MoveTo); moves && !d.args.Has(param.Name) {
		d.args[param.Name] = []string{d.name(admin.OnQueue)}
	}
	c.invoke(d, form)
}

// rowsStillChosen are those of the draft's rows that its form's answers name.
func (d requestDraft) rowsStillChosen(answered requestDraft) []*resultRow {
	if len(d.rows) == 0 || answered.name(admin.OnQueue) != d.name(admin.OnQueue) {
		return nil
	}
	named := map[string]bool{}
	for _, id := range answered.values(admin.RowID) {
		named[id] = true
	}
	return slices.DeleteFunc(slices.Clone(d.rows), func(row *resultRow) bool { return !named[row.id] })
}

// previewOf is the plan's diff or, where the plan may not look, that of the rows in hand. It runs in the background.
func (d requestDraft) previewOf(plan *admin.Prepared) []string {
	change, err := queues.ChangeOf(d.args)
	if len(plan.Preview) > 0 || !d.hasChange() || err != nil {
		return plan.Preview
	}
	change.Reader = plan.Reader()
	var lines []string
	for _, row := range d.rows[:min(len(d.rows), mostPreviewed)] {
		lines = append(lines, change.Preview(*row.message.Message)...)
	}
	return lines
}
