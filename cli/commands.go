package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/spelling"
)

// nouns summarise the first words of commands.
var nouns = map[string]string{
	"queue":   "List, inspect and change queues; put, get and browse messages",
	"topic":   "List, inspect and change topics; publish and tail",
	"channel": "List, start, stop and ping IBM MQ channels",
	"qmgr":    "Show an IBM MQ queue manager",
	"node":    "Run, stop and feed input and output nodes",
	"sink":    "Turn typed rows into messages, as a connections.xml says",
	"ledger":  "Review and administer certified-delivery ledgers",
	"trash":   "List and restore the messages that qdesk has removed",
	"job":     "List and cancel the transfers that run under qdesk serve",
	"alert":   "Test the webhooks that findings are sent to",
	"context": "List, add, log in to and test the named connections",
}

// Commands returns the tree of commands to be described, as the reference pages do. It is not for running.
func Commands(actions admin.Table) *cobra.Command {
	return (&invocation{actions: actions}).rootCommand()
}

func (in *invocation) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "qdesk",
		Short: "A terminal console for the person on call for messaging",
		Long: "qdesk is a terminal console for the person on call for messaging.\n" +
			"With no command it opens the console. All that the console does to a messaging system is also a command.",
		Example:       examples([]string{"demo", "queue list -c prod", "log --follow"}),
		Args:          refuseUnknownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return in.runConsole(cmd.Context()) },
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentPreRunE = in.flags.refuseUnfitFormat
	root.SetIn(in.stdin)
	root.SetOut(in.stdout)
	root.SetErr(in.stderr)
	root.SetFlagErrorFunc(flagError)
	in.flags.bind(root.PersistentFlags())
	for _, action := range in.actions {
		in.addAction(root, action)
	}
	root.AddCommand(in.demoCommand(), in.openCommand(), in.serveCommand(), forRemoteUsers(in.versionCommand()))
	in.addCompletion(root)
	if !in.caller.Remote {
		root.InitDefaultHelpCmd()
		nounCommand(root, "help").Example = examples([]string{"help queue move"})
	}
	return forRemoteUsers(root)
}

func flagError(cmd *cobra.Command, err error) error {
	hint := "see " + cmd.CommandPath() + " --help"
	if strings.Contains(err.Error(), "unknown shorthand flag") {
		hint = "a number here cannot be negative, and other values that start with - go after --; " + hint
	}
	return backend.Errorf(backend.Invalid, "%w", err).WithHint("%s", hint)
}

func refuseUnknownCommand(cmd *cobra.Command, words []string) error {
	if len(words) == 0 {
		return nil
	}
	err := backend.Errorf(backend.Invalid, "%s has no command %q", cmd.CommandPath(), words[0])
	var names []string
	for _, command := range cmd.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	return err.WithHint("%s", cmp.Or(spelling.Ask(words[0], names), "see "+cmd.CommandPath()+" --help"))
}

func (in *invocation) addAction(root *cobra.Command, action *admin.Action) {
	command := in.actionCommand(action)
	command.Aliases = action.Aliases
	if noun, _, isGrouped := strings.Cut(action.Command, " "); isGrouped {
		group := nounCommand(root, noun)
		group.AddCommand(command)
		group.Example = cmp.Or(group.Example, command.Example)
	} else {
		root.AddCommand(command)
	}
	for _, alias := range action.Aliases {
		alone := in.actionCommand(action)
		alone.Use, alone.Hidden = alias+strings.TrimPrefix(action.Usage(), action.Command), true
		root.AddCommand(alone)
	}
}

func nounCommand(root *cobra.Command, noun string) *cobra.Command {
	for _, command := range root.Commands() {
		if command.Name() == noun {
			return command
		}
	}
	command := &cobra.Command{
		Use: noun, Short: nouns[noun], Args: refuseUnknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.AddCommand(forRemoteUsers(command))
	return command
}

func (in *invocation) actionCommand(action *admin.Action) *cobra.Command {
	args := admin.Args{}
	command := &cobra.Command{
		Use:     action.Usage()[strings.LastIndex(action.Command, " ")+1:],
		Short:   action.Summary,
		Long:    longHelp(action),
		Example: examples(action.Examples),
		RunE: func(cmd *cobra.Command, words []string) error {
			if err := action.BindWords(words, args); err != nil {
				return err
			}
			return in.withCore(in.stderr, func(core *admin.Core) error {
				return in.runAction(cmd.Context(), core, action, args)
			})
		},
	}
	command.Flags().SortFlags = false
	action.BindFlags(command.Flags(), args)
	in.completeAction(command, action, args)
	forRemoteUsers(command)
	if action.Measures {
		command.Annotations[string(formatPrometheus)] = ""
	}
	return command
}

func longHelp(action *admin.Action) string {
	help := strings.TrimSpace(action.Summary + ".\n" + action.Help)
	var arguments [][]string
	for _, param := range action.Params {
		if param.Positional {
			arguments = append(arguments, []string{"  " + param.Display(), param.Help})
		}
	}
	if len(arguments) > 0 {
		help += "\n\nArguments:\n" + align(arguments, new([]int))
	}
	return help
}

func examples(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "  qdesk " + strings.Join(lines, "\n  qdesk ")
}

func (in *invocation) effectiveCaller() admin.Caller {
	caller := in.caller
	caller.ReadOnly = caller.ReadOnly || in.flags.readOnly
	return caller
}

func (in *invocation) runAction(ctx context.Context, core *admin.Core, action *admin.Action, args admin.Args) error {
	if in.resizes != nil {
		var stop func()
		ctx, in.stdin, stop = newKeyboard(ctx, in.stdin, in.stderr)
		defer stop()
	}
	out := &printer{terminal: in.terminal, format: in.flags.output}
	defer out.finish()
	request := admin.Request{
		Action: action, Caller: in.effectiveCaller(), Context: in.flags.context, Args: args,
		Timeout: time.Duration(in.flags.timeout), Output: out, Stdin: in.stdin, Stdout: in.stdout,
		Tabular: !out.format.isJSON() && out.format != formatCSV, JSON: out.format.isJSON(), Consents: in.flags.yes,
		Prometheus: out.format == formatPrometheus,
	}
	if !in.caller.Remote {
		ctx = backend.Attended(ctx)
	}
	if err := in.askForCodes(ctx, core, request); err != nil {
		return err
	}
	prepared, err := core.Prepare(ctx, request)
	if err != nil {
		return err
	}
	if in.flags.dryRun {
		notePreview(prepared.Plan, out)
		return prepared.DryRun(ctx)
	}
	return prepared.Run(ctx, in.confirm(ctx, prepared, out))
}
