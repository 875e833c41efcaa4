package views

import (
	"cmp"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/flow"
	"qdesk/ui"
)

// launchTyped runs a command from the prompt. Unless it has a context, it takes the selected row's.
// Where the name in it may mean another context, the operator chooses.
func (c *console) launchTyped(d requestDraft) {
	if kind, name := d.subject(); d.context == "" && (!d.action.Global || name != "") {
		d.context = c.rowContext()
		d.askContext = d.context == ""
		holders := c.scopeWatch.holders(kind, c.contextNames(), name)
		isSettled := slices.Contains(holders, c.contextOf(d)) && (d.context != "" || len(holders) == 1)
		if len(holders) > 0 && !isSettled && !d.action.Creates {
			c.askWhere(d, name, holders)
			return
		}
	}
	c.launch(d, d.isIncomplete())
}

// askWhere opens with nothing chosen, so that a doubled enter chooses nothing.
func (c *console) askWhere(d requestDraft, name string, holders []string) {
	field := ui.Field{
		Name: "context", Required: true, Placeholder: "not chosen", Choices: append([]string{""}, holders...),
		Help: name + " is listed on " + strings.Join(holders, " and on "),
	}
	// A listing may be old, and a subject needs none.
	if here := c.contextOf(d); !slices.Contains(holders, here) {
		field.Choices, field.Help = append(field.Choices, here), field.Help+", and not on "+here
	}
	form := c.shell.Ask(d.action.Command+" · which "+name+"?", []ui.Field{field}, func(values []string) string {
		d.context, d.askContext = values[0], false
		c.launch(d, d.isIncomplete())
		return ""
	})
	form.Banner = func(values []string) string { return c.productionBanner(values...) }
}

// rowContextScreen is a screen that knows the context of its selected row, or that it has none.
// Any other, such as a message's page, has that of the screen under it.
type rowContextScreen interface{ rowContext() string }

// rowContext is the context of what is selected, or "".
func (c *console) rowContext() string {
	for _, screen := range slices.Backward(c.shell.Screens()) {
		if screen, ok := screen.(rowContextScreen); ok {
			return screen.rowContext()
		}
	}
	return ""
}

// rowContext is "" for a node and its ledger: a node runs on the engine, and may read from and write to any context.
func (w *liveTable[S, R]) rowContext() string {
	row := w.Selected()
	if row == nil || w.node != nil && w.node(row) != "" {
		return ""
	}
	if target := w.object(row); target.args[admin.Names(admin.OnNode)] == nil {
		return target.context
	}
	return ""
}

func (s *resultScreen) rowContext() string {
	if edge, ok := itemOf[flow.Edge](s.Selected()); ok {
		return edge.To.Context
	}
	return cmp.Or(s.selection().context, s.invocation.request.context)
}

func (p resultPage) rowContext() string { return p.invocation.request.context }
