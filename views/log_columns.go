package views

import (
	"cmp"
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/admin/activity"
	"qdesk/themes"
	"qdesk/ui"
)

// logChoice is a column that the operator can choose.
type logChoice struct {
	name, help string
	// places are its own in the table, then that of the column that stands in for it on a narrow screen.
	places []int
}

func logColumns(text func(*activity.Line) string) (columns []ui.Column[activity.Line], choices []logChoice) {
	type entry = activity.Line
	type column = ui.Column[entry]
	offer := func(name, help string, forms ...column) {
		choice := logChoice{name: name, help: help}
		for _, form := range forms {
			choice.places, columns = append(choice.places, len(columns)), append(columns, form)
		}
		choices = append(choices, choice)
	}
	offer("time", "when it happened",
		column{Title: "TIME", Text: func(e *entry) string { return clock(e.Time) }, Tone: func(*entry) themes.Tone { return themes.Muted }})
	offer("class", "INFO, WARN or ERROR", column{Title: "CLASS", Text: func(e *entry) string { return string(e.Class) }, Tone: classTone})
	offer("source", "what raised it, such as SYSTEM, RVCM or ADMIN",
		column{Title: "SOURCE", Priority: 3, From: 120, Text: func(e *entry) string { return string(e.Source) }})
	offer("context", "the context that it concerns",
		column{Title: "CONTEXT", Priority: 4, From: roomyLog, Text: func(e *entry) string { return string(e.Context) }})
	offer("node", "the node that it concerns",
		column{Title: "NODE", Priority: 1, From: roomyLog, Shrink: 11, Text: func(e *entry) string { return string(e.Node) }},
		column{Title: "WHERE", Priority: 1, Below: roomyLog, Shrink: 11, Text: func(e *entry) string { return string(cmp.Or(e.Node, e.Context)) }})
	offer("task", "AdvisoryMessage, or the command that wrote it",
		column{Title: "TASK", Priority: 5, From: 220, Shrink: 15, Text: func(e *entry) string { return string(e.Task) }})
	offer("name", "the advisory's or the command's name",
		column{Title: "NAME", Priority: 2, From: wideLog, Shrink: 26, Prose: true, Text: func(e *entry) string { return e.Name }, Tone: nameTone})
	offer("summary", "what happened",
		column{Title: "SUMMARY", From: wideLog, Shrink: 40, Prose: true, Text: text},
		column{Title: "EVENT", Below: wideLog, Shrink: 40, Prose: true, Text: func(e *entry) string { return cmp.Or(text(e), e.Name) }})
	return columns, choices
}

// columnsBinding opens a form that starts from the columns on screen.
func (l *logScreen) columnsBinding() ui.Binding {
	action := &admin.Action{Command: "log columns", Label: "columns", Summary: "Choose the columns; with none, they suit the width", Key: "C"}
	shown := roleArgs{}
	for _, column := range l.choices {
		role := admin.ParamRole(column.name)
		action.Params = append(action.Params, admin.Param{Name: column.name, Role: role, Type: admin.Bool, Default: "false", Help: column.help})
		if slices.ContainsFunc(column.places, l.Shows) {
			shown[role] = []string{"true"}
		}
	}
	action.Plan = func(_ context.Context, call *admin.Call) (admin.Plan, error) {
		var chosen []int
		for _, column := range l.choices {
			if call.Args.Bool(column.name) {
				chosen = append(chosen, column.places[0])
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
