package views

import (
	"cmp"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

// needsDialog asks more often than a script would be asked. One stray key never changes anything, and
// a change shows its effect first if it reaches production, administers a node or transfers messages in bulk.
func (inv *invocation) needsDialog() bool {
	if inv.plan.NeedsConfirmation() || len(inv.plan.Warnings) > 0 {
		return true
	}
	administersNode := inv.plan.Node != "" && !sends(inv.request.action)
	inBulk := inv.request.action.Takes(admin.Pace) || inv.plan.Source != nil
	return inv.changes() && (!inv.request.spelledOut || inv.banner() != "" || administersNode || inBulk)
}

func (inv *invocation) confirmation() *ui.Confirm {
	plan, action := inv.plan, inv.request.action
	text := ui.Document{{Text: capitalised(plan.Effect), Tone: themes.Strong}}
	for _, warning := range plan.Warnings {
		text.Add("", themes.Warn, "! "+capitalised(warning))
	}
	for _, step := range plan.Steps {
		text.Add("", themes.Plain, step)
	}
	text = append(text, describePreview(inv.preview)...)
	text = append(text, ui.Paragraph{})
	text.Add("Filter", themes.Plain, plan.Filter)
	isSame := func(a, b admin.Target) bool { return a.Context == b.Context && a.Object == b.Object }
	for _, target := range slices.CompactFunc(slices.Clone(plan.Targets), isSame) {
		text.Add("Target", themes.Plain, target.Object+" in context "+target.Context)
	}
	tone := themes.Warn
	if plan.Danger() == backend.Destroy {
		tone = themes.Bad
	}
	text.Add("Undo", themes.Plain, plan.Undo)
	if plan.Undo == "" && plan.Danger() == backend.Destroy {
		text.Add("Undo", themes.Bad, "none: this cannot be taken back")
	}
	text.Add("Command", themes.Plain, plan.BriefCommandLine())
	if len(plan.Inspect) > 0 {
		text.Add("See them", themes.Plain, "qdesk "+admin.JoinWords(plan.Inspect))
	}

	dialog := &ui.Confirm{
		Title: inv.title(), Banner: inv.banner(), Tone: tone, Text: text, TypeName: plan.TypeToConfirm,
		Yes: ui.Choice{Label: verb(action), Do: func() { inv.run(true) }},
		Cancel: func() {
			inv.goBack()
			inv.console.sayUnchanged()
		},
	}
	if action.Triages && !inv.changes() && !plan.NeedsConfirmation() {
		dialog.OpenOnYes()
	}
	if other, _ := inv.console.core.Actions().Find(plan.Instead); other != nil {
		label := cmp.Or(other.Label, other.Command)
		// A flag is what sets "purge --drain" apart from the purge being confirmed.
		if flag, isFlag := strings.CutPrefix(plan.Instead[len(plan.Instead)-1], "--"); isFlag {
			label = flag
		}
		dialog.Others = append(dialog.Others, inv.choiceToRun(capitalised(label)+" instead", plan.Instead))
	}
	if len(plan.Inspect) > 0 {
		dialog.Others = append(dialog.Others, inv.choiceToRun("See them", plan.Inspect))
	}
	return dialog
}

// choiceToRun gives the invocation up for another command.
func (inv *invocation) choiceToRun(label string, words []string) ui.Choice {
	return ui.Choice{Label: label, Do: func() {
		inv.cancel()
		inv.closeDialogs()
		inv.console.runWords(words)
	}}
}

// verb is what a button calls an action. The label of a look names what opens, and not what is done.
func verb(action *admin.Action) string {
	if action.Look {
		return capitalised(action.Command[strings.LastIndex(action.Command, " ")+1:])
	}
	return capitalised(cmp.Or(action.Label, action.Command))
}
