package cli

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"qdesk/admin"
	"qdesk/admin/demo"
	"qdesk/backend"
	"qdesk/views"
)

const demoGreeting = "Demo: enter on orders-dlq shows why orders failed. ctrl+f finds ORD-4711."

func (in *invocation) needTerminal() error {
	if in.stdinIsTTY && in.stdoutIsTTY {
		return nil
	}
	return backend.Errorf(backend.Invalid, "the console needs a terminal").
		WithHint("from a script, run a command such as qdesk queue list; qdesk --help lists them")
}

func (in *invocation) runConsole(ctx context.Context) error {
	if err := in.needTerminal(); err != nil {
		return err
	}
	// Diagnostics would wreck the screen, so they go only to --log-file.
	return in.withCore(io.Discard, func(core *admin.Core) error {
		if err := in.checkDefaultContext(core); err != nil {
			return err
		}
		in.flags.context = cmp.Or(in.flags.context, in.caller.Default)
		return in.showConsole(ctx, core, views.Options{})
	})
}

func (in *invocation) openCommand() *cobra.Command {
	var options views.Options
	command := &cobra.Command{
		Use:     "open FILE",
		Short:   "Browse a dump in the console, with no connection",
		Example: examples([]string{"open orders-dlq.jsonl"}),
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) != 1 || words[0] == "" {
				return backend.Errorf(backend.Invalid, "open takes one file").WithHint("usage: qdesk open FILE")
			}
			if err := in.needTerminal(); err != nil {
				return backend.Describe(err).WithHint("from a script, use qdesk queue browse --from-file FILE")
			}
			options.Dump = words[0]
			return in.withCoreOf(admin.Options{}, io.Discard, func(core *admin.Core) error {
				return in.showConsole(cmd.Context(), core, options)
			})
		},
	}
	command.Flags().StringVar(&options.As, admin.AsParam.Name, "",
		"read bodies in the format of the settings that has this `NAME`")
	return command
}

func (in *invocation) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Try the console on a throwaway engine with an incident",
		Example: examples([]string{"demo"}),
		Args:    refuseUnknownCommand,
		RunE:    func(cmd *cobra.Command, _ []string) error { return in.runDemo(cmd.Context()) },
	}
}

func (in *invocation) runDemo(ctx context.Context) error {
	if err := in.needTerminal(); err != nil {
		return err
	}
	running, err := demo.Start(ctx, in.drivers)
	if err != nil {
		return err
	}
	in.flags.context = "" // the user's own contexts are not in the demo
	return errors.Join(in.showConsole(ctx, running.Core(), views.Options{Greeting: demoGreeting}), running.Close())
}

func (in *invocation) showConsole(ctx context.Context, core *admin.Core, options views.Options) error {
	caller := in.effectiveCaller()
	if in.flags.context != "" {
		if _, err := core.Context(caller, in.flags.context); err != nil {
			return err
		}
	}
	options.Core, options.Caller, options.Context = core, caller, in.flags.context
	options.Input, options.Output, options.Environ, options.Resizes = in.stdin, in.stdout, in.environ, in.resizes
	return views.Run(ctx, options)
}
