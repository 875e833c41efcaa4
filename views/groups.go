package views

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/messages/transfer"
	"qdesk/messages/triage"
	"qdesk/themes"
	"qdesk/ui"
)

func (s *resultScreen) groupBinding() ui.Binding {
	const bySource = "source queue"
	return ui.Binding{Keys: []string{"b"}, Hint: "group", Help: "Group by source queue or a field", Do: func() {
		var form *ui.Form
		fields := []ui.Field{
			{
				Name: "by", Placeholder: bySource,
				Help: "A jq expression, such as .error or $attributes.region; empty for the queue that a dead letter came from",
			},
		}
		form = ui.NewForm("Group the messages shown", fields, func(values []string) {
			key, by := grouper(s.sourceQueue), bySource
			if values[0] != "" {
				field, err := search.CompileField(values[0])
				if err != nil {
					form.Refuse(sentence(err))
					return
				}
				key = fieldGrouper(field)
			}
			s.sortInto(form, key, func(result sorted) {
				s.invocation.console.shell.Push(newGroups(s, cmp.Or(values[0], by), result))
			})
		})
		s.invocation.console.shell.Open(form)
	}}
}

// sourceQueue is where a dead letter came from, or "" where that is not known.
func (s *resultScreen) sourceQueue(ctx context.Context, row inHand, _ *search.Misses) (string, error) {
	if row.queue.name == "" {
		return content.DeadLetterSource(row.message.Message), nil
	}
	c := s.invocation.console
	conn, _ := c.core.Conn(ctx, c.caller, row.queue.context) // without one, the message has to say
	if _, queue, err := transfer.DeadLettersOf(conn).Revive(*row.message.Message); err == nil {
		return queue, nil
	}
	return "", nil
}

// group is the messages that share a value.
type group struct {
	groupKey
	rows []resultRow
	// cause is set where the value is why they failed.
	cause *triage.Cause
}

// present leaves out the messages that actions have removed since.
func (g *group) present() (rows []*resultRow) {
	for i := range g.rows {
		if !g.rows[i].gone {
			rows = append(rows, &g.rows[i])
		}
	}
	return rows
}

func (g *group) count() backend.Count { return backend.CountOf(len(g.present())) }

func (g *group) tone() themes.Tone {
	if g.missed {
		return themes.Warn
	}
	return themes.Plain
}

// groupsScreen lists groups, the largest first. An action takes the whole of the selected one.
type groupsScreen struct {
	*ui.Table[group]
	list   *resultScreen
	by     string
	misses []string
}

func newGroups(list *resultScreen, by string, result sorted) *groupsScreen {
	var groups []group
	for key, rows := range result.groups {
		key.name = cmp.Or(key.name, backend.UnknownText)
		groups = append(groups, group{groupKey: key, rows: rows})
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(len(b.rows)-len(a.rows), strings.Compare(a.name, b.name))
	})
	screen := &groupsScreen{list: list, by: by, misses: result.misses, Table: ui.NewTable([]ui.Column[group]{
		countColumn("MESSAGES", 0, (*group).count, ui.Grouped),
		{Title: "VALUE", Prose: true, Shrink: 20, Text: func(g *group) string { return g.name }, Tone: (*group).tone},
	}, nil)}
	screen.Replace(groups)
	return screen
}

func (*groupsScreen) Title() string { return "Groups" }

func (*groupsScreen) Start(context.Context) {}

func (g *groupsScreen) contexts() []string { return g.list.contexts() }

func (g *groupsScreen) rowContext() string {
	return cmp.Or(g.selection().context, g.list.invocation.request.context)
}

func (g *groupsScreen) selection() object {
	if g.Selected() == nil {
		return object{none: true}
	}
	target := g.list.messagesObject(nil, g.Selected().present())
	target.isGroup = true
	if g.Selected().cause != nil {
		target.takeAsCause()
	}
	return target
}

func (g *groupsScreen) Bindings() []ui.Binding {
	c, selected, target := g.list.invocation.console, g.Selected(), g.selection()
	if selected == nil {
		return append(g.list.errorBindings(g.misses...), g.Table.Bindings()...)
	}
	bindings := []ui.Binding{{Keys: []string{enterKey}, Hint: "messages", Help: "Show the group's messages", Do: func() {
		if selected.cause != nil {
			g.list.openPart("", selected.rows, g.misses).cause = selected.name
		} else {
			g.list.openPart(g.by+" = "+selected.name, selected.rows, g.misses)
		}
	}}}
	bindings = append(bindings, c.rewriteBindings(target)...)
	for _, action := range c.core.Actions().On(target.kind) {
		if ids, _ := action.ParamFor(admin.RowID); ids.Repeated && c.keys.of(action) != "" {
			bindings = append(bindings, c.bind(action, target))
		}
	}
	return slices.Concat(bindings, g.list.errorBindings(g.misses...), g.Table.Bindings())
}

func (g *groupsScreen) Draw(width, height int) []ui.Line {
	head := append([]ui.Line{ui.Headline(g.Heading("Groups by "+g.by, g.Len()), g.Position(), width)},
		g.list.caveats(width, g.misses...)...)
	return append(head, drawRows(g.Table, width, height-len(head), func() ui.Document {
		return ui.Document{{Text: "No groups.", Tone: themes.Muted}}
	})...)
}
