package views

import (
	"strings"

	"qdesk/themes"
	"qdesk/ui"
)

// productionBanner names those of the contexts that are production, or is "".
func (c *console) productionBanner(contexts ...string) string {
	names := c.core.Settings().ProductionAmong(contexts...)
	if len(names) == 0 {
		return ""
	}
	return "PRODUCTION: " + strings.Join(names, ", ")
}

// contextsScreen is a screen that knows which contexts it is about. Any other is about those of the screen under it.
type contextsScreen interface{ contexts() []string }

// productionBadge is shown while the scope, or what the screen is about, is production.
func (c *console) productionBadge() ui.Line {
	var about []string
	for _, screen := range c.shell.Screens() {
		if screen, ok := screen.(contextsScreen); ok {
			about = screen.contexts()
		}
	}
	if c.productionBanner(append(about, c.scope)...) == "" {
		return nil
	}
	return ui.Line{ui.Text(themes.Alarm, " PRODUCTION ")}
}

// productionColumn marks rows in words, and takes no room while none is production.
func productionColumn[R any](c *console, contexts func(*R) []string) ui.Column[R] {
	has := func(row *R) bool { return len(c.core.Settings().ProductionAmong(contexts(row)...)) > 0 }
	return ui.Column[R]{
		Title: "ENV", Always: true, Has: has, Tone: func(*R) themes.Tone { return themes.Bad },
		Text: func(row *R) string {
			if has(row) {
				return "PROD"
			}
			return ""
		},
	}
}

func (w *liveTable[S, R]) contextsOf(row *R) []string {
	if w.node != nil && w.node(row) != "" {
		return w.console.core.Settings().NodeContexts(w.node(row))
	}
	return []string{w.key(row).context}
}

func (w *liveTable[S, R]) contexts() (all []string) {
	for _, row := range append(w.markedRows(), w.Selected()) {
		if row != nil {
			all = append(all, w.contextsOf(row)...)
		}
	}
	return all
}

func (s *resultScreen) contexts() []string { return s.invocation.contexts() }

// contexts are those that the invocation's plan touches or, until it has one, the one that it asks.
func (inv *invocation) contexts() []string {
	if inv.plan == nil {
		return []string{inv.console.contextOf(inv.request)}
	}
	return inv.plan.Reach()
}

func (p resultPage) contexts() []string { return p.invocation.contexts() }

func (inv *invocation) banner() string { return inv.console.productionBanner(inv.contexts()...) }
