package actions

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/codec/textfile"
)

// maxScriptBytes is above what dmpmqcfg writes for ten thousand queues.
const maxScriptBytes = 32 << 20

var mqsc = &admin.Action{
	Command: "mqsc", Group: admin.Systems, Label: "run", Summary: "Run an MQSC command or script", Verbatim: true,
	Help: "DISPLAY is a read. DELETE, CLEAR, anything with PURGE, REPLACE or FORCE, and any verb " +
		"that qdesk does not know to be harmless need confirming. MQ folds unquoted names to upper case.\n" +
		"A script is read whole before anything runs, is confirmed once, and stops at the first failure.",
	Examples: []string{
		`mqsc "DISPLAY QLOCAL(APP.*) CURDEPTH" -c qm1`, "mqsc --file change.mqsc -c qm1 --dry-run",
		"mqsc - -c qm1 < change.mqsc",
	},
	Params: []admin.Param{
		{
			Name: "command", Type: admin.Content, Positional: true,
			Help: "one command, or - to read a script from standard input",
		},
		{Name: "file", Type: admin.InputFile, Help: "a script, as runmqsc reads it"},
		{
			Name: "keep-going", Type: admin.Bool, Advanced: true,
			Help: "run the rest of a script after MQ has refused a command",
		},
	},
	// The default time-out is for each command, not for a whole script.
	Streams: true,
	Plan:    planMQSC,
}

func planMQSC(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.Interpreter](ctx, call, "run MQSC commands")
	if err != nil {
		return admin.Plan{}, err
	}
	text, isScript, err := mqscText(call)
	if err != nil {
		return admin.Plan{}, err
	}
	script, err := system.ReadScript(text)
	var plan admin.Plan
	switch count := len(script.Commands); {
	case err != nil && !isScript && call.IsRegularFile(text) && !call.Caller.Remote:
		return plan, backend.Describe(err).WithHint("to run a script, give it with --file")
	case err != nil:
		return plan, err
	case count == 0:
		return plan, backend.Errorf(backend.Invalid, "there is no MQSC command to run")
	case count > 1 && !isScript:
		return plan, backend.Errorf(backend.Invalid, "give one MQSC command, not %d", count).
			WithHint("give a script with --file, or as mqsc -")
	case count == 1 && !call.Args.Has("file"):
		plan = planCommand(call, script.Commands[0])
	default:
		plan = planScript(call, script.Commands)
	}
	plan.HoldsSecret = !isScript && backend.SecretKeyword.MatchString(text)
	if script.Unread > 0 {
		plan.Warnings = []string{fmt.Sprintf("The script ends at END: nothing from line %d on is run.", script.Unread)}
	}
	return plan, nil
}

func mqscText(call *admin.Call) (text string, isScript bool, _ error) {
	text, name := call.Args.Text("command"), call.Args.Text("file")
	switch {
	case call.Args.Has("command") == call.Args.Has("file"):
		return "", false, backend.Errorf(backend.Invalid, "give either COMMAND or --file").
			WithHint("usage: qdesk %s", call.Action.Usage())
	case call.Args.Has("command") && text != admin.Stdio:
		return text, false, nil
	}
	input, err := call.Open(cmp.Or(name, admin.Stdio))
	if err != nil {
		return "", true, err
	}
	defer input.Close()
	limited := &io.LimitedReader{R: input, N: maxScriptBytes + 1}
	text, err = textfile.ReadAll(limited)
	switch {
	case limited.N == 0:
		return "", true, backend.Errorf(backend.Invalid, "the script is longer than the limit of %d MiB", maxScriptBytes>>20)
	case err != nil:
		return "", true, backend.Errorf(backend.Invalid, "read the script: %w", err)
	}
	return text, true, nil
}

func runCommand(ctx context.Context, call *admin.Call, command backend.TypedCommand) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(call.Timeout, admin.DefaultTimeout))
	defer cancel()
	return command.Run(ctx)
}

func mqscPage(lines []string) admin.Page {
	return admin.Page{Format: "mqsc", Text: strings.Join(lines, "\n") + "\n"}
}

func planCommand(call *admin.Call, command backend.TypedCommand) admin.Plan {
	return admin.Plan{
		Targets: call.Target(command.Object, command.Danger), Effect: "run " + kit.Where(call, command.Shown),
		Run: func(ctx context.Context) error {
			lines, err := runCommand(ctx, call, command)
			if len(lines) == 0 {
				return err
			}
			return cmp.Or(err, call.Show(admin.Object(mqscPage(lines))))
		},
	}
}

func planScript(call *admin.Call, commands []backend.TypedCommand) admin.Plan {
	plan := admin.Plan{Run: func(ctx context.Context) error { return runScript(ctx, call, commands) }}
	highest, counts := backend.Read, map[backend.Danger]int{}
	for _, command := range commands {
		highest = max(highest, command.Danger)
		counts[command.Danger]++
		plan.Steps = append(plan.Steps, fmt.Sprintf("line %d (%s): %s", command.Line, command.Danger, command.Shown))
	}
	var kinds []string
	for _, danger := range []backend.Danger{backend.Destroy, backend.Write, backend.Read} {
		if counts[danger] > 0 {
			kinds = append(kinds, fmt.Sprintf("%d %s", counts[danger], danger))
		}
	}
	plan.Targets = call.Target("queue manager", highest)
	plan.Effect = fmt.Sprintf("run %s: %s", kit.Where(call, admin.Plural(len(commands), "MQSC command")),
		strings.Join(kinds, ", "))
	return plan
}

// The outcomes of a script's command, beside the kinds of error.
const (
	outcomeDone   = "done"
	outcomeNotRun = "not_run"
)

// scriptRun is how far a script has come.
type scriptRun struct {
	results []admin.StepResult
	done    int
	// failed are the lines of the commands that failed, and cause the failure that matters most.
	failed []string
	cause  error
}

func runScript(ctx context.Context, call *admin.Call, commands []backend.TypedCommand) error {
	var run scriptRun
	stopped := false
	for i, command := range commands {
		result := admin.StepResult{Line: command.Line, Command: command.Shown, Outcome: outcomeNotRun, Output: []string{}}
		if !stopped && ctx.Err() != nil {
			stopped, run.cause = true, fmt.Errorf("before line %d: %w", command.Line, ctx.Err())
		}
		if !stopped {
			lines, err := runCommand(ctx, call, command)
			result.Output = append(result.Output, lines...)
			// Only MQ's own refusal is passed over. Without an answer, what later commands would meet is not known.
			unanswered := slices.Contains([]backend.Kind{backend.Unknown, backend.Unreachable}, backend.KindOf(err))
			stopped = unanswered || err != nil && !call.Args.Bool("keep-going")
			run.note(&result, err, stopped)
			call.Output.Progress(admin.Progress{
				Done: int64(i + 1), Total: backend.CountOf(len(commands)), Text: run.summary(i + 1),
			})
		}
		run.results = append(run.results, result)
	}
	summary := run.summary(len(commands))
	call.Report(summary)
	return cmp.Or(run.failure(summary), call.Show(admin.Object(run.page(summary))))
}

func (r *scriptRun) note(result *admin.StepResult, err error, isLast bool) {
	if err == nil {
		result.Outcome = outcomeDone
		r.done++
		return
	}
	result.Outcome, result.Error = string(backend.KindOf(err)), backend.OptionalText(err.Error())
	r.failed = append(r.failed, strconv.Itoa(result.Line))
	if r.cause == nil || isLast {
		r.cause = fmt.Errorf("line %d: %w", result.Line, err)
	}
}

// mostLinesNamed keeps a summary to one line.
const mostLinesNamed = 20

func (r *scriptRun) summary(total int) string {
	where := ""
	if len(r.failed) > 0 {
		lines := r.failed
		if len(lines) > mostLinesNamed {
			lines = append(slices.Clip(lines[:mostLinesNamed]), "…")
		}
		where = " (line " + strings.Join(lines, ", ") + ")"
	}
	return fmt.Sprintf("%d done, %d failed%s, %d not run", r.done, len(r.failed), where, total-r.done-len(r.failed))
}

// failure is Partial once any command has been done, unless one is in doubt.
func (r *scriptRun) failure(summary string) error {
	if r.cause == nil {
		return nil
	}
	failure := backend.Describe(fmt.Errorf("%w; %s", r.cause, summary))
	if r.done > 0 && failure.Kind != backend.Unknown {
		failure.Kind = backend.Partial
	}
	return failure
}

// page is a transcript, as runmqsc prints one.
func (r *scriptRun) page(summary string) admin.Page {
	var lines []string
	for _, result := range r.results {
		lines = append(lines,
			fmt.Sprintf("line %d (%s): %s", result.Line, strings.ReplaceAll(result.Outcome, "_", " "), result.Command))
		lines = append(lines, result.Output...)
		if result.Error != "" && len(result.Output) == 0 {
			lines = append(lines, string(result.Error))
		}
	}
	page := mqscPage(append(lines, summary))
	page.Results = r.results
	return page
}
