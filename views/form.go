package views

import (
	"cmp"
	"maps"
	"slices"

	"qdesk/admin"
	"qdesk/themes"
	"qdesk/ui"
)

// draft is a request that may still lack some values.
type draft struct {
	action          *admin.Action
	context         string
	args, suggested admin.Args
	// fixed are values that the form neither shows nor changes.
	fixed admin.Args
	// askContext lets the form choose the context.
	askContext bool
	// spelledOut is set once the operator has typed or reviewed the values, and not merely pressed a key.
	spelledOut bool
	// list is the screen whose rows the action is about, or nil.
	list *resultScreen
	// several, unless empty, are the marked objects that the action takes in place of args.
	several []object
	// refusal says why the action cannot be started on the selected row.
	refusal string
}

// isIncomplete reports whether the action cannot run as it stands.
func (d draft) isIncomplete() bool {
	hasFile := slices.ContainsFunc(d.action.Params, func(p admin.Param) bool { return p.Type == admin.InputFile && d.args.Has(p.Name) })
	return slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		return !d.args.Has(p.Name) && (p.Required && p.Default == "" || p.Type == admin.Body && !hasFile)
	})
}

// hasOpenQuestions reports whether a form would have anything to ask.
// Once rows are chosen, the other ways to choose messages are not questions.
func (d draft) hasOpenQuestions() bool {
	return slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		chooses := slices.Contains([]string{"grep", "jq", "limit"}, p.Name)
		return !d.args.Has(p.Name) && !p.Advanced && (!chooses || !d.args.Has("id"))
	})
}

// launch runs a draft, after a form if it needs one.
func (c *console) launch(d draft, needsForm bool) {
	if d.refusal != "" {
		c.shell.Say(themes.Warn, "Not now: "+d.refusal)
		return
	}
	if len(d.several) > 0 {
		c.startBulk(d.action, d.several)
		return
	}
	// What the guard will refuse gets no form, which could offer what is on the server.
	if !needsForm || d.action.LocalOnly && c.caller.Remote {
		c.startJob(d, nil)
		return
	}
	params := slices.DeleteFunc(c.formParams(d.action), func(p admin.Param) bool { return d.fixed.Has(p.Name) || !c.mayApply(d, p) })
	fields := make([]ui.Field, len(params))
	for i, param := range params {
		fields[i] = d.field(param)
	}
	title, first := d.action.Command, 0
	if contexts := c.contextNames(); d.askContext && len(contexts) > 1 {
		choice := ui.Field{Name: "context", Help: "Where to do it", Choices: contexts, Value: cmp.Or(d.context, contexts[0])}
		for i, param := range params {
			fields[i].Applies = func(values []string) bool { return c.takes(values[0], param) }
		}
		fields, first = slices.Insert(fields, 0, choice), 1
	} else if !d.action.LocalOnly {
		title += " · " + c.contextOf(d)
	}
	if d.fixed.Has("id") {
		title += "/" + d.fixed.Text("queue") + " · message " + d.fixed.Text("id")
	}

	var form *ui.Form
	form = ui.NewForm(title, fields, func(values []string) {
		answered := draft{action: d.action, context: d.context, spelledOut: true, list: d.list}
		if first > 0 {
			answered.context = values[0]
		}
		var err error
		if answered.args, err = readAnswers(params, values[first:]); err != nil {
			form.Refuse(sentence(err))
			return
		}
		maps.Copy(answered.args, d.fixed)
		c.startJob(answered, form)
	})
	if open := slices.IndexFunc(params, func(p admin.Param) bool { return !d.args.Has(p.Name) }); open >= 0 {
		form.Focus(first + open)
	}
	form.Banner = c.formBanner(d, params)
	c.shell.Open(form)
}

// mayApply is false for a parameter that no context which the form could use would take.
func (c *console) mayApply(d draft, param admin.Param) bool {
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

// contextOf is the context that a draft would run on.
func (c *console) contextOf(d draft) string { return cmp.Or(d.context, c.caller.DefaultContext()) }

// formParams puts the advanced parameters last, and leaves out what the guard would refuse a remote caller.
func (c *console) formParams(action *admin.Action) []admin.Param {
	var plain, advanced []admin.Param
	for _, param := range action.Params {
		switch {
		case c.caller.Remote && !param.Required && param.ReachesHost(""):
		case param.Advanced:
			advanced = append(advanced, param)
		default:
			plain = append(plain, param)
		}
	}
	return append(plain, advanced...)
}

func (d draft) field(param admin.Param) ui.Field {
	field := ui.Field{
		Name: param.Name, Help: param.Help, Placeholder: param.Default, Advanced: param.Advanced,
		Required: param.Required && param.Default == "", Exact: param.Type == admin.Body, Secret: param.Type == admin.Secret,
		Value: cmp.Or(d.args.Text(param.Name), d.suggested.Text(param.Name)),
	}
	choices := param.Offered()
	if param.Type == admin.Bool {
		choices = []string{"true", "false"}
	}
	switch {
	case param.Type == admin.Body:
		field.Help = "the message; a paste keeps its lines, and alt+enter adds one"
	case param.Repeated:
		field.Value = admin.JoinWords(d.args[param.Name])
		field.Help += " (several go between spaces; quote one that has spaces)"
	case len(choices) > 0:
		field.Choices, field.Placeholder = append([]string{""}, choices...), cmp.Or(param.Default, "not set")
	}
	return field
}

// readAnswers turns a form's values into arguments. An empty field is not given at all.
func readAnswers(params []admin.Param, values []string) (admin.Args, error) {
	args := admin.Args{}
	for i, param := range params {
		words := []string{values[i]}
		if param.Repeated {
			var err error
			if words, err = admin.SplitWords(values[i]); err != nil {
				return nil, err
			}
		}
		if values[i] != "" {
			args[param.Name] = words
		}
	}
	return args, nil
}
