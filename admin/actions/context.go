package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/probe"
)

type contextRow struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Address  string `json:"address"`
	ReadOnly bool   `json:"read_only"`
	backend.Account
	// Current marks the one that commands work on.
	Current bool `json:"current"`
}

var contextLayout = admin.Layout[contextRow]{
	{Title: "NAME", Cell: func(c contextRow) string { return c.Name }},
	{Title: "TYPE", Cell: func(c contextRow) string { return c.Type }},
	{Title: "READ-ONLY", Cell: func(c contextRow) string { return strconv.FormatBool(c.ReadOnly) }},
	{Title: "ADDRESS", Cell: func(c contextRow) string { return c.Address }},
	{Title: "ACCOUNT", Cell: func(c contextRow) string { return cmp.Or(string(c.ID), backend.UnknownText) }},
	{Title: "CURRENT", Cell: func(c contextRow) string {
		if c.Current {
			return "*"
		}
		return ""
	}},
}

var contextList = &admin.Action{
	Command: "context list", Summary: "List the contexts in the settings, and mark the current one", Global: true,
	Examples: []string{"context list", "context list --accounts"},
	Params: []admin.Param{{
		Name: "accounts", Type: admin.Bool, Help: "log in and ask for the accounts that the settings do not name",
	}},
	Plan: planContextList,
}

func planContextList(_ context.Context, call *admin.Call) (admin.Plan, error) {
	run := func(ctx context.Context) error {
		var err error
		if call.Args.Bool("accounts") {
			err = findAccounts(ctx, call)
		}
		var rows []contextRow
		for _, settings := range call.Core.Contexts(call.Caller) {
			rows = append(rows, contextRow{
				Name: settings.Name, Type: settings.Type, Address: settings.Connection.Address(), ReadOnly: settings.ReadOnly,
				Account: call.Core.Account(settings.Name), Current: settings.Name == call.Context,
			})
		}
		return cmp.Or(call.Show(contextLayout.List(rows)), err)
	}
	return admin.Plan{Effect: "list the contexts", Run: run}, nil
}

// findAccounts connects only to the contexts that have accounts, all at once.
func findAccounts(ctx context.Context, call *admin.Call) error {
	contexts := call.Core.Contexts(call.Caller)
	errs := make([]error, len(contexts))
	var group sync.WaitGroup
	for i, settings := range contexts {
		if _, has := settings.Connection.(backend.AccountHolder); !has {
			continue
		}
		group.Go(func() {
			finder, err := admin.CapabilityOf[backend.AccountFinder](ctx, call, settings.Name, "name its account")
			if err == nil {
				_, err = finder.FindAccount(ctx)
			}
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", settings.Name, err)
			}
		})
	}
	group.Wait()
	if err := errors.Join(errs...); err != nil {
		return backend.Errorf(backend.Partial, "some accounts are not known: %w", err)
	}
	return nil
}

var stepLayout = admin.Layout[probe.Step]{
	{Title: "STEP", Cell: func(s probe.Step) string { return s.Name }},
	{Title: "OUTCOME", Cell: func(s probe.Step) string { return strings.ReplaceAll(string(s.Outcome), "_", " ") }},
	{
		Title: "COMMANDS", Cell: func(s probe.Step) string { return strings.Join(s.Commands, ", ") },
		Has: func(s probe.Step) bool { return len(s.Commands) > 0 },
	},
	{Title: "DETAIL", Cell: func(s probe.Step) string { return s.Detail }},
}

var contextTest = &admin.Action{
	Command: "context test", Summary: "Connect step by step, and say which step fails and which commands will work",
	Help: "The steps are settings, name, tcp, tls, login and permission. Then each group of commands is allowed, denied or not known. " +
		"Nothing is changed, so what cannot be tried harmlessly is not known.",
	Examples: []string{"context test prod", "context test prod --queue orders", "context test prod -o json"},
	Params: []admin.Param{
		{Name: "name", Type: admin.ContextName, Positional: true, Help: "the context, if not the current one"},
		{
			Name: "queue", Role: admin.Names(admin.OnQueue), Type: admin.QueueName,
			Help: "the queue to try the login's rights on",
		},
	},
	Connects: true, Plan: planContextTest,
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
			prober := probe.New(call.Core.Logger(settings.Type))
			prober.Queue = call.Args.Text("queue")
			steps, err := prober.Run(ctx, settings.Connection)
			if err == nil {
				call.Core.Feeds().Refresh(settings.Name) // the probe has its own connection, and the shared one may be holding back
			}
			return cmp.Or(call.Show(stepLayout.List(steps)), err)
		},
	}, nil
}
