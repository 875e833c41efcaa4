package views

import (
	"cmp"
	"slices"
	"strings"

	"qdesk/admin"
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

// productionBadge is shown while the scope, or what any open screen is about, is production.
func (c *console) productionBadge() ui.Line {
	contexts := []string{c.scope}
	for _, screen := range c.shell.Screens() {
		switch screen := screen.(type) {
		case *resultScreen:
			contexts = append(contexts, screen.job.contexts()...)
		case selector:
			contexts = append(contexts, screen.selection().context)
		}
	}
	if c.productionBanner(contexts...) == "" {
		return nil
	}
	return ui.Line{ui.Text(themes.Alarm, " PRODUCTION "), ui.Space(1)}
}

// productionColumn marks rows in words, and takes no room while none is production.
func productionColumn[R any](c *console, key func(*R) (context, name string)) ui.Column[R] {
	has := func(row *R) bool {
		context, _ := key(row)
		return len(c.core.Settings().ProductionAmong(context)) > 0
	}
	return ui.Column[R]{
		Title: "ENV", Has: has, Tone: func(*R) themes.Tone { return themes.Bad },
		Text: func(row *R) string {
			if has(row) {
				return "PROD"
			}
			return ""
		},
	}
}

// contexts are those that the job's plan touches or, until it has one, the one that it asks.
func (j *job) contexts() []string {
	if j.plan != nil {
		return j.plan.Contexts()
	}
	return []string{cmp.Or(j.draft.context, j.console.caller.DefaultContext())}
}

func (j *job) banner() string { return j.console.productionBanner(j.contexts()...) }

// formBanner follows the contexts that a form's values name. Before those of params, one may choose the draft's own.
func (c *console) formBanner(d draft, params []admin.Param) func(values []string) string {
	return func(values []string) string {
		first := len(values) - len(params)
		contexts := slices.Clone(values[:first])
		if first == 0 {
			contexts = []string{cmp.Or(d.context, c.caller.DefaultContext())}
		}
		for i, param := range params {
			if param.Type == admin.ContextName {
				contexts = append(contexts, values[first+i])
			}
		}
		return c.productionBanner(contexts...)
	}
}
