package queues

import (
	"context"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

const (
	listHandles   = "say who has a queue open"
	inhibitQueues = "inhibit puts or gets"
)

var handleLayout = admin.Layout[backend.QueueHandle]{
	{Title: "APPLICATION", Cell: func(h backend.QueueHandle) string { return h.Application }},
	{Title: "USER", Cell: func(h backend.QueueHandle) string { return admin.TextCell(h.User) }},
	{Title: "PID", Cell: func(h backend.QueueHandle) string { return admin.CountCell(h.PID) }},
	{Title: "ACCESS", Cell: func(h backend.QueueHandle) string { return h.Access }},
	{Title: "CHANNEL", Cell: func(h backend.QueueHandle) string { return string(h.Channel) }},
	{Title: "CONNECTION", Cell: func(h backend.QueueHandle) string { return string(h.Connection) }},
}

var queueHandles = &admin.Action{
	Command: "queue handles", Group: admin.Inspect, Key: "H", On: onQueue,
	Summary:   "Show who has a queue open",
	Examples:  []string{"queue handles ORDERS -c qm1"},
	Params:    []admin.Param{queueParam},
	Available: admin.Needs[backend.HandleLister](listHandles), Plan: planQueueHandles,
}

var queueInhibit = &admin.Action{
	Command: "queue inhibit", Group: admin.Administer, Key: "I", On: onQueue,
	Summary:  "Make a queue refuse puts or gets, or take them again",
	Examples: []string{"queue inhibit ORDERS --put -c qm1", "queue inhibit ORDERS --put=false -c qm1"},
	Params: []admin.Param{
		queueParam,
		{Name: "put", Type: admin.Bool, Help: "refuse puts", Off: "allows them again"},
		{Name: "get", Type: admin.Bool, Help: "refuse gets and browses", Off: "allows them again"},
	},
	Available: admin.Needs[backend.Inhibitor](inhibitQueues), Plan: planQueueInhibit,
}

func planQueueHandles(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.HandleLister](ctx, call, listHandles)
	name := call.Args.Text("queue")
	return admin.Plan{
		Targets: call.Target(name, backend.Read), Effect: "list who has " + kit.Where(call, name) + " open",
		Run: func(ctx context.Context) error {
			handles, err := system.QueueHandles(ctx, name)
			return kit.ShowDespitePartial(call, handleLayout.List(handles), err)
		},
	}, err
}

func planQueueInhibit(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.Inhibitor](ctx, call, inhibitQueues)
	if err != nil {
		return admin.Plan{}, err
	}
	var changes []string
	side := func(name string) *bool {
		inhibit, given := backend.Options(call.Args).Bool(name)
		if !given {
			return nil
		}
		changes = append(changes, map[bool]string{true: "refuse ", false: "allow "}[inhibit]+name+"s")
		return &inhibit
	}
	options := system.InhibitOptions(side("put"), side("get"))
	if len(options) == 0 {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "give --put, --get or both").
			WithHint("--put=false allows puts again")
	}
	return planQueueChange(ctx, call, options, strings.Join(changes, ", "))
}
