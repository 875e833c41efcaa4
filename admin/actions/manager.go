package actions

import (
	"cmp"
	"context"
	"io"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

// maxCommandBytes is twice the longest command that IBM MQ takes.
const maxCommandBytes = 64 << 10

var managerStatus = &admin.Action{
	Command: "qmgr status", Summary: "Show a queue manager's status and attributes",
	Examples: []string{"qmgr status -c qm1"},
	Plan:     planManagerStatus,
}

var mqsc = &admin.Action{
	Command: "mqsc", Label: "run", Summary: "Run one MQSC command", Verbatim: true,
	Help: "DISPLAY is a read. DELETE, CLEAR, anything with PURGE, REPLACE or FORCE, and any verb\n" +
		"that qdesk does not know to be harmless need confirming. MQ folds unquoted names to upper case.",
	Examples: []string{`mqsc "DISPLAY QLOCAL(APP.*) CURDEPTH" -c qm1`, "mqsc - -c qm1 < change.mqsc"},
	Params: []admin.Param{
		{Name: "command", Type: admin.Content, Positional: true, Required: true, Help: "the command, or - to read it from standard input"},
	},
	Plan: planMQSC,
}

func planManagerStatus(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.ManagerInquirer](ctx, call, "show a queue manager")
	return admin.Plan{
		Targets: call.Target("queue manager", backend.Read), Effect: "inquire " + kit.Where(call, "the queue manager"),
		Run: func(ctx context.Context) error {
			manager, err := system.InquireManager(ctx)
			manager.Context = call.Context
			return kit.ShowDespitePartial(call, admin.Object(manager), err)
		},
	}, err
}

func planMQSC(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.Interpreter](ctx, call, "run MQSC commands")
	if err != nil {
		return admin.Plan{}, err
	}
	text, err := commandText(call)
	if err != nil {
		return admin.Plan{}, err
	}
	command, err := system.ReadCommand(text)
	return admin.Plan{
		Targets: call.Target(command.Object, command.Danger), Effect: "run " + kit.Where(call, command.Shown),
		Run: func(ctx context.Context) error {
			lines, err := command.Run(ctx)
			if len(lines) == 0 {
				return err
			}
			return cmp.Or(err, call.Show(admin.Object(admin.Page{Format: "mqsc", Text: strings.Join(lines, "\n") + "\n"})))
		},
	}, err
}

func commandText(call *admin.Call) (string, error) {
	text := call.Args.Text("command")
	if text == admin.Stdio {
		input, err := call.Open(admin.Stdio)
		if err != nil {
			return "", err
		}
		content, err := io.ReadAll(io.LimitReader(input, maxCommandBytes+1))
		if err != nil {
			return "", backend.Errorf(backend.Invalid, "read the command: %w", err)
		}
		text = string(content)
	}
	if len(text) > maxCommandBytes {
		return "", backend.Errorf(backend.Invalid, "the command is longer than the limit of %d KiB", maxCommandBytes>>10)
	}
	return text, nil
}
