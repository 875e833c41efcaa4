package views

import (
	"cmp"

	"qdesk/admin/activity"
	"qdesk/themes"
	"qdesk/ui"
)

func logColumns(text func(*activity.Line) string) []ui.Column[activity.Line] {
	type entry = activity.Line
	return []ui.Column[entry]{
		{
			Title: "TIME", Text: func(e *entry) string { return clock(e.Time) },
			Tone: func(*entry) themes.Tone { return themes.Muted },
		},
		{Title: "CLASS", Text: func(e *entry) string { return string(e.Class) }, Tone: classTone},
		{Title: "SOURCE", Priority: 3, From: 120, Text: func(e *entry) string { return string(e.Source) }},
		{Title: "CONTEXT", Priority: 4, From: roomyLog, Text: func(e *entry) string { return string(e.Context) }},
		{Title: "NODE", Priority: 1, From: roomyLog, Shrink: 11, Text: func(e *entry) string { return string(e.Node) }},
		{
			Title: "WHERE", StandsIn: true, Priority: 1, Below: roomyLog, Shrink: 11,
			Text: func(e *entry) string { return string(cmp.Or(e.Node, e.Context)) },
		},
		{Title: "TASK", Priority: 5, From: 220, Shrink: 15, Text: func(e *entry) string { return string(e.Task) }},
		{
			Title: "NAME", Priority: 2, From: wideLog, Shrink: 26, Prose: true,
			Text: func(e *entry) string { return e.Name }, Tone: nameTone,
		},
		{Title: "SUMMARY", From: wideLog, Shrink: 40, Prose: true, Text: text},
		{
			Title: "EVENT", StandsIn: true, Below: wideLog, Shrink: 40, Prose: true,
			Text: func(e *entry) string { return cmp.Or(text(e), e.Name) },
		},
	}
}

// columnsBinding has a second key here, where no action copies.
func (l *logScreen) columnsBinding() ui.Binding {
	binding := l.ColumnsBinding(l.console.shell)
	binding.Keys = append(binding.Keys, "C")
	return binding
}
