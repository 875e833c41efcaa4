package views

import (
	"context"
	"errors"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/ui"
)

// openAction shows every message of a dump. It is the look of a triage, which has no limit, without the sorting.
func (c *console) openAction() *admin.Action {
	actions := c.core.Actions()
	look := actions[slices.IndexFunc(actions, func(a *admin.Action) bool { return a.Triages })]
	file, _ := look.ParamFor(admin.FromDump)
	file.Positional, file.Required, file.Advanced, file.Help = true, true, false, "a dump"
	format, _ := look.ParamFor(admin.BodyFormat)
	return &admin.Action{
		Command: "open", Look: true, Streams: true, LocalOnly: true, Params: []admin.Param{file, format}, Plan: look.Plan,
	}
}

func (c commands) openDump(words []string) {
	c.launchWords(requestDraft{action: c.openAction(), context: c.scope, spelledOut: true}, words)
}

// runOnDump reads the file before the screen opens, so that a bad one is a plain error.
func (c *console) runOnDump(ctx context.Context, options Options) error {
	values := roleArgs{admin.FromDump: {options.Dump}}
	if options.As != "" {
		values[admin.BodyFormat] = []string{options.As}
	}
	d := requestDraft{action: c.openAction(), context: c.scope}
	d.args = fill(d.action, values)
	var read lastResult
	plan, err := c.core.Prepare(ctx, admin.Request{
		Action: d.action, Caller: c.caller, Context: d.context, Args: d.args, Output: &read,
	})
	if err != nil {
		return err
	}
	// A file that is only too large is shown in part.
	shortfall := plan.Run(ctx, false)
	if shortfall != nil && !errors.Is(shortfall, kit.ErrListFull) {
		return faultOfFile(shortfall)
	}
	c.offline = true
	return c.shell.Run(ctx, options.terminal(), func(ctx context.Context) {
		c.ctx = ctx
		inv := c.newInvocation(d, nil)
		inv.adopt(plan)
		inv.screen, inv.shortfall, inv.ended, inv.endedAt = newResultScreen(inv), shortfall, true, time.Now()
		_ = inv.screen.add(read.Result, inv.rowsOf(read.Result)) // only a stream can be full
		c.shell.Tabs = []ui.Tab{{Key: "1", Screen: inv.screen}}
	})
}

// faultOfFile leaves out that the reading was partial, since none of it is shown.
func faultOfFile(err error) error {
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		if backend.KindOf(inner) == backend.Invalid {
			return inner
		}
	}
	return err
}

// lastResult is an [admin.Output] for use before there is a screen.
type lastResult struct{ admin.Result }

func (l *lastResult) Show(result admin.Result) error {
	l.Result = result
	return nil
}

func (*lastResult) Note(string)             {}
func (*lastResult) Progress(admin.Progress) {}
