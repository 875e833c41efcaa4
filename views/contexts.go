package views

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/themes"
	"qdesk/ui"
)

// allContexts is the word that widens the scope again.
const allContexts = "all"

// chooseScope takes a context's name, or with none opens the picker.
func (c commands) chooseScope(args []string) {
	scope := strings.Join(args, " ")
	if scope == "" {
		if _, shown := c.shell.Top().(*contextPicker); !shown {
			c.shell.Push(newContextPicker(c.console))
		}
		return
	}
	if scope == allContexts && !slices.Contains(c.contextNames(), scope) {
		scope = ""
	}
	c.setScope(scope)
}

func (c *console) setScope(scope string) {
	if _, err := c.core.Context(c.caller, scope); scope != "" && err != nil {
		c.complain(err)
		return
	}
	c.scope = scope
	c.contextsChanged()
	c.askForScopeCode()
}

// contextPicker lists the contexts to choose the scope from. The row with no name is all of them.
type contextPicker struct {
	*ui.Table[config.Context]
	console *console
	checks  *feed.Watch[findings.Finding]
}

func newContextPicker(c *console) *contextPicker {
	type row = config.Context
	p := &contextPicker{console: c}
	p.Table = ui.NewTable([]ui.Column[row]{
		{Title: "CONTEXT", Shrink: 20, Text: func(r *row) string { return cmp.Or(r.Name, allContexts) }},
		{Title: "TYPE", Text: func(r *row) string { return r.Type }},
		{
			Title: "ENV", Has: func(r *row) bool { return environment(r) != "" }, Text: environment,
			Tone: func(*row) themes.Tone { return themes.Bad },
		},
		tonedColumn("STATE", p.state),
		{
			Title: "NOTE", Priority: 1, Shrink: 12, Prose: true, Text: p.note,
			Tone: func(*row) themes.Tone { return themes.Muted },
		},
	}, func(r *row) string { return r.Name })
	p.KeepOrder = true
	return p
}

func environment(settings *config.Context) string {
	if settings.Production {
		return "PRODUCTION"
	}
	return ""
}

// state is known only within the scope: the picker connects to nothing that the operator has left out.
func (p *contextPicker) state(settings *config.Context) (string, themes.Tone) {
	if settings.Name == "" {
		return "", themes.Plain
	}
	if snapshot := snapshotOf(p.checks.Snapshots(), p.console.listedAs(settings.Name)); snapshot.Context != "" {
		return new(health(snapshot)).state()
	}
	return "not checked", themes.Muted
}

func (p *contextPicker) note(settings *config.Context) string {
	var notes []string
	if settings.Name == p.console.scope {
		notes = append(notes, "shown now")
	}
	if settings.ReadOnly {
		notes = append(notes, "read-only")
	}
	if settings.Name != "" {
		notes = append(notes, p.console.core.Account(settings.Name).String())
	}
	return strings.TrimSuffix(strings.Join(notes, ", "), ", ")
}

func (*contextPicker) Title() string { return "Contexts" }

func (p *contextPicker) Start(ctx context.Context) {
	c := p.console
	p.checks = c.monitor.WatchFindings(ctx, c.scoped())
	p.Replace(append([]config.Context{{}}, c.core.Contexts(c.caller)...))
	p.Seek(func(r *config.Context) bool { return r.Name == c.scope })
	onChange(ctx, c.shell, p.checks, p.Refilter)
}

func (p *contextPicker) Bindings() []ui.Binding {
	row := p.Selected()
	if row == nil {
		return p.Table.Bindings()
	}
	choose := ui.Binding{
		Keys: []string{enterKey}, Hint: "choose", Help: "Show this context", Do: func() { p.console.setScope(row.Name) },
	}
	return append([]ui.Binding{choose}, p.Table.Bindings()...)
}

func (p *contextPicker) Draw(width, height int) []ui.Line {
	body := drawRows(p.Table, width, height-1, func() ui.Document { return nil })
	return append([]ui.Line{ui.Spread(p.Heading(p.Title(), p.Len()-1), p.Position(), width)}, body...)
}

func (p *contextPicker) rowContext() string { return cmp.Or(p.Selected(), &config.Context{}).Name }

func (p *contextPicker) contexts() []string { return []string{p.rowContext()} }
