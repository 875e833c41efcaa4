package views

import (
	"qdesk/admin"
	"qdesk/views/message"
)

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
