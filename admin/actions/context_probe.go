package actions

import (
	"cmp"
	"context"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/probe"
)

var stepLayout = admin.Layout[probe.Step]{
	{Title: "STEP", Cell: func(s probe.Step) string { return s.Name }},
	{Title: "OUTCOME", Cell: func(s probe.Step) string { return strings.ReplaceAll(string(s.Outcome), "_", " ") }},
	{Title: "DETAIL", Cell: func(s probe.Step) string { return s.Detail }},
}

var contextTest = &admin.Action{
	Command: "context test", Summary: "Connect step by step, and say which step fails",
	Help:     "The steps are settings, name, tcp, tls, login and permission. Nothing is changed.",
	Examples: []string{"context test prod", "context test prod -o json"},
	Params:   []admin.Param{{Name: "name", Type: admin.ContextName, Positional: true, Help: "the context, if not the current one"}},
	Plan:     planContextTest,
}

func planContextTest(_ context.Context, call *admin.Call) (admin.Plan, error) {
	settings, err := call.Core.Context(call.Caller, cmp.Or(call.Args.Text("name"), call.Context))
	if err != nil {
		return admin.Plan{}, err
	}
	return admin.Plan{
		Targets: []admin.Target{{Context: settings.Name, Object: "connection", Danger: backend.Read}},
		Effect:  "test the context " + settings.Name,
		Run: func(ctx context.Context) error {
			steps, err := probe.New(call.Core.Logger(settings.Type)).Run(ctx, settings.Connection)
			if err == nil {
				call.Core.Feeds().Refresh(settings.Name) // the probe has its own connection, and the shared one may be holding back
			}
			return cmp.Or(call.Show(stepLayout.List(steps)), err)
		},
	}, nil
}
