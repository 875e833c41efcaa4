package actions

import (
	"cmp"
	"context"
	"os"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

var contextUse = &admin.Action{
	Command: "context use", Summary: "Choose the context of later commands and of the console's start",
	Help: "-c and $QDESK_CONTEXT win. What covers every context, such as check and log, goes on doing so. " +
		"Nodes, qdesk serve and its users are not affected. The choice is kept for each settings file; local ends it.",
	Examples: []string{"context use prod", "context use local"},
	Params: []admin.Param{{
		Name: "name", Type: admin.ContextName, Positional: true, Required: true, Help: "the context",
	}},
	LocalOnly: true, Global: true,
	Plan: planContextUse,
}

func planContextUse(_ context.Context, call *admin.Call) (admin.Plan, error) {
	chosen, err := call.Core.Context(call.Caller, call.Args.Text("name"))
	if err != nil {
		return admin.Plan{}, err
	}
	paths := call.Core.Settings().Paths
	before, err := paths.DefaultContext()
	plan := admin.Plan{
		// Unlisted, since a read-only context may be chosen too.
		Targets: []admin.Target{{Context: chosen.Name, Object: "default context", Danger: backend.Write, Unlisted: true}},
		Effect:  "make " + chosen.Name + " the default context", Undo: "context use " + cmp.Or(before, config.Local),
		Run: func(ctx context.Context) error {
			if err := paths.SetDefaultContext(ctx, chosen.Name); err != nil {
				return err
			}
			if chosen.Production {
				return call.DoneOn(chosen.Name, "default context", "the default context is %s, which is PRODUCTION", chosen.Name)
			}
			return call.DoneOn(chosen.Name, "default context", "the default context is %s", chosen.Name)
		},
	}
	if other := os.Getenv(config.ContextVariable); other != "" && other != chosen.Name {
		plan.Warnings = []string{config.ContextVariable + " is " + other + " in this shell, and wins until it is unset."}
	}
	return plan, err
}
