package views

import (
	"cmp"
	"context"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/find"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// invocation is one action on its way: planned, confirmed, run and shown. Its fields
// belong to the screen's goroutine, except where they say otherwise.
type invocation struct {
	console *console
	request requestDraft
	// form stays open until the action has worked, so that a refusal loses nothing typed. It may be nil.
	form     *ui.Form
	ctx      context.Context
	cancel   context.CancelFunc
	progress *ui.Progress
	// plan is set before the action runs, and only read afterwards.
	plan *admin.Prepared
	// queue is the queue that the invocation is about, as far as it is known. It is only read.
	queue *backend.Queue

	// shelf reads the bodies of its messages.
	shelf *message.Shelf
	// preview is the plan's, or else one made from the messages in hand.
	preview []string

	// replaces is the screen that gives way to this one's, or nil.
	replaces ui.Screen
	// skipped are the places that a search did not read.
	skipped find.Skips

	screen  *resultScreen
	objects []admin.Result
	note    string
	notes   ui.Document
	// shortfall says why the list on the screen is not the whole.
	shortfall error
	// outdated says that some rows may be gone, and it is not known which.
	outdated string
	ended    bool
	endedAt  time.Time
	// batcher belongs to the action's goroutine.
	batcher *ui.Batcher[resultRow]
}

func (c *console) newInvocation(d requestDraft, form *ui.Form) *invocation {
	inv := &invocation{
		console: c, request: d, form: form, shelf: message.NewShelf(c.ctx, c.shell), queue: &backend.Queue{},
	}
	if !c.offline {
		inv.queue = c.scopeWatch.queue(c.contextOf(d), d.name(admin.OnQueue))
	}
	inv.ctx, inv.cancel = context.WithCancel(c.ctx)
	return inv
}

func (c *console) invoke(d requestDraft, form *ui.Form) *invocation {
	inv := c.newInvocation(d, form)
	inv.showProgress("Asking " + c.contextOf(d) + "…")
	request := admin.Request{Action: d.action, Caller: c.caller, Context: d.context, Args: d.args, Output: inv}
	// An edited body that is a lone dash names standard input, and so must come from there.
	if body, _ := bodyParam(d.action); d.edit != nil && d.args.Text(body.Name) == admin.Stdio {
		request.Stdin = strings.NewReader(admin.Stdio)
	}
	c.shell.Go(func() {
		if wanted, is := c.core.CodeWanted(inv.ctx, request); is {
			c.shell.Post(c.ctx, func() {
				c.shell.Close(inv.progress)
				inv.cancel()
				c.askForCode(wanted, func() { c.invoke(d, form) })
			})
			return
		}
		plan, err := c.core.Prepare(inv.ctx, request)
		var preview []string
		if err == nil {
			preview = d.previewOf(plan)
		}
		c.shell.Post(c.ctx, func() {
			inv.preview = preview
			inv.planned(plan, cmp.Or(inv.ctx.Err(), err))
		})
	})
	return inv
}

func (inv *invocation) showProgress(note string) {
	inv.progress = &ui.Progress{Title: inv.request.action.Command, Banner: inv.banner(), Note: note, Cancel: inv.cancel}
	inv.console.shell.OpenProgress(inv.progress)
}

func (inv *invocation) closeDialogs() {
	inv.console.shell.Close(inv.progress)
	inv.console.shell.Close(inv.form)
}

// goBack gives up before anything has run. A form that holds an edit or a rewrite stays open.
func (inv *invocation) goBack() {
	inv.cancel()
	if !inv.request.holdsWork() {
		inv.closeDialogs()
	}
}

func (inv *invocation) changes() bool { return inv.plan != nil && inv.plan.Danger() > backend.Read }

func (inv *invocation) planned(plan *admin.Prepared, err error) {
	if err != nil {
		inv.end(err)
		return
	}
	inv.console.shell.Close(inv.progress)
	inv.adopt(plan)
	if inv.needsDialog() {
		inv.console.shell.Open(inv.confirmation())
		return
	}
	inv.run(false)
}

func (inv *invocation) adopt(plan *admin.Prepared) {
	inv.plan = plan
	if format := plan.Reader().As; format != nil {
		inv.shelf.Choice = message.Choice{Format: format, Name: format.Name}
	}
}

// title names the action and what it is aimed at.
func (inv *invocation) title() string {
	title := inv.request.action.Command
	if targets := inv.plan.Targets; len(targets) > 0 {
		title += " · " + strings.TrimSuffix(targets[0].Context+"/"+targets[0].Object, "/")
	}
	return title
}

func (inv *invocation) run(confirmed bool) {
	c := inv.console
	inv.showProgress(capitalised(inv.plan.Effect))
	if inv.plan.IsJob() {
		inv.detach(confirmed)
		return
	}
	c.shell.Go(func() {
		known := len(c.contextNames())
		err := inv.plan.Run(inv.ctx, confirmed)
		gainedContext := inv.changes() && len(c.contextNames()) > known
		c.shell.Post(c.ctx, func() {
			if gainedContext {
				c.contextsChanged()
			}
			inv.end(err)
		})
	})
}

// detach runs the plan under the core, where it outlives this console.
func (inv *invocation) detach(confirmed bool) {
	c := inv.console
	started, err := inv.plan.Start(confirmed)
	if err != nil {
		inv.end(err)
		return
	}
	name, end := "Job "+started.Info().ID, inv.end
	inv.progress.Cancel = func() { started.Cancel(c.caller.User) }
	inv.progress.Leave = func() {
		inv.closeDialogs()
		c.shell.Say(themes.Accent, name+" carries on; :jobs shows it")
		// The operator is at other work by the time it ends, so no dialog takes the keys.
		end = func(err error) {
			defer inv.cancel()
			inv.updateList(err)
			if err != nil {
				c.shell.Say(themes.Bad, name+": "+backend.Describe(err).Message)
			} else {
				c.shell.Say(themes.Good, name+" is done: "+inv.effect())
			}
		}
	}
	c.shell.Go(func() {
		err := started.Follow(c.ctx)
		c.shell.Post(c.ctx, func() { end(err) })
	})
}
