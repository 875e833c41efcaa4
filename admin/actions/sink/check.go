// Package sink declares the actions of the JMS sink.
package sink

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/sinkdoc"
)

var sinkCheck = &admin.Action{
	Command: "sink check", Summary: "Check a connections.xml and its JNDI bindings, and show what they resolve to",
	Help: "Every problem is listed with its file and line. Without --connection and --access the whole document is checked. Nothing is connected to.",
	Examples: []string{
		"sink check", "sink check --access orders --schema 'int32 id, rstring name'",
		"sink check --connection-document app/etc/connections.xml --queue ORDERS",
	},
	Params: slices.Concat(sinkDocumentParams, sinkRetryParams),
	// A document names further files of this machine.
	LocalOnly: true,
	Plan:      planSinkCheck,
}

func planSinkCheck(_ context.Context, call *admin.Call) (admin.Plan, error) {
	request, err := sinkRequest(call)
	run := func(context.Context) error {
		all, problems := sinkdoc.Check(request)
		if problems = append(problems, retryProblems(call.Args)...); len(problems) > 0 {
			found := backend.Errorf(backend.Invalid, "found %s", admin.Plural(len(problems), "problem"))
			return cmp.Or(call.Show(sinkProblemLayout.List(problems)), error(found))
		}
		checked := make([]checkedAccess, len(all))
		for i, resolved := range all {
			checked[i] = describeAccess(call, resolved)
		}
		return call.Show(checkedAccessLayout.List(checked))
	}
	return admin.Plan{Effect: "check " + request.Document, Run: run}, err
}

// retryProblems tries each flag alone with the policy, so that one mistake does not hide the other.
func retryProblems(args admin.Args) (problems []sinkdoc.Problem) {
	for _, name := range []string{"reconnection-bound", "period"} {
		if _, err := sinkPolicy(admin.Args{
			name: args[name], "reconnection-policy": args["reconnection-policy"],
		}); err != nil {
			problems = append(problems, sinkdoc.Problem{File: "--" + name, Text: err.Error()})
		}
	}
	return problems
}

var sinkProblemLayout = admin.Layout[sinkdoc.Problem]{
	{Title: "WHERE", Cell: sinkdoc.Problem.Place},
	{Title: "PROBLEM", Cell: func(p sinkdoc.Problem) string { return p.Text }},
}

// checkedAccess is what a run would use.
type checkedAccess struct {
	Access       string           `json:"access"`
	Connection   string           `json:"connection"`
	Class        string           `json:"message_class"`
	Schema       string           `json:"schema"`
	Queue        string           `json:"queue"`
	Topic        string           `json:"topic"`
	QueueManager string           `json:"queue_manager"`
	Delivery     sinkdoc.Delivery `json:"delivery_mode"`
	RFH2         bool             `json:"rfh2"`
	Encoding     int              `json:"encoding"`
	CCSID        int              `json:"ccsid"`
	Priority     int              `json:"priority"`
	ExpiryMillis int64            `json:"expiry_ms"`
	Via          string           `json:"via"`
	User         string           `json:"user"`
	Bindings     string           `json:"bindings"`
}

var checkedAccessLayout = admin.Layout[checkedAccess]{
	{Title: "ACCESS", Cell: func(a checkedAccess) string { return a.Access }},
	{Title: "CONNECTION", Cell: func(a checkedAccess) string { return a.Connection }},
	{Title: "CLASS", Cell: func(a checkedAccess) string { return a.Class }},
	{
		Title: "QUEUE", Cell: func(a checkedAccess) string { return a.Queue },
		Has: func(a checkedAccess) bool { return a.Queue != "" },
	},
	{
		Title: "TOPIC", Cell: func(a checkedAccess) string { return a.Topic },
		Has: func(a checkedAccess) bool { return a.Topic != "" },
	},
	{Title: "DELIVERY", Cell: func(a checkedAccess) string { return string(a.Delivery) }},
	{Title: "VIA", Cell: func(a checkedAccess) string { return a.Via }},
	{Title: "SCHEMA", Cell: func(a checkedAccess) string { return a.Schema }},
}

func describeAccess(call *admin.Call, resolved sinkdoc.Resolved) checkedAccess {
	var columns []string
	for _, column := range resolved.Layout.Columns() {
		columns = append(columns, column.Type.String()+" "+column.Name)
	}
	to := resolved.Destination
	checked := checkedAccess{
		Access: resolved.Access, Connection: resolved.Connection, Class: string(resolved.Layout.Class),
		Schema: strings.Join(columns, ", "),
		Queue:  cmp.Or(call.Args.Text("queue"), to.Queue), Topic: cmp.Or(call.Args.Text("topic"), to.Topic),
		QueueManager: cmp.Or(to.QueueManager, resolved.Factory.QueueManager), Delivery: resolved.Delivery,
		RFH2: to.RFH2, Encoding: to.Encoding, CCSID: to.CCSID, Priority: to.Priority, ExpiryMillis: to.Expiry.Milliseconds(),
		Via: "context " + call.Context, Bindings: resolved.Bindings,
	}
	if resolved.Factory != (sinkdoc.Factory{}) {
		checked.Via, checked.User = describeFactory(resolved.Factory), resolved.User
	}
	return checked
}

func describeFactory(factory sinkdoc.Factory) string {
	switch {
	case factory.Local:
		return "local bindings (a run needs -c)"
	case factory.CCDT == "":
		return fmt.Sprintf("%s at %s", factory.Channel, factory.Connection)
	}
	// The table's URL may hold a password.
	if address, err := url.Parse(factory.CCDT); err == nil {
		address.User, address.RawQuery = nil, ""
		return "channel table " + address.String()
	}
	return "a channel table"
}

// Actions returns the actions of the JMS sink.
func Actions() admin.Table { return admin.Table{sinkCheck, sinkRun} }
