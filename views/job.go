package views

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/transfer"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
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
	rows rowChoice

	screen  *resultScreen
	objects []admin.Result
	note    string
	notes   ui.Document
	// shortfall says why the list on the screen is not the whole.
	shortfall string
	// outdated says that some rows may be gone, and it is not known which.
	outdated string
	ended    bool
	endedAt  time.Time
	// batcher belongs to the action's goroutine.
	batcher *ui.Batcher[resultRow]
}

func (c *console) startJob(d draft, form *ui.Form) {
	j := &job{console: c, draft: d, form: form}
	j.queue = j.knownQueue()
	j.ctx, j.cancel = context.WithCancel(c.ctx)
	j.showProgress("Asking " + cmp.Or(d.context, c.caller.DefaultContext()) + "…")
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
	if j.plan = plan; j.needsDialog() {
		j.console.shell.Open(j.confirmation())
		return
	}
	j.run(false)
}

// needsDialog asks more often than a script would be asked: one stray key never
// changes anything, and a change to a node or its ledger shows its effect first.
// So does a change to production, unless a form has shown the banner.
func (j *job) needsDialog() bool {
	administersNode := j.plan.Node != "" && !sends(j.draft.action)
	unwarned := j.form == nil && j.banner() != ""
	return j.plan.NeedsConfirmation() || len(j.plan.Warnings) > 0 || j.changes() && (!j.draft.spelledOut || administersNode || unwarned)
}

// title names the action and what it is aimed at.
func (j *job) title() string {
	title := j.draft.action.Command
	if targets := j.plan.Targets; len(targets) > 0 {
		title += " · " + strings.TrimSuffix(targets[0].Context+"/"+targets[0].Object, "/")
	}
	return title
}

func (j *job) confirmation() *ui.Confirm {
	plan, action := j.plan, j.draft.action
	text := ui.Document{{Text: capitalised(plan.Effect), Tone: themes.Strong}}
	for _, warning := range plan.Warnings {
		text.Add("", themes.Warn, "! "+capitalised(warning))
	}
	text = append(text, describePreview(plan.Preview)...)
	text = append(text, ui.Paragraph{})
	for _, target := range plan.Targets {
		text.Add("Target", themes.Plain, target.Object+" in context "+target.Context)
	}
	tone := themes.Warn
	if plan.Danger() == backend.Destroy {
		tone = themes.Bad
	}
	if text.Add("Undo", themes.Plain, plan.Undo); plan.Undo == "" && plan.Danger() == backend.Destroy {
		text.Add("Undo", themes.Bad, "none: this cannot be taken back")
	}
	text.Add("Command", themes.Plain, plan.CommandLine())

	abandon := func() {
		j.cancel()
		j.closeDialogs()
	}
	dialog := &ui.Confirm{
		Title: j.title(), Banner: j.banner(), Tone: tone, Text: text, TypeName: plan.TypeToConfirm,
		Yes: ui.Choice{Label: capitalised(cmp.Or(action.Label, action.Command)), Do: func() { j.run(true) }},
		Cancel: func() {
			abandon()
			j.console.shell.Say(themes.Muted, "Cancelled; nothing was changed")
		},
	}
	if other, _ := j.console.core.Actions().Find(plan.Instead); other != nil {
		label := cmp.Or(other.Label, other.Command)
		// A flag is what sets "purge --drain" apart from the purge being confirmed.
		if flag, isFlag := strings.CutPrefix(plan.Instead[len(plan.Instead)-1], "--"); isFlag {
			label = flag
		}
		dialog.Instead = ui.Choice{Label: capitalised(label) + " instead", Do: func() {
			abandon()
			j.console.runWords(plan.Instead)
		}}
	}
	return dialog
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
				c.shell.RestartTab() // a screen polls the contexts that it started with
			}
			j.end(err)
		})
	})
}

func (j *job) end(err error) {
	shell, kind := j.console.shell, backend.KindOf(err)
	if j.ended, j.endedAt = true, time.Now(); j.screen == nil {
		defer j.cancel()
	}
	shell.Close(j.progress)
	// After a partial or unknown outcome, an open form would invite a duplicate.
	mayHaveActed := kind == backend.Partial || kind == backend.Unknown
	cancelled := errors.Is(err, context.Canceled) && !mayHaveActed
	if err != nil && !cancelled && !mayHaveActed && j.form != nil && j.screen == nil {
		j.form.Refuse(sentence(err))
		return
	}
	j.closeDialogs()
	j.updateList(err)
	if err != nil && j.screen != nil {
		j.shortfall = sentence(err)
	}
	switch {
	case err == nil:
		j.showOutcome()
	case kind == backend.Partial && j.screen != nil && j.draft.action.Key == enterKey: // the screen says so, for as long as it is open
	case cancelled && j.changes():
		shell.Say(themes.Warn, "Cancelled while running; check what was done: "+j.effect())
	case cancelled:
		shell.Say(themes.Muted, "Cancelled")
	case kind == backend.NoMessage:
		shell.Say(themes.Warn, sentence(err))
	default:
		title := cmp.Or(failureTitles[kind], "Failed")
		shell.Open(&ui.Notice{Title: title, Banner: j.banner(), Tone: themes.Bad, Text: slices.Concat(explain(err), j.describeObjects(), j.notes)})
	}
}

var failureTitles = map[backend.Kind]string{
	backend.Partial: "Partly done", backend.Unknown: "Outcome unknown: look before trying again",
	backend.Denied: "Not allowed", backend.Unreachable: "Unreachable", backend.NotFound: "Not found",
}

// showOutcome shows what has not been shown yet: a page for what was asked for, and a status line for a change.
func (j *job) showOutcome() {
	summary := ""
	for _, result := range j.objects {
		if _, isDone := admin.Items[admin.Done](result); isDone || j.changes() && result.Len() == 1 {
			fields, _ := admin.FieldsOf(result, 0) // without fields, the plan's own words serve
			summary = fields.Get("summary").String()
		}
	}
	if _, counted := j.counts(); counted || summary == "" && j.changes() {
		summary = j.effect()
	}
	switch {
	case summary != "" && j.screen == nil:
		j.console.shell.Say(themes.Good, strings.TrimSuffix("Done: "+summary+"; "+j.note, "; "))
	case j.screen != nil && j.draft.action.Key == enterKey: // a look has its screen, and nothing more to say
	case j.changes() && j.ctx.Err() == nil:
		j.console.shell.Say(themes.Good, "Done: "+summary+j.screen.takenNote())
	case len(j.objects) > 0:
		text := describeResults(j.objects)
		text.Add("Note", themes.Warn, j.note)
		j.console.showPage(j.title(), text)
	case j.screen == nil:
		j.console.shell.Say(themes.Plain, cmp.Or(j.note, "Done: "+j.plan.Effect))
	}
}

// counts are those of a transfer, if the job was one.
func (j *job) counts() (transfer.Counts, bool) {
	for _, result := range j.objects {
		if counts, ok := admin.Items[transfer.Counts](result); ok {
			return counts[0], true
		}
	}
	return transfer.Counts{}, false
}

// effect is the plan's words, with the counts of what came of it.
func (j *job) effect() string {
	if counts, counted := j.counts(); counted {
		return j.plan.Effect + " (" + counts.String() + ")"
	}
	return j.plan.Effect
}

func (j *job) describeObjects() ui.Document {
	if counts, counted := j.counts(); counted {
		return ui.Document{{Label: "Counts", Text: counts.String(), Tone: themes.Strong}}
	}
	return describeResults(j.objects)
}

func capitalised(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
