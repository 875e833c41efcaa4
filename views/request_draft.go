package views

import (
	"cmp"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"qdesk/admin"
	"qdesk/backend"
)

// requestDraft is a request that may still lack some values.
type requestDraft struct {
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
	// rows are the messages in hand that it was started on.
	rows []*resultRow
	// edit is set where its body starts as that of a message.
	edit *edit
	// rewriting gives it the form of the rewrite key.
	rewriting bool
	// several, unless empty, are the marked objects that the action takes in place of args.
	several []object
	// filter is the one that its list opens with.
	filter string
	// refusal says why the action cannot be started on the selected row.
	refusal string
}

// values are those of the parameter that has a role.
func (d requestDraft) values(role admin.ParamRole) []string {
	param, _ := d.action.ParamFor(role)
	return d.args[param.Name]
}

// name is that of the queue, or other kind of object, that the request is about, or "".
func (d requestDraft) name(kind admin.ObjectKind) string {
	return cmp.Or(d.values(admin.Names(kind))...)
}

// subject is the topic that the request is about, or else its queue. The name may be "".
func (d requestDraft) subject() (kind admin.ObjectKind, name string) {
	if name := d.name(admin.OnTopic); name != "" {
		return admin.OnTopic, name
	}
	return admin.OnQueue, d.name(admin.OnQueue)
}

// contextFor is the context that the request gives for a parameter's name, or "".
func (d requestDraft) contextFor(param admin.Param) string {
	return cmp.Or(d.action.ContextFor(param, d.args), d.context)
}

// isIncomplete reports whether the action cannot run as it stands.
func (d requestDraft) isIncomplete() bool {
	if searchesEverywhere(d.action) {
		return !d.holdsContent()
	}
	if d.action.Takes(admin.FromDump) && d.name(admin.OnQueue) == "" && len(d.values(admin.FromDump)) == 0 {
		return true
	}
	hasBody := d.hasFile() || slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		return p.Role == admin.Compose && p.Repeated && d.args.Has(p.Name)
	})
	return slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		return !d.args.Has(p.Name) && (p.Required && p.Default == "" || p.Type == admin.Body && !hasBody)
	})
}

func (d requestDraft) hasFile() bool {
	return slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		return p.Type == admin.InputFile && d.args.Has(p.Name)
	})
}

// holdsWork reports whether the operator would be sorry to type it again.
func (d requestDraft) holdsWork() bool { return d.edit != nil || d.hasChange() }

// hasOpenQuestions reports whether a form would have anything to ask.
// Once rows are chosen, the other ways to choose messages are not questions.
func (d requestDraft) hasOpenQuestions() bool {
	return slices.ContainsFunc(d.action.Params, func(p admin.Param) bool {
		chooses := p.Role == admin.Search || p.Role == admin.Limit
		return !d.args.Has(p.Name) && !p.Advanced && (!chooses || len(d.values(admin.RowID)) == 0)
	})
}

// contextOf is the context that a draft would run on.
func (c *console) contextOf(d requestDraft) string {
	return cmp.Or(d.context, c.caller.DefaultContext())
}

// draftFor starts a request on an object. The target is fixed here, whatever the cursor does later.
func (c *console) draftFor(action *admin.Action, target object) requestDraft {
	d := requestDraft{
		action: action, context: target.context, args: fill(action, target.args), suggested: fill(action, target.suggested),
	}
	d.aimAtRows(target)
	if action.Bulk {
		d.several = target.several
	}
	if param, ok := action.ParamFor(admin.Names(target.kind)); ok && action.Creates && !target.none {
		// The selected row only hints where the new object belongs.
		delete(d.args, param.Name)
	}
	d.askContext = (action.Creates || target.none) && (target.kind == admin.OnQueue || target.kind == admin.OnTopic)
	if d.context == "" && d.askContext {
		d.context = c.scope
	}
	return d
}

// fill returns the values that the action has parameters for.
func fill(action *admin.Action, values roleArgs) admin.Args {
	args := admin.Args{}
	for _, param := range action.Params {
		if len(values[param.Role]) > 0 {
			args[param.Name] = values[param.Role]
		}
	}
	return args
}

// bindWords takes the flags and arguments that follow a command's name.
func (d *requestDraft) bindWords(words []string) error {
	words, err := d.bindFlags(words)
	if err != nil {
		return backend.Errorf(backend.Invalid, "%s: %w", d.action.Command, err).WithHint("usage: %s", d.action.Usage())
	}
	return d.action.BindWords(words, d.args)
}

// bindFlags returns the words that are no flags.
func (d *requestDraft) bindFlags(words []string) ([]string, error) {
	flags := pflag.NewFlagSet(d.action.Command, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&d.context, "context", "c", d.context, "")
	d.action.BindFlags(flags, d.args)
	err := flags.Parse(words)
	return flags.Args(), err
}

// launchWords runs a draft with the flags and arguments that words give.
func (c *console) launchWords(d requestDraft, words []string) {
	d.args = admin.Args{}
	if err := d.bindWords(words); err != nil {
		c.complain(err)
		return
	}
	c.launch(d, d.isIncomplete())
}

// launch runs a draft, after a form if it needs one.
func (c *console) launch(d requestDraft, needsForm bool) {
	if d.refusal != "" {
		c.shell.NotNow(d.refusal)
		return
	}
	if len(d.several) > 0 {
		c.startBulk(d.action, d.several)
		return
	}
	if !needsForm && c.showKeptLook(d) {
		return
	}
	// What the guard will refuse gets no form, which could offer what is on the server.
	if !needsForm || d.action.LocalOnly && c.caller.Remote {
		c.invoke(d, nil)
		return
	}
	if d.edit != nil {
		c.startEdit(d)
		return
	}
	c.openForm(d)
}
