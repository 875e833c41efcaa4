package views

import (
	"slices"

	"qdesk/admin"
	"qdesk/ui"
)

const enterKey = "enter"

// sends reports whether an action makes a new message.
func sends(action *admin.Action) bool {
	_, has := bodyParam(action)
	return has
}

func bodyParam(action *admin.Action) (admin.Param, bool) {
	at := slices.IndexFunc(action.Params, func(p admin.Param) bool { return p.Type == admin.Body })
	if at < 0 {
		return admin.Param{}, false
	}
	return action.Params[at], true
}

// actionBindings are the keys of every action on a kind of object.
func (c *console) actionBindings(target object) []ui.Binding {
	var bindings []ui.Binding
	for _, action := range c.core.Actions().On(target.kind) {
		if c.keys.of(action) == "" {
			continue
		}
		binding := c.bind(action, target)
		if target.none && !action.Creates {
			binding.Hint = ""
		}
		if action.Look {
			bindings = slices.Insert(bindings, 0, binding)
		} else {
			bindings = append(bindings, binding)
		}
	}
	return bindings
}

func (c *console) bind(action *admin.Action, target object) ui.Binding {
	d := c.draftFor(action, target)
	binding := ui.Binding{
		Keys: []string{c.keys.of(action)}, Hint: action.Label, Help: action.Summary, Group: ui.ActionGroup,
		Common: action.Common,
		Do:     func() { c.launch(d, action.Look && d.isIncomplete() || !action.Look && d.hasOpenQuestions()) },
	}
	switch {
	case len(d.several) > 0:
		binding.Hint += " " + ui.Grouped(len(d.several))
		binding.Help += " (each marked row)"
	case d.refusal != "":
		binding.Unavailable = d.refusal
	case action.LocalOnly && c.caller.Remote:
		binding.Unavailable = notRemotely(action.Command)
	case action.Available != nil && !d.askContext && len(target.args) > 0:
		if err := action.Available(c.core, d.context, d.args); err != nil {
			binding.Unavailable = sentence(err)
		}
	}
	return binding
}

func notRemotely(command string) string { return command + " runs only on the server's own terminal" }

func (c *console) copyBinding(what string, text func() string) ui.Binding {
	return ui.Binding{Keys: []string{"c", "y"}, Help: "Copy " + what, Do: func() { c.shell.Copy(what, text()) }}
}
