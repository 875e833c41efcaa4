// Package views is the console: one file a screen, over the widgets of package
// ui. Keys, hints, forms and dialogs come from an action's fields and the roles of its
// parameters, so a new action needs no code here. A new kind of row needs a screen.
package views

import (
	"cmp"
	"context"
	"io"
	"slices"

	"qdesk/admin"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/themes"
	"qdesk/ui"
)

// Options describe one console. Any number may run at once on one Core.
type Options struct {
	Core   *admin.Core
	Caller admin.Caller
	// Context is the one context shown at first; empty shows all.
	Context string
	// Greeting is the status line of the first screen.
	Greeting string
	// Dump, if set, is a file to show in place of the contexts, none of which is then reached. As names its format.
	Dump, As string

	Input  io.Reader
	Output io.Writer
	// Environ is the user's environment, as KEY=value.
	Environ []string
	// Resizes is nil for the process's own terminal; see [ui.Terminal].
	Resizes <-chan ui.Size
}

func (o Options) terminal() ui.Terminal {
	return ui.Terminal{Input: o.Input, Output: o.Output, Environ: o.Environ, Resizes: o.Resizes}
}

// console is what the screens of one connection share.
type console struct {
	ctx     context.Context
	shell   *ui.Shell
	core    *admin.Core
	monitor watch.Monitor
	caller  admin.Caller
	// scope is the one context shown, or "" for all.
	scope       string
	scopeWatch  *scopeWatch
	listedNames map[namesKey]listedNames
	log         *logScreen
	queues      *liveTable[backend.Queue, backend.Queue]
	// taken is the last messages that an action took from a queue, or nil.
	taken *resultScreen
	// looks are those that cost a receive, the newest last.
	looks []keptLook
	// offline is set in a console that shows only a dump. It has no scopeWatch, and reads no log.
	offline bool
	keys    keymap
	// editor is the local operator's own, as a command, or "".
	editor string
	// history is the prompt's lines that later runs may recall.
	history []string
	views   viewMemory
	lists   listMemory
}

// Run shows the console until the user quits or ctx ends. It returns once
// everything that the console started has ended.
func Run(ctx context.Context, options Options) error {
	if options.Context != "" {
		if _, err := options.Core.Context(options.Caller, options.Context); err != nil {
			return err
		}
	}
	keys, err := newKeymap(options.Core.Actions(), options.Core.Settings().UI)
	if err != nil {
		return err
	}
	c := newConsole(options)
	c.keys = keys
	if options.Dump != "" {
		return c.runOnDump(ctx, options)
	}
	if !c.caller.Remote {
		path := c.core.Settings().Paths.History()
		if c.shell.History, err = readHistory(path); err != nil {
			options.Greeting = "The prompt's history is not kept: " + err.Error()
		}
		if c.views.unread != nil {
			options.Greeting = "Filters, orders and columns are not kept: " + c.views.unread.Error()
		}
		defer func() {
			if err := c.views.save(c.core.Settings().Paths.Views()); err != nil {
				c.core.Logger("console").Warn("the views' filters, orders and columns were not saved", "error", err)
			}
			if err := addToHistory(path, c.history); err != nil {
				c.core.Logger("console").Warn("the prompt's history was not saved", "error", err)
			}
		}()
	}
	return c.run(ctx, options, func(ctx context.Context, query store.LogQuery) logBatches {
		return c.monitor.ReadLog(ctx, c.caller, query)
	})
}

func newConsole(options Options) *console {
	c := &console{core: options.Core, monitor: watch.On(options.Core), caller: options.Caller, scope: options.Context}
	c.listedNames = map[namesKey]listedNames{}
	if !c.caller.Remote {
		c.views.load(c.core.Settings().Paths.Views())
	}
	c.log, c.queues = newLog(c), newQueues(c)
	c.shell = &ui.Shell{
		Tabs: []ui.Tab{
			{Key: "1", Screen: newOverview(c), Alert: func() ui.Line { return c.scopeWatch.alert() }},
			{Key: "2", Screen: c.queues}, {Key: "3", Screen: newTopics(c)},
			{Key: "4", Screen: newNodes(c)}, {Key: "5", Screen: c.log},
		},
		Badge: c.badge, Commands: commands{c}, ASCII: c.core.Settings().UI.ASCII,
		Extra: func() []ui.Binding { return append(c.csvBindings(), c.searchBindings()...) },
	}
	c.useTheme(c.core.Settings().UI.Theme)
	return c
}

func (c *console) run(ctx context.Context, options Options, read logReader) error {
	terminal := options.terminal()
	c.editor = cmp.Or(terminal.Variable("VISUAL"), terminal.Variable("EDITOR"))
	return c.shell.Run(ctx, terminal, func(ctx context.Context) {
		c.ctx = ctx
		c.watchScope()
		c.askForScopeCode()
		c.shell.Say(themes.Accent, options.Greeting)
		c.log.follow(ctx, read)
	})
}

// badge says where a key would act. Its brief form leaves out only that the scope is every context.
func (c *console) badge() (full, brief ui.Line) {
	if c.offline {
		brief = ui.Line{ui.Muted("not connected")}
		return brief, brief
	}
	brief, gap := c.productionBadge(), " "
	if c.caller.ReadOnly || !c.caller.Role.Allows(backend.Write) {
		brief, gap = append(brief, ui.Text(themes.Warn, " read-only")), " · "
	}
	if c.scope == "" {
		return slices.Concat(brief, ui.Line{ui.Muted(gap + "all contexts")}), brief
	}
	brief = append(brief, ui.Muted(gap+"context "), ui.Text(themes.Accent, c.scope))
	if account := c.core.Account(c.scope).String(); account != "" {
		brief = append(brief, ui.Muted(" · "+account))
	}
	return brief, brief
}

// scoped is the caller cut down to the scope, so that what is not shown is not polled.
func (c *console) scoped() admin.Caller {
	caller := c.caller
	if c.scope != "" {
		caller.Contexts = []string{c.scope}
	}
	return caller
}
