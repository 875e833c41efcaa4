package views

import (
	"slices"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/ui"
)

const enterKey = "enter"

// commonCommands keep their hints on a small screen.
var commonCommands = []string{"queue inquire", "queue put", "queue move", "queue redrive", "queue purge"}

// object is what the cursor is on, as the action table sees it.
type object struct {
	kind          admin.ObjectKind
	context, name string
	// args identify the object, by parameter name.
	args admin.Args
	// suggested are values for a form to start with, which the operator must see.
	suggested admin.Args
	// none is set when a list has no row selected.
	none bool
	// marked name the marked rows, for the parameters that take several values.
	marked admin.Args
	// several are the marked queues, topics or nodes.
	several []object
	// list is the screen whose rows an action may remove, and message the one selected there. Each may be nil.
	list    *resultScreen
	message *backend.Message
}

// selector is a screen with a cursor.
type selector interface{ selection() object }

// named is an object that one parameter, called after its kind, identifies.
func named(kind admin.ObjectKind, context, name string) object {
	return object{kind: kind, context: context, name: name, args: admin.Args{string(kind): {name}}}
}

// sends reports whether an action makes a new message.
func sends(action *admin.Action) bool {
	return slices.ContainsFunc(action.Params, func(p admin.Param) bool { return p.Type == admin.Body })
}

// actionBindings are the keys of every action on a kind of object.
func (c *console) actionBindings(target object) []ui.Binding {
	var bindings []ui.Binding
	for _, action := range c.core.Actions().On(target.kind) {
		if c.keys.of(action) == "" {
			continue
		}
		needsForm := draft.hasOpenQuestions
		if action.Key == enterKey {
			needsForm = draft.isIncomplete // drilling down uses the defaults
		}
		binding := c.bind(action, target, needsForm)
		if target.none && !action.Creates {
			binding.Hint = ""
		}
		if action.Key == enterKey {
			bindings = slices.Insert(bindings, 0, binding)
		} else {
			bindings = append(bindings, binding)
		}
	}
	return bindings
}

func (c *console) bind(action *admin.Action, target object, needsForm func(draft) bool) ui.Binding {
	d := c.draftFor(action, target)
	binding := ui.Binding{
		Keys: []string{c.keys.of(action)}, Hint: action.Label, Help: action.Summary, Group: ui.ActionGroup,
		Common: slices.Contains(commonCommands, action.Command),
		Do:     func() { c.launch(d, needsForm(d)) },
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
