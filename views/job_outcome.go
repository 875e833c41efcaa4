package views

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/transfer"
	"qdesk/themes"
	"qdesk/ui"
)

func (j *job) end(err error) {
	shell, kind := j.console.shell, backend.KindOf(err)
	j.ended, j.endedAt = true, time.Now()
	if j.screen == nil {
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
		j.shortfall = err
	}
	switch {
	case err == nil:
		j.showOutcome()
	case kind == backend.NoMessage:
		shell.Say(themes.Warn, sentence(err))
	case j.screen != nil && !cancelled && (!j.changes() || kind == backend.Partial && j.draft.action.Look):
		// The screen says so for as long as it is open, and a dialog would only cover its rows.
	case cancelled && j.changes():
		shell.Say(themes.Warn, "Cancelled while running; check what was done: "+j.effect())
	case cancelled:
		shell.Say(themes.Muted, "Cancelled")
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
	case j.screen != nil && j.draft.action.Look: // a look has its screen, and nothing more to say
	case j.changes() && j.ctx.Err() == nil:
		j.console.shell.Say(themes.Good, "Done: "+summary+j.screen.takenNote())
	case len(j.objects) > 0:
		text := describeResults(j.objects)
		text.Add("Note", themes.Warn, j.note)
		j.console.shell.Push(resultPage{j.console.newPage(j.title(), text), j})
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

// updateList brings the list that a job started from up to date, from the job's
// own result. It never asks the queue, where a look may be a receive.
func (j *job) updateList(err error) {
	d, list := j.draft, j.draft.list
	if list == nil || !j.changes() {
		return
	}
	if list.kind == admin.OnTrash {
		if err == nil && j.console.shell.Top() == list {
			list.reload()
		}
		return
	}
	listed := list.job.draft
	if d.name(admin.OnQueue) != listed.name(admin.OnQueue) || j.console.contextOf(d) != j.console.contextOf(listed) {
		return
	}
	ids := d.values(admin.RowID)
	counts, counted := j.counts()
	replaced := !counted && err == nil && sends(d.action)
	switch {
	case len(ids) > 0 && (replaced || counts.Deleted == int64(len(ids))):
		list.remove(ids)
	case counts.Deleted > 0, backend.KindOf(err) == backend.Unknown, !counted && err == nil && j.plan.Danger() == backend.Destroy:
		list.job.outdated = "Some of these messages may be gone since " + d.action.Command + " ran"
	}
}
