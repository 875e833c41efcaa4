// Package nodes declares the actions on nodes and on their ledgers.
package nodes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/activity"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/nodes/node"
)

var (
	nodeParam = admin.Param{
		Name: "node", Role: admin.Names(admin.OnNode), Type: admin.NodeName, Positional: true,
		Required: true, Help: "the node",
	}
	optionalNodeParam = admin.Param{
		Name: "node", Role: admin.Names(admin.OnNode), Type: admin.NodeName, Positional: true, Help: "the node",
	}
	kindParam = admin.Param{
		Name: "kind", Choices: []string{string(node.Input), string(node.Output), string(node.Receive), string(node.Sink)},
		Advanced: true, Help: "only nodes of this kind",
	}
	onNode = []admin.ObjectKind{admin.OnNode}
)

var nodeLayout = admin.Layout[node.Status]{
	{Title: "NAME", Cell: func(s node.Status) string { return s.Name }},
	{Title: "KIND", Cell: func(s node.Status) string { return string(s.Kind) }},
	{Title: "STATE", Cell: func(s node.Status) string { return string(s.State) }},
	{Title: "PID", Cell: func(s node.Status) string { return admin.CountCell(s.PID) }},
	{Title: "SUBJECT", Cell: func(s node.Status) string { return s.Subject }},
	{Title: "DELIVERY", Cell: func(s node.Status) string { return string(s.Delivery) }},
	{Title: "COUNTERS", Cell: countersCell},
	{Title: "ERROR", Cell: func(s node.Status) string { return string(s.Error) }},
}

func countersCell(status node.Status) string {
	words := make([]string, len(status.Counters))
	for i, counter := range status.Counters {
		words[i] = counter.Name + "=" + admin.CountCell(status.Counter(counter.Name))
	}
	return strings.Join(words, " ")
}

// Actions returns the actions on nodes.
func Actions() admin.Table {
	return admin.Table{{
		Command: "node list", Group: admin.Inspect, Summary: "List the nodes with their live counters", Global: true,
		Examples: []string{"node list", "node list orders --kind input -o json"},
		Params:   []admin.Param{kit.PatternParam, kindParam},
		Plan:     planNodeStatus,
	}, {
		Command: "node status", Group: admin.Inspect, Label: "status", Key: "d", On: onNode, Common: true, Global: true,
		Summary:  "Show everything about a node, or list them all",
		Examples: []string{"node status orders-out"},
		Params:   []admin.Param{optionalNodeParam, kindParam},
		Plan:     planNodeStatus,
	}, nodeRun, nodeStart, nodeStop, nodeSend, nodeReport, nodeTrace, nodeMembers, {
		Command: "node advisory", Group: admin.Administer, Aliases: []string{"advisory"}, Label: "advisories",
		Key: "v", On: onNode, Global: true,
		Summary:  "Choose the advisories that a running node logs",
		Help:     "The choice lasts until the node stops. The advisory key of its settings makes one for good.",
		Examples: []string{"node advisory orders-out --types cm --level warn"},
		Params: []admin.Param{
			nodeParam,
			{Name: "types", Choices: activity.Types, Help: "the sources to log"},
			{Name: "level", Choices: activity.Levels, Help: "the least serious class to log"},
		},
		Available: nodeIs(running), Plan: planNodeAdvisory,
	}}
}

// nodeTarget names a node. Nodes belong to the engine, whichever context the call chose.
func nodeTarget(name string, danger backend.Danger) []admin.Target {
	return []admin.Target{{Context: config.Local, Object: name, Danger: danger}}
}

// askNode returns the status of the call's node, and the client to act on it with.
func askNode(ctx context.Context, call *admin.Call) (*node.Client, node.Status, error) {
	client, err := call.Core.Nodes(ctx, call.Caller)
	if err != nil {
		return nil, node.Status{}, err
	}
	status, err := client.Status(ctx, call.Args.Text("node"))
	return client, status, err
}

// askRunningNode is askNode for a node that must meet some conditions, and then be running.
func askRunningNode(
	ctx context.Context, call *admin.Call, conditions ...nodeCondition,
) (*node.Client, node.Status, error) {
	client, status, err := askNode(ctx, call)
	if err := cmp.Or(err, checkNode(status, conditions...)); err != nil {
		return nil, status, err
	}
	switch {
	case status.State == node.Running:
		return client, status, nil
	case status.PID.Known:
		return nil, status, backend.Errorf(backend.Unreachable, "node %s has a host, but: %s", status.Name, status.Error)
	}
	return nil, status, node.NotRunning(status.Name)
}

func planNodeStatus(_ context.Context, call *admin.Call) (admin.Plan, error) {
	if name := call.Args.Text("node"); name != "" {
		return admin.Plan{
			Targets: nodeTarget(name, backend.Read), Effect: "show the status of " + name, Run: func(ctx context.Context) error {
				_, status, err := askNode(ctx, call)
				if err != nil {
					return err
				}
				return call.Show(admin.Object(status))
			},
		}, nil
	}
	unnamed := func(s node.Status) bool { return !kit.IsNamed(call, config.Local, s.Name) }
	return admin.Plan{
		Targets: nodeTarget("nodes", backend.Read), Effect: "list the nodes", Run: func(ctx context.Context) error {
			statuses, err := listNodes(ctx, call)
			if err != nil {
				return err
			}
			if len(statuses) == 0 && !call.Args.Has("kind") {
				noteNoNodes(call)
			} else if statuses = slices.DeleteFunc(statuses, unnamed); len(statuses) == 0 {
				kit.NoteNoMatch(call, "nodes")
			}
			return call.Show(nodeLayout.List(statuses))
		},
	}, nil
}

func noteNoNodes(call *admin.Call) {
	if call.Caller.Remote {
		call.Notef("there are no nodes")
	} else {
		call.Notef("there are no nodes; add one under nodes: in %s", call.Core.Settings().Paths.Settings)
	}
}

// listNodes returns the nodes of the call's kind, or all.
func listNodes(ctx context.Context, call *admin.Call) ([]node.Status, error) {
	client, err := call.Core.Nodes(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	statuses, err := client.List(ctx)
	kind := node.Kind(call.Args.Text("kind"))
	return slices.DeleteFunc(statuses, func(s node.Status) bool { return kind != "" && s.Kind != kind }), err
}

func planNodeAdvisory(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	change := activity.Selection{Types: call.Args.Text("types"), Level: call.Args.Text("level")}
	if change == (activity.Selection{}) {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "there is nothing to change").
			WithHint("give --types, --level or both")
	}
	client, status, err := askRunningNode(ctx, call)
	name := status.Name
	return admin.Plan{
		Targets: nodeTarget(name, backend.Write), Node: name, Undo: "node advisory, with the old values",
		Effect: fmt.Sprintf("have %s log advisories of %s", name, describeSelection(change)),
		Run: func(ctx context.Context) error {
			selection, err := client.SelectAdvisories(ctx, name, change)
			if err != nil {
				return err
			}
			return call.DoneOn(config.Local, name, "%s logs advisories of %s", name, describeSelection(selection))
		},
	}, err
}

func describeSelection(s activity.Selection) string {
	var parts []string
	if s.Types != "" {
		parts = append(parts, "types "+s.Types)
	}
	if s.Level != "" {
		parts = append(parts, "level "+s.Level)
	}
	return strings.Join(parts, " and ")
}
