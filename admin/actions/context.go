package actions

import (
	"context"
	"strconv"

	"qdesk/admin"
)

type contextRow struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Address  string `json:"address"`
	ReadOnly bool   `json:"read_only"`
}

var contextLayout = admin.Layout[contextRow]{
	{Title: "NAME", Cell: func(c contextRow) string { return c.Name }},
	{Title: "TYPE", Cell: func(c contextRow) string { return c.Type }},
	{Title: "READ-ONLY", Cell: func(c contextRow) string { return strconv.FormatBool(c.ReadOnly) }},
	{Title: "ADDRESS", Cell: func(c contextRow) string { return c.Address }},
}

func contextActions() admin.Table {
	return admin.Table{{
		Command: "context list", Summary: "List the contexts in the settings",
		Examples: []string{"context list"},
		Plan:     planContextList,
	}}
}

func planContextList(_ context.Context, call *admin.Call) (admin.Plan, error) {
	run := func(context.Context) error {
		var rows []contextRow
		for _, settings := range call.Core.Contexts(call.Caller) {
			rows = append(rows, contextRow{settings.Name, settings.Type, settings.Connection.Address(), settings.ReadOnly})
		}
		return call.Show(contextLayout.List(rows))
	}
	return admin.Plan{Effect: "list the contexts", Run: run}, nil
}
