package views

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/messages/transfer"
	"qdesk/themes"
	"qdesk/ui"
)

// bulk is one action on several objects. Each is planned, guarded, run and audited on its own.
type bulk struct {
	console *console
	action  *admin.Action
	kind    admin.ObjectKind
	steps   []*step
	banner  string
}

// step is a bulk action's part for one object. It belongs to the background while work is under way.
type step struct {
	target object
	// plan is nil if it was refused.
	plan   *admin.Prepared
	err    error
	ran    bool
	counts string
	note   string
}

// Show implements [admin.Output]. It refuses messages, which an action may remove once they count as shown.
func (s *step) Show(result admin.Result) error {
	if _, areMessages := admin.Items[backend.Message](result); areMessages {
		return backend.Errorf(backend.Invalid, "messages cannot be shown for several rows at once")
	}
	if counts, ok := admin.Items[transfer.Counts](result); ok {
		s.counts = " (" + counts[0].String() + ")"
	}
	return nil
}

// Note implements [admin.Output].
func (s *step) Note(text string) { s.note = text }

// Progress implements [admin.Output]. The dialog counts whole steps instead.
func (*step) Progress(admin.Progress) {}

func (s *step) name() string { return s.target.context + "/" + s.target.name }

func (c *console) startBulk(action *admin.Action, targets []object) {
	b := &bulk{console: c, action: action, kind: targets[0].kind}
	var contexts []string
	for _, target := range targets {
		b.steps, contexts = append(b.steps, &step{target: target}), append(contexts, target.context)
	}
	b.banner = c.productionBanner(contexts...)
	b.each("Planning…", func(ctx context.Context, s *step) {
		request := admin.Request{
			Action: action, Caller: c.caller, Context: s.target.context, Args: fill(action, s.target.args), Output: s,
		}
		s.plan, s.err = c.core.Prepare(ctx, request)
	}, b.confirm)
}

func (b *bulk) title() string {
	return b.action.Command + " · " + admin.Plural(len(b.steps), "marked "+string(b.kind))
}

// each works through the steps in the background until the operator cancels, and then goes on with next.
func (b *bulk) each(note string, work func(context.Context, *step), next func(cancelled bool)) {
	progress := &ui.Progress{Title: b.title(), Banner: b.banner, Note: note, Total: int64(len(b.steps))}
	b.console.hold(progress, func(ctx context.Context) {
		ctx = retry.Asked(ctx, time.Now())
		for _, s := range b.steps {
			if ctx.Err() == nil {
				work(ctx, s)
				b.console.shell.Post(ctx, func() { progress.Done++ })
			}
		}
	}, next)
}

func (b *bulk) confirm(cancelled bool) {
	c := b.console
	if cancelled {
		c.sayUnchanged()
		return
	}
	dialog := &ui.Confirm{Title: b.title(), Tone: themes.Warn, Cancel: c.sayUnchanged}
	var contexts []string
	planned, typed := 0, false
	for _, s := range b.steps {
		dialog.Text = append(dialog.Text, s.describePlan()...)
		if s.err != nil {
			continue
		}
		planned++
		typed, contexts = typed || s.plan.TypeToConfirm != "", append(contexts, s.plan.Reach()...)
		if s.plan.Danger() == backend.Destroy {
			dialog.Tone = themes.Bad
		}
	}
	if planned == 0 {
		c.shell.Open(&ui.Notice{Title: b.title(), Banner: b.banner, Tone: themes.Bad, Text: dialog.Text})
		return
	}
	count := admin.Plural(planned, string(b.kind))
	if typed {
		dialog.TypeName = count
	}
	b.banner = c.productionBanner(contexts...)
	dialog.Banner, dialog.Yes = b.banner, ui.Choice{Label: verb(b.action) + " " + count, Do: b.run}
	c.shell.Open(dialog)
}

func (s *step) describePlan() ui.Document {
	if s.err != nil {
		return ui.Document{{Label: s.name(), Text: "Left out: " + sentence(s.err), Tone: themes.Bad}}
	}
	text := ui.Document{{Label: s.name(), Text: capitalised(s.plan.Effect), Tone: themes.Strong}}
	for _, warning := range s.plan.Warnings {
		text.Add(" ", themes.Warn, "! "+capitalised(warning))
	}
	if s.plan.Danger() == backend.Destroy {
		text.Add(" ", themes.Plain, "Undo: "+cmp.Or(s.plan.Undo, "none"))
	}
	return text
}

func (b *bulk) run() {
	b.each("Working…", func(ctx context.Context, s *step) {
		if s.err == nil {
			s.ran, s.err = true, s.plan.Run(ctx, true)
		}
	}, func(bool) { b.report() })
}

func (b *bulk) report() {
	notice := &ui.Notice{Title: "Done: " + b.title(), Banner: b.banner, Tone: themes.Good}
	if slices.ContainsFunc(b.steps, func(s *step) bool { return !s.ran || s.err != nil }) {
		notice.Title, notice.Tone = "Not all done: "+b.title(), themes.Bad
	}
	for _, s := range b.steps {
		if s.ran {
			b.console.forgetLooks(s.plan.Targets)
		}
		switch {
		case s.ran && s.err == nil:
			notice.Text.Add(s.name(), themes.Good, "Done: "+s.plan.Effect+s.counts)
		case s.ran:
			notice.Text.Add(s.name(), themes.Bad,
				cmp.Or(failureTitles[backend.KindOf(s.err)], "Failed")+": "+sentence(s.err)+s.counts)
		case s.err != nil:
			notice.Text = append(notice.Text, s.describePlan()...)
		default:
			notice.Text.Add(s.name(), themes.Warn, "Not started: cancelled")
		}
		notice.Text.Add(" ", themes.Warn, s.note)
	}
	b.console.shell.Open(notice)
}
