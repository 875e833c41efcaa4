package views

import (
	"cmp"
	"maps"
	"slices"

	"qdesk/admin"
	"qdesk/ui"
)

// requestForm asks for what a draft lacks. It has a field for each of params, perhaps after one for the context.
type requestForm struct {
	*ui.Form
	console     *console
	draft       requestDraft
	params      []admin.Param
	asksContext bool
}

func (c *console) openForm(d requestDraft) {
	f := &requestForm{console: c, draft: d, asksContext: d.askContext && len(c.contextNames()) > 1}
	f.params = append(c.formParams(d, false), c.formParams(d, true)...)
	if d.rewriting {
		f.params = rewriteParams(d, f.params)
	}
	d.askDestination(f.params)
	fields := f.fields()
	f.Form = ui.NewForm(f.title(), fields, f.submit)
	f.Banner = f.banner
	switch {
	case d.edit != nil:
		f.Below = func(width, _ int) []ui.Line { return describeReplay(f.read(f.Values()), width) }
	case d.action.Takes(admin.Rewrite) && len(d.rows) > 0:
		c.followChange(f.Form, f.answerWithRows, d.rewriting)
	}
	if open := slices.IndexFunc(f.params, func(p admin.Param) bool { return !d.args.Has(p.Name) }); open >= 0 {
		f.Focus(len(fields) - len(f.params) + open)
	}
	c.shell.Open(f.Form)
}

func (f *requestForm) title() string {
	d, title := f.draft, f.draft.action.Command
	if d.rewriting {
		title = "rewrite"
	}
	if !f.asksContext && !d.action.LocalOnly && (d.context != "" || !searchesEverywhere(d.action)) {
		title += " · " + f.console.contextOf(d)
	}
	switch ids := d.values(admin.RowID); {
	case len(d.fixed) == 0:
		return title
	case len(ids) == 1:
		return title + "/" + d.name(admin.OnQueue) + " · message " + ids[0]
	default:
		return title + "/" + d.name(admin.OnQueue) + " · " + admin.Plural(len(ids), "message")
	}
}

func (f *requestForm) fields() (fields []ui.Field) {
	c, d := f.console, f.draft
	if f.asksContext {
		contexts := c.contextNames()
		fields = []ui.Field{{
			Name: "context", Help: "Where to do it", Choices: contexts, Value: cmp.Or(d.context, contexts[0]),
		}}
	}
	for _, param := range f.params {
		field := d.field(param, c.offered(param))
		field.Applies = func(values []string) bool { return f.applies(param, values) }
		if param.Type == admin.Body {
			field.FromTop = d.edit.isDocument()
			field.Elsewhere = c.ownEditor(d.edit, f.refuse)
		}
		if param.Type.IsName() {
			field.TakesNew = d.takesNew(param)
			field.Complete = func(text string, values []string) ui.Completion {
				return c.completeField(f.read(values), param, text)
			}
		}
		fields = append(fields, field)
	}
	return fields
}

func (f *requestForm) refuse(err error) { f.Refuse(sentence(err)) }

func (f *requestForm) applies(param admin.Param, values []string) bool {
	if f.asksContext && !f.console.takes(values[0], param) {
		return false
	}
	return param.When == nil || param.When(f.read(values).args)
}

// banner follows the contexts that the values name.
func (f *requestForm) banner(values []string) string {
	d := f.read(values)
	contexts := []string{f.console.contextOf(d)}
	for _, param := range f.params {
		if param.Type == admin.ContextName {
			contexts = append(contexts, d.args[param.Name]...)
		}
	}
	return f.console.productionBanner(contexts...)
}

func (f *requestForm) submit(values []string) {
	switch d, err := f.answerWithRows(values); {
	case err != nil:
		f.refuse(err)
	case d.edit != nil:
		f.console.finishEdit(d, f.Form)
	case f.draft.rewriting:
		f.console.finishRewrite(d, f.Form)
	default:
		f.console.invoke(d, f.Form)
	}
}

// answer is the request that the values make. An empty field is not given at all.
func (f *requestForm) answer(values []string) (d requestDraft, err error) {
	d = requestDraft{action: f.draft.action, context: f.draft.context, args: admin.Args{}, spelledOut: true}
	d.list, d.edit = f.draft.list, f.draft.edit
	if f.asksContext {
		d.context, values = values[0], values[1:]
	}
	for i, param := range f.params {
		words := []string{values[i]}
		if param.Repeated {
			var unreadable error
			words, unreadable = admin.SplitWords(values[i])
			err = cmp.Or(err, unreadable)
		}
		if values[i] != "" {
			d.args[param.Name] = words
		}
	}
	maps.Copy(d.args, f.draft.fixed)
	return d, err
}

// read is answer for values that are still being typed. What cannot be read is refused at the end.
func (f *requestForm) read(values []string) requestDraft {
	d, _ := f.answer(values)
	return d
}

// answerWithRows adds the messages in hand that the values still name.
func (f *requestForm) answerWithRows(values []string) (requestDraft, error) {
	d, err := f.answer(values)
	d.rows = f.draft.rowsStillChosen(d)
	return d, err
}
