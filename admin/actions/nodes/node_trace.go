package nodes

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/nodes/node"
)

var nodeTrace = &admin.Action{
	Command: "node trace", Group: admin.Administer, Label: "trace", On: onNode, Global: true,
	Summary:  "Switch a running node's user or service trace",
	Help:     "A trace goes to the activity log, with source TRACE, until the node stops. It never holds a body or an attribute.",
	Examples: []string{"node trace billing-in --user --service", "node trace billing-in --off"},
	Params: []admin.Param{
		nodeParam,
		{Name: "user", Type: admin.Bool, Help: "follow each message to its outcome"},
		{Name: "service", Type: admin.Bool, Help: "show the node's own steps, and how long they take"},
		{Name: "off", Type: admin.Bool, Help: "switch off the traces named, or both"},
	},
	Available: nodeIs(hasSubject, running),
	Plan:      planNodeTrace,
}

func planNodeTrace(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	which, off := node.Trace{User: call.Args.Bool("user"), Service: call.Args.Bool("service")}, call.Args.Bool("off")
	position := "on"
	if off {
		position = "off"
	}
	if which == (node.Trace{}) {
		if !off {
			return admin.Plan{}, backend.Errorf(backend.Invalid, "there is nothing to change").
				WithHint("give --user, --service or --off")
		}
		which = node.Trace{User: true, Service: true}
	}
	client, status, err := askRunningNode(ctx, call, hasSubject)
	name := status.Name
	return admin.Plan{
		Targets: nodeTarget(name, backend.Write), Node: name, Undo: "node trace",
		Effect: fmt.Sprintf("switch %s the %s of %s", position, which, name),
		Run: func(ctx context.Context) error {
			now, err := client.SwitchTrace(ctx, name, which, !off)
			if err != nil {
				return err
			}
			return call.DoneOn(config.Local, name, "%s logs %s", name, now)
		},
	}, err
}
