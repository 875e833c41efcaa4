package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/audit"
	"qdesk/backend"
)

var auditLayout = admin.Layout[audit.Record]{
	{Title: "TIME", Cell: func(r audit.Record) string { return kit.TimeCell(r.Time) }},
	{Title: "USER", Cell: func(r audit.Record) string { return r.User }},
	{Title: "ORIGIN", Cell: func(r audit.Record) string { return r.Origin }},
	{Title: "PHASE", Cell: func(r audit.Record) string { return string(r.Phase) }},
	{Title: "OUTCOME", Cell: func(r audit.Record) string { return r.Outcome }},
	{Title: "COMMAND", Cell: func(r audit.Record) string { return r.Command }},
	{Title: "DETAIL", Cell: func(r audit.Record) string { return cmp.Or(r.Detail, r.Effect) }},
}

var auditShow = &admin.Action{
	Command: "audit", Group: admin.HandOver, Summary: "Show who changed what, and what was refused", Global: true,
	Help:     "To watch it live, use log --follow --source ADMIN.",
	Examples: []string{"audit --since 1d", "audit --user oncall -c prod -o json", "audit --grep 'purge|refused'"},
	Params: []admin.Param{
		{Name: "since", Type: admin.Duration, Advanced: true, Help: "leave out records older than this"},
		{Name: "user", Advanced: true, Help: "only this user"},
		{Name: "grep", Role: admin.Search, Advanced: true, Help: "only records that match this regular expression"},
		{
			Name: "limit", Role: admin.Limit, Type: admin.Int, Default: "200", Min: 1, Max: 100_000, Advanced: true,
			Help: "how many of the newest to show",
		},
	},
	Plan: planAudit,
}

func planAudit(_ context.Context, call *admin.Call) (admin.Plan, error) {
	grep, err := compileGrep(call.Args)
	query := audit.Query{Last: call.Args.Int("limit"), Match: func(r audit.Record) bool {
		covered := call.AllContexts ||
			slices.ContainsFunc(r.Targets, func(t audit.Target) bool { return call.Covers(t.Context) })
		texts := []string{r.Origin, string(r.Phase), r.Outcome, r.Command, r.Effect, r.Detail}
		return covered && cmp.Or(call.Args.Text("user"), r.User) == r.User &&
			(grep == nil || grep.MatchString(strings.Join(texts, "\n")))
	}}
	if call.Args.Has("since") {
		query.Since = time.Now().Add(-call.Args.Duration("since"))
	}
	run := func(context.Context) error {
		records, err := call.Core.ReadAudit(call.Caller, query)
		if len(records) == query.Last {
			call.Notef("these are the newest %d; --limit shows more", query.Last)
		}
		// Nothing can mend such a line, so it must not fail every later call.
		if backend.KindOf(err) == backend.Partial {
			call.Notef("%v", err)
		} else if err != nil {
			return err
		}
		return call.Show(auditLayout.List(records))
	}
	return admin.Plan{Effect: "read the audit", Run: run}, err
}
