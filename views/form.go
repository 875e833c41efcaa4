package views

import (
	"cmp"
	"maps"
	"slices"

	"qdesk/admin"
	"qdesk/ui"
)

func (c *console) openForm(d requestDraft) {
	params := append(c.formParams(d, false), c.formParams(d, true)...)
	fields := make([]ui.Field, len(params))
	for i, param := range params {
		fields[i] = d.field(param)
	}
	title, first := d.action.Command, 0
	if contexts := c.contextNames(); d.askContext && len(contexts) > 1 {
		choice := ui.Field{Name: "context", Help: "Where to do it", Choices: contexts, Value: cmp.Or(d.context, contexts[0])}
		fields, first = slices.Insert(fields, 0, choice), 1
	} else if !d.action.LocalOnly {
		title += " · " + c.contextOf(d)
	}
	if len(d.fixed) > 0 {
		title += "/" + d.name(admin.OnQueue) + " · message " + cmp.Or(d.values(admin.RowID)...)
	}
	for i, param := range params {
		fields[first+i].Applies = func(values []string) bool {
			if first > 0 && !c.takes(values[0], param) {
				return false
			}
			if param.When == nil {
				return true
			}
			args, _ := readAnswers(params, values[first:]) // what cannot be read is refused at the end
			return param.When(args)
		}
	}

	var form *ui.Form
	form = ui.NewForm(title, fields, func(values []string) {
		answered := requestDraft{action: d.action, context: d.context, spelledOut: true, list: d.list}
		if first > 0 {
			answered.context = values[0]
		}
		var err error
		if answered.args, err = readAnswers(params, values[first:]); err != nil {
			form.Refuse(sentence(err))
			return
		}
		maps.Copy(answered.args, d.fixed)
		c.invoke(answered, form)
	})
	if open := slices.IndexFunc(params, func(p admin.Param) bool { return !d.args.Has(p.Name) }); open >= 0 {
		form.Focus(first + open)
	}
	form.Banner = c.formBanner(d, params)
	c.shell.Open(form)
}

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

// formParams are the plain or the advanced parameters to ask for. They leave out what the guard would refuse a remote caller.
func (c *console) formParams(d requestDraft, advanced bool) []admin.Param {
	return slices.DeleteFunc(slices.Clone(d.action.Params), func(p admin.Param) bool {
		refused := c.caller.Remote && !p.Required && p.ReachesHost("")
		return p.Advanced != advanced || refused || d.fixed.Has(p.Name) || !c.mayApply(d, p)
	})
}

func (d requestDraft) field(param admin.Param) ui.Field {
	field := ui.Field{
		Name: param.Name, Help: param.Help, Placeholder: param.Default, Advanced: param.Advanced,
		Required: param.Required && param.Default == "", Exact: param.Type == admin.Body, Secret: param.Type == admin.Secret,
		Value: cmp.Or(d.args.Text(param.Name), d.suggested.Text(param.Name)),
	}
	// A body, a list and what the operator typed at the prompt are there to be edited.
	field.Suggested = !field.Exact && !param.Repeated && (!d.spelledOut || !d.args.Has(param.Name))
	choices := param.Offered()
	if param.Type == admin.Bool {
		choices = []string{"true", "false"}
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

// readAnswers turns a form's values into arguments. An empty field is not given at all.
func readAnswers(params []admin.Param, values []string) (args admin.Args, err error) {
	args = admin.Args{}
	for i, param := range params {
		words := []string{values[i]}
		if param.Repeated {
			var unreadable error
			words, unreadable = admin.SplitWords(values[i])
			err = cmp.Or(err, unreadable)
		}
		if values[i] != "" {
			args[param.Name] = words
		}
	}
	return args, err
}
