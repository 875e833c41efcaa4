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

func (inv *invocation) end(err error) {
	shell, kind := inv.console.shell, backend.KindOf(err)
	inv.ended, inv.endedAt = true, time.Now()
	if inv.screen == nil {
		defer inv.cancel()
	}
	shell.Close(inv.progress)
	// After a partial or unknown outcome, an open form would invite a duplicate.
	mayHaveActed := kind == backend.Partial || kind == backend.Unknown
	cancelled := errors.Is(err, context.Canceled) && !mayHaveActed
	if cancelled && inv.plan == nil {
		inv.goBack()
		shell.Say(themes.Muted, "Cancelled")
		return
	}
	if err != nil && !cancelled && !mayHaveActed && inv.form != nil && inv.screen == nil {
		inv.form.Refuse(sentence(err))
		return
	}
	inv.closeDialogs()
	inv.updateList(err)
	if err != nil && inv.screen != nil {
		inv.shortfall = err
	}
	if inv.screen != nil {
		inv.console.keepLook(inv)
		if inv.request.action.Triages {
			inv.cancel()
			inv.screen.showTriage()
			return
		}
	}
	switch page := inv.markdownPage(); {
	case page != nil && !cancelled: // it says itself what it lacks
		shell.Push(resultPage{inv.console.newPage(inv.title(), page), inv})
	case err == nil:
		inv.showOutcome()
	case kind == backend.NoMessage:
		shell.Say(themes.Warn, sentence(err))
	case inv.screen != nil && !cancelled &&
		(!inv.changes() || inv.foundNothing() || kind == backend.Partial && inv.request.action.Look):
		// The screen says so for as long as it is open, and a dialog would only cover its rows.
	case cancelled && inv.changes():
		shell.Say(themes.Warn, "Cancelled while running; check what was done: "+inv.effect())
	case cancelled:
		shell.Say(themes.Muted, "Cancelled")
	default:
		title := cmp.Or(failureTitles[kind], "Failed")
		shell.Open(&ui.Notice{
			Title: title, Banner: inv.banner(), Tone: themes.Bad,
			Text: slices.Concat(explain(err), inv.describeObjects(), inv.notes),
		})
	}
}

var failureTitles = map[backend.Kind]string{
	backend.Partial: "Partly done", backend.Unknown: "Outcome unknown: look before trying again",
	backend.Denied: "Not allowed", backend.Unreachable: "Unreachable", backend.NotFound: "Not found",
}

// showOutcome shows what has not been shown yet: a page for what was asked for, and a status line for a change.
func (inv *invocation) showOutcome() {
	summary := ""
	for _, result := range inv.objects {
		if _, isDone := admin.Items[admin.Done](result); isDone || inv.changes() && result.Len() == 1 {
			fields, _ := admin.FieldsOf(result, 0) // without fields, the plan's own words serve
			summary = fields.Get("summary").String()
		}
	}
	if _, counted := inv.counts(); counted || summary == "" && inv.changes() {
		summary = inv.effect()
	}
	switch {
	case len(inv.request.values(admin.Canary)) > 0:
		// What the watch saw is the proof, and would not fit the status line.
		text := slices.Concat(inv.describeObjects(), inv.notes)
		inv.console.shell.Open(&ui.Notice{Title: "Done: " + inv.title(), Banner: inv.banner(), Tone: themes.Good, Text: text})
	case summary != "" && inv.screen == nil:
		inv.console.shell.Say(themes.Good, strings.TrimSuffix("Done: "+summary+"; "+inv.note, "; "))
	case inv.screen != nil && inv.request.action.Look: // a look has its screen, and nothing more to say
	case inv.changes() && inv.ctx.Err() == nil:
		inv.console.shell.Say(themes.Good, "Done: "+summary+inv.screen.takenNote())
	case len(inv.objects) > 0:
		text := describeResults(inv.objects)
		text.Add("Note", themes.Warn, inv.note)
		inv.console.shell.Push(resultPage{inv.console.newPage(inv.title(), text), inv})
	case inv.screen == nil:
		inv.console.shell.Say(themes.Plain, cmp.Or(inv.note, "Done: "+inv.plan.Effect))
	}
}

// counts are those of a transfer, if the invocation was one.
func (inv *invocation) counts() (transfer.Counts, bool) {
	for _, result := range inv.objects {
		if counts, ok := admin.Items[transfer.Counts](result); ok {
			return counts[0], true
		}
	}
	return transfer.Counts{}, false
}

// effect is the plan's words, with the counts of what came of it.
func (inv *invocation) effect() string {
	if counts, counted := inv.counts(); counted {
		return inv.plan.Effect + " (" + counts.String() + ")"
	}
	return inv.plan.Effect
}

func (inv *invocation) describeObjects() ui.Document {
	if counts, counted := inv.counts(); counted {
		return ui.Document{{Label: "Counts", Text: counts.String(), Tone: themes.Strong}}
	}
	return describeResults(inv.objects)
}

// updateList brings the list that an invocation started from, and the looks that are kept, up to date from
// the invocation's own result. It never asks the queue, where a look may be a receive.
func (inv *invocation) updateList(err error) {
	c, d, list := inv.console, inv.request, inv.request.list
	if !inv.changes() || d.action.Look {
		return
	}
	mayBeGone := "Some of these messages may be gone since " + d.action.Command + " ran"
	if list != nil && list.ledgerListed() != "" {
		list.invocation.outdated = mayBeGone
	}
	if list != nil && (list.kind == admin.OnTrash || list.ledgerListed() != "" && list.whole == nil) && err == nil &&
		c.shell.Top() == list {
		list.reload(list, nil)
	}
	queue := inv.queueListed()
	removed, isExact := inv.removals(err)
	for _, list := range []*resultScreen{list, c.keptList(queue)} {
		if list == nil || queue.name == "" || !list.invocation.isSearch() && list.invocation.queueListed() != queue {
			continue
		}
		list.remove(queue, removed)
		if !isExact {
			list.invocation.outdated = mayBeGone
		} else if err != nil && len(removed) > 0 && len(d.values(admin.Canary)) > 0 {
			list.invocation.outdated = "Any canary that came back is missing here until the next look"
		}
	}
	touched := inv.plan.Targets
	// The look at the source is still true if it is known what went, and nothing came.
	if isExact && len(d.values(admin.RowID)) > 0 && queue.name != "" && !sends(d.action) {
		touched = touched[1:]
	}
	c.forgetLooks(touched)
}

// removals are the ids of the messages that the invocation took off its queue.
// Unless they are exact, others may have gone.
func (inv *invocation) removals(err error) (ids []string, isExact bool) {
	ids = inv.request.values(admin.RowID)
	counts, counted := inv.counts()
	replaced, isUnknown := !counted && err == nil && sends(inv.request.action), backend.KindOf(err) == backend.Unknown
	switch {
	case len(ids) > 0 && (replaced || counts.Deleted == int64(len(ids))):
		return ids, true
	case inv.plan.Removed != nil && !isUnknown:
		return inv.plan.Removed(), true
	}
	destroyed := !counted && err == nil && inv.plan.Danger() == backend.Destroy
	return nil, counts.Deleted == 0 && !isUnknown && !destroyed
}

// resultPage is what an action returned, as text.
type resultPage struct {
	*ui.Pager
	invocation *invocation
}
