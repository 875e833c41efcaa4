package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/ui/sshd"
)

// remoteFlags are the only global flags that a remote user may give.
var remoteFlags = []string{"context", "output", "read-only", "yes", "dry-run", "timeout"}

const remoteAnnotation = "remote"

// forRemoteUsers marks a command as one that may run over SSH. No other does.
func forRemoteUsers(command *cobra.Command) *cobra.Command {
	command.Annotations = map[string]string{remoteAnnotation: ""}
	return command
}

func isForRemoteUsers(command *cobra.Command) bool {
	_, marked := command.Annotations[remoteAnnotation]
	return marked
}

// remoteHandler runs each session as an invocation of its own on the shared
// core. None of the server's flags or environment is carried over.
func (in *invocation) remoteHandler(core *admin.Core) sshd.Handler {
	return func(ctx context.Context, session sshd.Session) int {
		isTTY := session.Resizes != nil
		remote := &invocation{
			terminal: terminal{
				stdin: session.Stdin, stdout: session.Stdout, stderr: session.Stderr,
				stdinIsTTY: isTTY, stdoutIsTTY: isTTY, stderrIsTTY: isTTY,
				environ: session.Environ, resizes: session.Resizes,
			},
			actions: core.Actions(), caller: session.Caller, shared: core,
		}
		remote.caller.Remote = true
		return remote.execute(ctx, session.Args)
	}
}

// restrictToRemote leaves a command tree only what is marked for remote users.
func restrictToRemote(root *cobra.Command) {
	for _, command := range slices.Clone(root.Commands()) {
		if !isForRemoteUsers(command) {
			root.RemoveCommand(command)
			root.AddCommand(&cobra.Command{Use: command.Name(), Hidden: true, DisableFlagParsing: true, RunE: refuseLocalOnly})
		}
	}
	root.Example = examples([]string{"context list", "queue list -c prod", "log --follow"})
	root.SetHelpCommand(remoteHelpCommand())
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(remoteFlags, flag.Name) })
	contextFlag := root.PersistentFlags().Lookup("context")
	contextFlag.Usage = "the `NAME` of the context to work on (default local, or else your first)"
	// This also stops the commands that cobra adds by itself, later.
	check := root.PersistentPreRunE
	root.PersistentPreRunE = func(command *cobra.Command, words []string) error {
		return cmp.Or(refuseLocalOnly(command, words), check(command, words))
	}
}

func refuseLocalOnly(command *cobra.Command, _ []string) error {
	var refused string
	command.Root().PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(remoteFlags, flag.Name) {
			refused = "--" + flag.Name
		}
	})
	if !isForRemoteUsers(command) {
		refused = command.Name()
	}
	if refused == "" {
		return nil
	}
	return backend.Errorf(backend.Denied, "%s works only on the server's own terminal", refused)
}

// remoteHelpCommand replaces cobra's, which ends the process when it cannot write.
func remoteHelpCommand() *cobra.Command {
	return forRemoteUsers(&cobra.Command{
		Use: "help [COMMAND]", Short: "Help about any command",
		RunE: func(help *cobra.Command, words []string) error {
			command, rest, err := help.Root().Find(words)
			if err == nil && command.HasSubCommands() {
				err = refuseUnknownCommand(command, rest)
			}
			if err != nil {
				return err
			}
			return command.Help()
		},
	})
}
