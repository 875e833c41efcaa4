package views

import (
	"slices"

	"qdesk/admin"
	"qdesk/ui"
	"qdesk/views/message"
)

const enterKey = "enter"

// roleArgs are values for the parameters that have those roles, whatever an action calls them.
type roleArgs map[admin.ParamRole][]string

// object is what the cursor is on, as the action table sees it.
type object struct {
	kind          admin.ObjectKind
	context, name string
	// args identify the object.
	args roleArgs
	// suggested are values for a form to start with, which the operator must see.
	suggested roleArgs
	// none is set when a list has no row selected.
	none bool
	// marked name the marked rows, for the parameters that take several values.
	marked roleArgs
	// several are the marked queues, topics or nodes.
	several []object
	// list is the screen whose rows an action may remove, and message the one selected there. Each may be nil.
	list    *resultScreen
	message *message.Copy
	// rows are the marked messages, or else the selected one.
	rows []*resultRow
	// isGroup says that the rows were chosen as one, so that a form need not list them.
	isGroup bool
	// ofCause says that they are dead letters of one cause, whether or not they name their source.
	ofCause bool
	// refusal says why no action can take the rows.
	refusal string
}

// selection is what the cursor of the top screen is on, if that has one.
func (c *console) selection() object {
	if screen, ok := c.shell.Top().(interface{ selection() object }); ok {
		return screen.selection()
	}
	return object{none: true}
}

// named is an object that one parameter names.
func named(kind admin.ObjectKind, context, name string) object {
	return object{kind: kind, context: context, name: name, args: roleArgs{admin.Names(kind): {name}}}
}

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
