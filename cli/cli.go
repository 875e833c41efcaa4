// Package cli is the command line. Its commands are made from the action
// table; it adds only the global flags, the prompts and the output formats.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/charmbracelet/x/term"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/nats/engine"
	"qdesk/ui"
)

// terminal is where one run of the command line reads and writes.
type terminal struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// Which of the three a person is at.
	stdinIsTTY, stdoutIsTTY, stderrIsTTY bool
	environ                              []string
	// resizes is set for a remote terminal, which sends bare keys.
	resizes <-chan ui.Size
}

// invocation is one run of the command line.
type invocation struct {
	terminal
	drivers []backend.Driver
	actions admin.Table
	caller  admin.Caller
	flags   globalFlags
	// shared is the server's core, in a remote session.
	shared *admin.Core
}

// Main runs the process's command line and returns its exit code.
func Main(drivers []backend.Driver) int {
	engine.MainIfSpawned()

	// The first signal lets an action release what it holds; a second one kills.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)
	// A closed pipe must be an error that get sees, not the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	run := &invocation{
		terminal: terminal{
			stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
			stdinIsTTY: term.IsTerminal(os.Stdin.Fd()), stdoutIsTTY: term.IsTerminal(os.Stdout.Fd()),
			stderrIsTTY: term.IsTerminal(os.Stderr.Fd()),
			environ:     os.Environ(),
		},
		drivers: drivers, actions: actions.Table(drivers), caller: admin.LocalCaller(),
		flags: globalFlags{context: os.Getenv(config.ContextVariable)},
	}
	return run.execute(ctx, os.Args[1:])
}

func (in *invocation) execute(ctx context.Context, args []string) int {
	root := in.rootCommand()
	if in.caller.Remote {
		restrictToRemote(root)
	}
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would take the process's own
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	in.flags.output = cmp.Or(in.flags.output, formatIn(args))
	return in.fail(err)
}

// withCore runs something on a core made from the settings. Diagnostics go to
// defaultLog unless --log-file is given.
func (in *invocation) withCore(defaultLog io.Writer, use func(*admin.Core) error) error {
	if in.shared != nil {
		return use(in.shared)
	}
	return in.withCoreOf(admin.Options{}, defaultLog, func(core *admin.Core) error {
		if err := in.readDefaultContext(core); err != nil {
			return err
		}
		return use(core)
	})
}

// withCoreOf completes the options with the settings, the actions and the log.
func (in *invocation) withCoreOf(options admin.Options, defaultLog io.Writer, use func(*admin.Core) error) error {
	paths, err := config.FindPaths(in.flags.config)
	if err != nil {
		return err
	}
	settings, err := config.Load(paths, in.drivers)
	if err != nil {
		return err
	}
	log, closeLog, err := openLog(in.flags.logLevel, in.flags.logFile, defaultLog)
	if err != nil {
		return err
	}
	defer closeLog()
	options.Settings, options.Actions, options.Log = settings, in.actions, log
	core := admin.New(options)
	defer core.Close()
	return use(core)
}
