package views

import (
	"cmp"
	"regexp"

	"qdesk/admin"
	"qdesk/backend"
)

// verbatimLine is a command's word, perhaps a context, and the rest as it was typed.
var verbatimLine = regexp.MustCompile(`(?s)^\s*(?:qdesk\s+)?(\S+)(?:\s+(?:-c|--context)[\s=]+(\S+))?\s*(.*)$`)

// runVerbatim runs a line if its action takes it as typed. In another language quotes have
// a meaning of their own: without them, MQSC would fold a name into that of another object.
func (c *console) runVerbatim(line string) bool {
	parts := verbatimLine.FindStringSubmatch(line)
	if parts == nil {
		return false
	}
	action, _ := c.core.Actions().Find(parts[1:2])
	if action == nil || !action.Verbatim {
		return false
	}
	if backend.SecretKeyword.MatchString(line) {
		c.shell.Forget(line)
	}
	d := requestDraft{action: action, context: cmp.Or(parts[2], c.scope, c.rowContext()), args: admin.Args{}}
	// A change is shown in a dialog first, unless the operator has said where it goes.
	d.spelledOut = parts[2] != ""
	if text := parts[3]; text != "" {
		d.args[action.Params[0].Name] = []string{text}
	}
	d.askContext = parts[2] == ""
	c.launch(d, d.isIncomplete())
	return true
}
