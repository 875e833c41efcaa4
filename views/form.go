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
	title, first := d.action.Command, 0
	if d.rewriting {
		title, params = "rewrite", rewriteParams(d, params)
	}
	d.askDestination(params)
	var form *ui.Form
	fields := make([]ui.Field, len(params))
	for i, param := range params {
		fields[i] = d.field(param, c.offered(param))
		if param.Type == admin.Body {
			fields[i].FromTop = d.edit.isDocument()
			fields[i].Elsewhere = c.ownEditor(d.edit, func(err error) { form.Refuse(sentence(err)) })
		}
	}
	if contexts := c.contextNames(); d.askContext && len(contexts) > 1 {
		choice := ui.Field{Name: "context", Help: "Where to do it", Choices: contexts, Value: cmp.Or(d.context, contexts[0])}
		fields, first = slices.Insert(fields, 0, choice), 1
	} else if !d.action.LocalOnly && (d.context != "" || !searchesEverywhere(d.action)) {
		title += " · " + c.contextOf(d)
	}
	if ids := d.values(admin.RowID); len(d.fixed) > 0 && len(ids) == 1 {
		title += "/" + d.name(admin.OnQueue) + " · message " + ids[0]
	} else if len(d.fixed) > 0 {
		title += "/" + d.name(admin.OnQueue) + " · " + admin.Plural(len(ids), "message")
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

	answer := func(values []string) (answered requestDraft, err error) {
		answered = requestDraft{action: d.action, context: d.context, spelledOut: true, list: d.list, edit: d.edit}
		if first > 0 {
			answered.context = values[0]
		}
		answered.args, err = readAnswers(params, values[first:])
		maps.Copy(answered.args, d.fixed)
		answered.rows = d.rowsStillChosen(answered)
		return answered, err
	}
	for i, param := range params {
		c.completeField(&fields[first+i], d, param, func(values []string) requestDraft {
			args, _ := readAnswers(params, values[first:]) // what cannot be read is refused at the end
			return requestDraft{context: cmp.Or(cmp.Or(values[:first]...), d.context), args: args}
		})
	}
	form = ui.NewForm(title, fields, func(values []string) {
		switch answered, err := answer(values); {
		case err != nil:
			form.Refuse(sentence(err))
		case d.edit != nil:
			c.finishEdit(answered, form)
		case d.rewriting:
			c.finishRewrite(answered, form)
		default:
			c.invoke(answered, form)
		}
	})
	if _, rewrites := d.action.ParamFor(admin.Rewrite); d.edit != nil {
		form.Below = func(width, _ int) []ui.Line {
			answered, _ := answer(form.Values()) // what cannot be read is refused at the end
			return describeReplay(answered, width)
		}
	} else if rewrites && len(d.rows) > 0 {
		c.followChange(form, answer, d.rewriting)
	}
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
