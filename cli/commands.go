package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/spelling"
)

// noun is the first word of several commands.
type noun struct {
	group   admin.HelpGroup
	summary string
}

var nouns = map[string]noun{
	"queue":   {admin.Systems, "Browse, triage, redrive, move, put and get; change queues"},
	"topic":   {admin.Systems, "Tail, publish, record and replay; change topics"},
	"channel": {admin.Systems, "List, start, stop and ping IBM MQ channels"},
	"qmgr":    {admin.Systems, "Show an IBM MQ queue manager"},
	"ledger":  {admin.Systems, "Review and administer certified-delivery ledgers"},
	"trash":   {admin.Systems, "List and restore the messages that qdesk has removed"},
	"node":    {admin.Operate, "Run, stop and feed input and output nodes"},
	"sink":    {admin.Operate, "Turn typed rows into messages, as a connections.xml says"},
	"job":     {admin.Operate, "List and cancel the transfers that run under qdesk serve"},
	"alert":   {admin.Operate, "Test the webhooks that findings are sent to"},
	"engine":  {admin.Operate, "Show, stop and restart the server behind the local context"},
	"context": {admin.SetUp, "List, choose, add, log in to and test the named connections"},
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
		Example:       examples([]string{"demo", "check", "queue triage orders-dlq -c prod"}),
		Args:          refuseUnknownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return in.runConsole(cmd.Context()) },
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentPreRunE = in.flags.refuseUnfitFormat
	root.SetIn(in.stdin)
	root.SetOut(in.stdout)
	root.SetErr(in.stderr)
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(flagError)
	in.flags.bind(root.PersistentFlags())
	for _, action := range in.actions {
		in.addAction(root, action)
	}
	addInGroup(root, in.openCommand(), admin.Inspect)
	addInGroup(root, in.serveCommand(), admin.Operate)
	addInGroup(root, in.demoCommand(), admin.SetUp)
	addInGroup(root, forRemoteUsers(in.versionCommand()), admin.SetUp)
	in.addCompletion(root)
	if !in.caller.Remote {
		root.InitDefaultHelpCmd()
		help := nounCommand(root, "help")
		help.Use, help.Long, help.Example = "help [COMMAND]", "", examples([]string{"help queue move"})
	}
	return forRemoteUsers(root)
}

func flagError(cmd *cobra.Command, err error) error {
	hint := "see " + cmd.CommandPath() + " --help"
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		if unknown.GetSpecifiedShortnames() != "" {
			hint = "a number here cannot be negative, and other values that start with - go after --; " + hint
		} else {
			hint = cmp.Or(askForFlag(cmd, "--"+unknown.GetSpecifiedName()), hint)
		}
	}
	return backend.Errorf(backend.Invalid, "%w", err).WithHint("%s", hint)
}

// quantityFlags are easily taken for one another:
// how many of the messages that are there, of one take, and of a stream.
var quantityFlags = []string{"--limit", "--count", "--max"}

// askForFlag names the flag that may have been meant, or is "".
func askForFlag(cmd *cobra.Command, typed string) string {
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	})
	for _, name := range quantityFlags {
		if slices.Contains(quantityFlags, typed) && slices.Contains(names, name) {
			return "did you mean " + name + "?"
		}
	}
	return spelling.Ask(typed, names)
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
	parent := root
	if name, _, hasNoun := strings.Cut(action.Command, " "); hasNoun {
		parent = nounCommand(root, name)
		parent.Example = cmp.Or(parent.Example, command.Example)
	}
	addInGroup(parent, command, action.Group)
	for _, alias := range action.Aliases {
		alone := in.actionCommand(action)
		alone.Use, alone.Hidden = alias+strings.TrimPrefix(action.Usage(), action.Command), true
		root.AddCommand(alone)
	}
}

func nounCommand(root *cobra.Command, name string) *cobra.Command {
	for _, command := range root.Commands() {
		if command.Name() == name {
			return command
		}
	}
	command := &cobra.Command{
		Use: name, Short: nouns[name].summary, Args: refuseUnknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	addInGroup(root, forRemoteUsers(command), nouns[name].group)
	return command
}

func (in *invocation) actionCommand(action *admin.Action) *cobra.Command {
	args := admin.Args{}
	command := &cobra.Command{
		Use:     action.Usage()[strings.LastIndex(action.Command, " ")+1:],
		Short:   action.Summary,
		Long:    action.Summary + ".\n" + action.Help,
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
	for _, param := range action.Params {
		if param.Positional {
			command.Annotations[argumentsAnnotation] += param.Display() + " " + param.Help + "\n"
		}
	}
	if action.Measures {
		command.Annotations[string(formatPrometheus)] = ""
	}
	return command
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
	if err := in.checkDefaultContext(core); err != nil && !action.Global {
		return err
	}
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
		Tabular: out.format.isForPeople(), JSON: out.format.isJSON(), Consents: in.flags.yes,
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
	in.noteDefaultContext(prepared, action, out)
	return prepared.Run(ctx, in.confirm(ctx, prepared, out))
}
