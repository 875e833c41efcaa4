package views

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/themes"
	"qdesk/ui"
)

func (s *resultScreen) groupBinding() ui.Binding {
	const bySource = "source queue"
	return ui.Binding{Keys: []string{"b"}, Hint: "group", Help: "Group by source queue or a field", Do: func() {
		var form *ui.Form
		fields := []ui.Field{
			{Name: "by", Placeholder: bySource, Help: "A jq expression, such as .error or $attributes.region; empty for the queue that a dead letter came from"},
		}
		if offered := deadLetterFields(s.Rows()); offered != nil {
			fields[0].Placeholder, fields[0].Help = "", "A jq expression, such as .error or $attributes.region; empty to choose below"
			fields = append(fields, offered...)
		}
		form = ui.NewForm("Group the messages shown", fields, func(values []string) {
			key, by := grouper(s.sourceQueue), bySource
			if len(values) > 1 {
				key, by = deadLetterKey(values[1]), values[1]
			}
			if values[0] != "" {
				field, err := search.CompileField(values[0])
				if err != nil {
					form.Refuse(sentence(err))
					return
				}
				key = func(_ context.Context, reader content.Reader, message backend.Message) (string, error) {
					return field.Read(reader.Read(message), nil)
				}
			}
			s.sortInto(form, key, func(groups map[string][]resultRow) {
				s.invocation.console.shell.Push(newGroups(s, cmp.Or(values[0], by), groups))
			})
		})
		s.invocation.console.shell.Open(form)
	}}
}

// sourceQueue is where a dead letter came from, or "" where that is not known.
func (s *resultScreen) sourceQueue(ctx context.Context, _ content.Reader, message backend.Message) (string, error) {
	c := s.invocation.console
	conn, _ := c.core.Conn(ctx, c.caller, c.contextOf(s.invocation.request)) // without one, no source is known
	if system, ok := conn.(backend.DeadLetterer); ok {
		if _, queue, err := system.Revive(message); err == nil {
			return queue, nil
		}
	}
	return "", nil
}

// group is the messages that share a value.
type group struct {
	name string
	rows []resultRow
}

// count leaves out the messages that actions have removed since.
func (g *group) count() backend.Count {
	count := 0
	for _, row := range g.rows {
		if !row.gone {
			count++
		}
	}
	return backend.CountOf(count)
}

// groupsScreen lists groups, the largest first.
type groupsScreen struct {
	*ui.Table[group]
	list *resultScreen
	by   string
}

func newGroups(list *resultScreen, by string, members map[string][]resultRow) *groupsScreen {
	var groups []group
	for name, rows := range members {
		groups = append(groups, group{cmp.Or(name, backend.UnknownText), rows})
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Or(len(b.rows)-len(a.rows), strings.Compare(a.name, b.name)) })
	screen := &groupsScreen{list: list, by: by, Table: ui.NewTable([]ui.Column[group]{
		countColumn("MESSAGES", 0, (*group).count, ui.Grouped),
		{Title: "VALUE", Prose: true, Shrink: 20, Text: func(g *group) string { return g.name }},
	}, nil)}
	screen.Replace(groups)
	return screen
}

func (*groupsScreen) Title() string { return "Groups" }

func (*groupsScreen) Start(context.Context) {}

func (g *groupsScreen) Bindings() []ui.Binding {
	selected := g.Selected()
	if selected == nil {
		return g.Table.Bindings()
	}
	return append([]ui.Binding{{Keys: []string{enterKey}, Hint: "messages", Help: "Show the group's messages", Do: func() {
		g.list.openPart(g.by+" = "+selected.name, selected.rows)
	}}}, g.Table.Bindings()...)
}

func (g *groupsScreen) Draw(width, height int) []ui.Line {
	head := append([]ui.Line{ui.Spread(g.Heading("Groups by "+g.by, g.Len()), g.Position(), width)}, g.list.invocation.caveats(width)...)
	return append(head, drawRows(g.Table, width, height-len(head), func() ui.Document {
		return ui.Document{{Text: "No groups.", Tone: themes.Muted}}
	})...)
}

// The ways to group MQ dead letters.
const byReason, byDestination, byBoth = "reason", "destination", "reason and destination"

// deadLetterFields offers those ways when the rows hold a dead letter.
func deadLetterFields(rows []*resultRow) []ui.Field {
	if !slices.ContainsFunc(rows, func(row *resultRow) bool {
		return row.message != nil && content.DeadLetterReason(row.message.Message) != ""
	}) {
		return nil
	}
	return []ui.Field{{
		Name: "dead letters by", Value: byBoth, Choices: []string{byBoth, byReason, byDestination}, Help: "Used unless a jq expression is given",
	}}
}

func deadLetterKey(by string) grouper {
	return func(_ context.Context, _ content.Reader, message backend.Message) (string, error) {
		reason, destination := content.DeadLetterReason(&message), message.Details.Get(backend.DeadLetterSourceDetail).String()
		switch {
		case by == byDestination:
			return destination, nil
		case by == byReason || reason == "":
			return reason, nil
		}
		return reason + " for " + destination, nil
	}
}
