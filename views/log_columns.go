package views

import (
	"context"
	"strings"

	"qdesk/admin"
	"qdesk/ui"
)

// logColumns are those that the operator can choose, with what each shows and the title
// that stands in for it on a narrow screen.
var logColumns = []struct{ name, help, narrow string }{
	{"time", "when it happened", ""},
	{"class", "INFO, WARN or ERROR", ""},
	{"source", "what raised it, such as SYSTEM, RVCM or ADMIN", ""},
	{"context", "the context that it concerns", ""},
	{"node", "the node that it concerns", "WHERE"},
	{"task", "AdvisoryMessage, or the command that wrote it", ""},
	{"name", "the advisory's or the command's name", ""},
	{"summary", "what happened", "EVENT"},
}

// columnsBinding opens a form that starts from the columns on screen.
func (l *logScreen) columnsBinding() ui.Binding {
	action := &admin.Action{Command: "log columns", Label: "columns", Summary: "Choose the columns; with none, they suit the width", Key: "C"}
	shown := roleArgs{}
	for _, column := range logColumns {
		role := admin.ParamRole(column.name)
		action.Params = append(action.Params, admin.Param{Name: column.name, Role: role, Type: admin.Bool, Default: "false", Help: column.help})
		if l.Shows(strings.ToUpper(column.name)) || l.Shows(column.narrow) {
			shown[role] = []string{"true"}
		}
	}
	action.Plan = func(_ context.Context, call *admin.Call) (admin.Plan, error) {
		var chosen []string
		for _, column := range logColumns {
			if call.Args.Bool(column.name) {
				chosen = append(chosen, strings.ToUpper(column.name))
			}
		}
		return admin.Plan{Run: func(ctx context.Context) error {
			if err := l.console.shell.Call(ctx, func() { l.Chosen = chosen }); err != nil {
				return err
			}
			if len(chosen) == 0 {
				return call.Done("columns", "the columns suit the width")
			}
			return call.Done("columns", "showing %s", admin.Plural(len(chosen), "column"))
		}}, nil
	}
	return l.console.bind(action, object{suggested: shown})
}
