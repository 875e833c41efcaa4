package views

import (
	"cmp"
	"context"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// job is one action on its way: planned, confirmed, run and shown. Its fields
// belong to the screen's goroutine, except where they say otherwise.
type job struct {
	console *console
	draft   draft
	// form stays open until the action has worked, so that a refusal loses nothing typed. It may be nil.
	form     *ui.Form
	ctx      context.Context
	cancel   context.CancelFunc
	progress *ui.Progress
	// plan is set before the action runs, and only read afterwards.
	plan *admin.Prepared
	// queue is the queue that the job is about, as far as it is known. It is only read.
	queue *backend.Queue

	// rows says how the bodies of its messages are read.
	rows message.Choice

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

func (c *console) startJob(d draft, form *ui.Form) {
	j := &job{console: c, draft: d, form: form}
	j.queue = c.scopeWatch.queue(c.contextOf(d), d.name(admin.OnQueue))
	j.ctx, j.cancel = context.WithCancel(c.ctx)
	j.showProgress("Asking " + c.contextOf(d) + "…")
	request := admin.Request{Action: d.action, Caller: c.caller, Context: d.context, Args: d.args, Output: j}
	c.shell.Go(func() {
		plan, err := c.core.Prepare(j.ctx, request)
		c.shell.Post(c.ctx, func() { j.planned(plan, cmp.Or(j.ctx.Err(), err)) })
	})
}

func (j *job) showProgress(note string) {
	j.progress = &ui.Progress{Title: j.draft.action.Command, Banner: j.banner(), Note: note, Cancel: j.cancel}
	j.console.shell.OpenProgress(j.progress)
}

func (j *job) closeDialogs() {
	j.console.shell.Close(j.progress)
	j.console.shell.Close(j.form)
}

func (j *job) changes() bool { return j.plan != nil && j.plan.Danger() > backend.Read }

func (j *job) planned(plan *admin.Prepared, err error) {
	if err != nil {
		j.end(err)
		return
	}
	j.console.shell.Close(j.progress)
	j.plan = plan
	if j.needsDialog() {
		j.console.shell.Open(j.confirmation())
		return
	}
	j.run(false)
}

// title names the action and what it is aimed at.
func (j *job) title() string {
	title := j.draft.action.Command
	if targets := j.plan.Targets; len(targets) > 0 {
		title += " · " + strings.TrimSuffix(targets[0].Context+"/"+targets[0].Object, "/")
	}
	return title
}

func (j *job) run(confirmed bool) {
	c := j.console
	j.showProgress(capitalised(j.plan.Effect))
	if j.plan.IsJob() {
		j.detach(confirmed)
		return
	}
	c.shell.Go(func() {
		known := len(c.contextNames())
		err := j.plan.Run(j.ctx, confirmed)
		gainedContext := j.changes() && len(c.contextNames()) > known
		c.shell.Post(c.ctx, func() {
			if gainedContext {
				c.contextsChanged()
			}
			j.end(err)
		})
	})
}

// detach runs the plan under the core, where it outlives this console.
func (j *job) detach(confirmed bool) {
	c := j.console
	started, err := j.plan.Start(confirmed)
	if err != nil {
		j.end(err)
		return
	}
	name, end := "Job "+started.Info().ID, j.end
	j.progress.Cancel = func() { started.Cancel(c.caller.User) }
	j.progress.Leave = func() {
		j.closeDialogs()
		c.shell.Say(themes.Accent, name+" carries on; :jobs shows it")
		// The operator is at other work by the time it ends, so no dialog takes the keys.
		end = func(err error) {
			defer j.cancel()
			j.updateList(err)
			if err != nil {
				c.shell.Say(themes.Bad, name+": "+backend.Describe(err).Message)
			} else {
				c.shell.Say(themes.Good, name+" is done: "+j.effect())
			}
		}
	}
	c.shell.Go(func() {
		err := started.Follow(c.ctx)
		c.shell.Post(c.ctx, func() { end(err) })
	})
}
