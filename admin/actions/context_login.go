package actions

import (
	"cmp"
	"context"
	"io"
	"time"

	"qdesk/admin"
	"qdesk/backend"
)

// maxCodeBytes is far above any code.
const maxCodeBytes = 256

var contextLogin = &admin.Action{
	Command: "context login", Summary: "Give a context its MFA code", LocalOnly: true,
	Help: "The session serves every command, console, node and server of this user until it ends.\n" +
		"At a terminal, a command that needs a code asks for it.",
	Examples: []string{"context login prod --code 123456", "context login prod --code - < code.txt"},
	Params: []admin.Param{
		{Name: "name", Type: admin.ContextName, Positional: true, Help: "the context, if not the current one"},
		{
			Name: "code", Type: admin.Secret, Required: true,
			Help: "the code, or - to read it from standard input; a terminal asks for it",
		},
	},
	Plan: planContextLogin,
}

func planContextLogin(_ context.Context, call *admin.Call) (admin.Plan, error) {
	name, code := cmp.Or(call.Args.Text("name"), call.Context), call.Args.Text("code")
	run := func(ctx context.Context) error {
		if code == admin.Stdio && call.Stdin != nil {
			piped, err := io.ReadAll(io.LimitReader(call.Stdin, maxCodeBytes))
			if err != nil {
				return err
			}
			code = string(piped)
		}
		until, err := call.Core.LogIn(ctx, call.Caller, name, code)
		if err != nil {
			return err
		}
		if next, wanted := call.Core.CodeWantedBy(ctx, call.Caller, name); wanted {
			return backend.Errorf(backend.Partial, "the code was accepted, and %s needs one more, from %s", name, next.Device).
				WithHint("run this again with it")
		}
		summary := "logged in to " + name + " until " + until.Local().Format(time.DateTime)
		return call.Show(admin.Object(admin.Done{Context: name, Object: "login", Summary: summary}))
	}
	// A session changes nothing on the system, and a read-only context needs one too.
	targets := []admin.Target{{Context: name, Object: "login", Danger: backend.Read}}
	return admin.Plan{Targets: targets, Effect: "log in to " + name, Run: run}, nil
}
