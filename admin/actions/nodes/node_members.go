package nodes

import (
	"context"
	"strconv"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/distributed"
)

var memberLayout = admin.Layout[distributed.Report]{
	{Title: "NAME", Cell: func(m distributed.Report) string { return m.Name }},
	{Title: "ROLE", Cell: func(m distributed.Report) string { return string(m.Role) }},
	{Title: "WEIGHT", Cell: func(m distributed.Report) string { return strconv.Itoa(m.WorkerWeight) }},
	{Title: "SCHED WEIGHT", Cell: func(m distributed.Report) string { return strconv.Itoa(m.SchedulerWeight) }},
	{
		Title: "HELD",
		Cell:  func(m distributed.Report) string { return strconv.Itoa(m.Held) + "/" + strconv.Itoa(m.WorkerTasks) },
	},
	{Title: "DONE", Cell: func(m distributed.Report) string { return strconv.FormatInt(m.Done, 10) }},
	{Title: "HEARD", Cell: func(m distributed.Report) string {
		return max(time.Since(m.Heard), 0).Round(time.Second).String() + " ago"
	}},
	{Title: "HOST", Cell: func(m distributed.Report) string { return m.Host }},
}

var nodeMembers = &admin.Action{
	Command: "node members", Group: admin.Inspect, Label: "members", Key: "m", On: onNode, Global: true,
	Summary:   "List the members and the scheduler of a node's distributed queue",
	Help:      "The figures are those of each member's last heartbeat. The node itself need not be running.",
	Examples:  []string{"node members billing-1"},
	Params:    []admin.Param{nodeParam},
	Available: nodeIs(isMember),
	Plan:      planNodeMembers,
}

func planNodeMembers(_ context.Context, call *admin.Call) (admin.Plan, error) {
	name := call.Args.Text("node")
	return admin.Plan{
		Targets: nodeTarget(name, backend.Read), Effect: "list the members of the queue of " + name,
		Run: func(ctx context.Context) error {
			client, err := call.Core.Nodes(ctx, call.Caller)
			if err != nil {
				return err
			}
			members, err := client.Members(ctx, name)
			if err != nil {
				return err
			}
			if len(members) == 0 {
				call.Notef("no member is running")
			}
			return call.Show(memberLayout.List(members))
		},
	}, nil
}
