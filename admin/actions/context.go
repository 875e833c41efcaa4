package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"qdesk/admin"
	"qdesk/backend"
)

type contextRow struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Address  string `json:"address"`
	ReadOnly bool   `json:"read_only"`
	backend.Account
}

var contextLayout = admin.Layout[contextRow]{
	{Title: "NAME", Cell: func(c contextRow) string { return c.Name }},
	{Title: "TYPE", Cell: func(c contextRow) string { return c.Type }},
	{Title: "READ-ONLY", Cell: func(c contextRow) string { return strconv.FormatBool(c.ReadOnly) }},
	{Title: "ADDRESS", Cell: func(c contextRow) string { return c.Address }},
	{Title: "ACCOUNT", Cell: func(c contextRow) string { return cmp.Or(string(c.ID), backend.UnknownText) }},
}

func contextActions() admin.Table {
	return admin.Table{{
		Command: "context list", Summary: "List the contexts in the settings", Global: true,
		Examples: []string{"context list", "context list --accounts"},
		Params:   []admin.Param{{Name: "accounts", Type: admin.Bool, Help: "log in and ask for the accounts that the settings do not name"}},
		Plan:     planContextList,
	}}
}

func planContextList(_ context.Context, call *admin.Call) (admin.Plan, error) {
	run := func(ctx context.Context) error {
		var err error
		if call.Args.Bool("accounts") {
			err = findAccounts(ctx, call)
		}
		var rows []contextRow
		for _, settings := range call.Core.Contexts(call.Caller) {
			rows = append(rows, contextRow{settings.Name, settings.Type, settings.Connection.Address(), settings.ReadOnly, call.Core.Account(settings.Name)})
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
