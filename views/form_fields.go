package views

import (
	"cmp"
	"slices"

	"qdesk/admin"
	"qdesk/ui"
)

// mayApply is false for a parameter that no context which the form could use would take.
func (c *console) mayApply(d requestDraft, param admin.Param) bool {
	if d.askContext {
		return slices.ContainsFunc(c.contextNames(), func(name string) bool { return c.takes(name, param) })
	}
	return c.takes(c.contextOf(d), param)
}

// takes reports whether a context is of a type that has the parameter.
func (c *console) takes(context string, param admin.Param) bool {
	settings, _ := c.core.Context(c.caller, context) // one that is refused has no type, and the guard says why
	return param.AppliesTo(settings.Type)
}

// formParams are the plain or the advanced parameters to ask for.
// They leave out what the guard would refuse a remote caller.
func (c *console) formParams(d requestDraft, advanced bool) []admin.Param {
	return slices.DeleteFunc(slices.Clone(d.action.Params), func(p admin.Param) bool {
		refused := c.caller.Remote && !p.Required && p.ReachesHost("")
		return p.Advanced != advanced || refused || d.leavesOut(p) || !c.mayApply(d, p)
	})
}

// leavesOut reports whether a parameter is settled, or would make no sense in the draft's form.
func (d requestDraft) leavesOut(param admin.Param) bool {
	switch param.Role {
	case admin.CommandLineOnly:
		return true
	case admin.FromDump:
		return d.name(admin.OnQueue) != "" && !d.args.Has(param.Name)
	case admin.Search, admin.Limit:
		return len(d.fixed) > 0
	case admin.Rewrite, admin.Compose:
		return d.edit != nil
	case admin.Replay:
		return d.edit != nil && !d.suggested.Has(param.Name)
	}
	return d.fixed.Has(param.Name)
}

// offered are the values to choose from.
func (c *console) offered(param admin.Param) []string {
	if param.Role != admin.BodyFormat {
		return param.Offered()
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.core.FormatNames(), param.Offered()))))
}

func (d requestDraft) field(param admin.Param, choices []string) ui.Field {
	field := ui.Field{
		Name: param.Name, Help: param.Help, Placeholder: param.Default, Advanced: param.Advanced,
		Required: param.Required && param.Default == "", Exact: param.Type == admin.Body, Secret: param.Type == admin.Secret,
		Value: cmp.Or(d.args.Text(param.Name), d.suggested.Text(param.Name)),
	}
	// A body, a list and what the operator typed at the prompt are there to be edited.
	field.Suggested = !field.Exact && !param.Repeated && (!d.spelledOut || !d.args.Has(param.Name))
	if param.Type == admin.Bool {
		choices = []string{"true", "false"}
	}
	if param.Off != "" {
		field.Help += "; false " + param.Off
	}
	switch {
	case param.Type == admin.Body:
		field.Help = "the message; a paste keeps its lines and tabs"
	case param.Repeated:
		field.Value = admin.JoinWords(d.args[param.Name])
		field.Help += " (several go between spaces; quote one that has spaces)"
	case len(choices) > 0:
		field.Choices, field.Placeholder = append([]string{""}, choices...), cmp.Or(param.Default, "not set")
	}
	return field
}
