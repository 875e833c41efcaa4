package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/node"
)

var nodeRun = &admin.Action{
	Command: "node run", Group: admin.Operate, Hosts: true, Summary: "Run nodes in the foreground", Global: true,
	Help:     "It ends when it is interrupted, or when every node has been stopped or has failed.",
	Examples: []string{"node run orders-out billing-in"},
	Params: []admin.Param{{
		Name: "node", Role: admin.Names(admin.OnNode), Type: admin.NodeName,
		Positional: true, Required: true, Repeated: true, Help: "the nodes",
	}},
	Streams: true, LocalOnly: true,
	Plan: planNodeRun,
}

var nodeStart = &admin.Action{
	Command: "node start", Group: admin.Operate, Label: "start", Key: "s", On: onNode, Bulk: true,
	Common: true, Global: true,
	Summary:   "Start a node in the background",
	Help:      "It returns once the node runs, or with the reason why it cannot.",
	Examples:  []string{"node start orders-out"},
	Params:    []admin.Param{nodeParam},
	Available: nodeIs(isNot(node.Running)),
	Plan:      planNodeStart,
}

var nodeStop = &admin.Action{
	Command: "node stop", Group: admin.Operate, Label: "stop", Key: "S", On: onNode, Bulk: true,
	Common: true, Global: true,
	Summary: "Stop a node, wherever it runs",
	Help: "The node delivers what it can of its reliable messages for five seconds, and puts the rest in the trash. " +
		"A file ledger stays, and senders go on holding messages for a certified listener.",
	Examples:  []string{"node stop billing-in"},
	Params:    []admin.Param{nodeParam},
	Available: nodeIs(isNot(node.Stopped)),
	Plan:      planNodeStop,
}

// planHosting puts before the guard every context that the nodes would use.
func planHosting(call *admin.Call, names ...string) (admin.Plan, error) {
	plan := admin.Plan{Undo: "node stop"}
	if len(names) == 1 {
		plan.Node = names[0]
	}
	for i, name := range names {
		settings, err := call.Core.NodeSettings(name)
		if err != nil {
			return plan, err
		}
		if slices.Contains(names[:i], name) {
			return plan, backend.Errorf(backend.Invalid, "the node %s is named twice", name)
		}
		plan.Targets = append(plan.Targets, nodeTarget(name, backend.Write)...)
		for _, context := range append(settings.Contexts(), settings.ContextName()) {
			if target := (admin.Target{
				Context: context, Object: name, Danger: settings.DangerOn(context),
			}); !slices.Contains(plan.Targets,
				target) {
				plan.Targets = append(plan.Targets, target)
			}
		}
		if settings.UsesFactory() {
			plan.Targets = append(plan.Targets, admin.Target{
				Context: "jndi:" + settings.Connection, Object: name, Danger: backend.Write, Unlisted: true,
			})
		}
		if warning := settings.DiscardsAtStart(); warning != "" {
			plan.Warnings = append(plan.Warnings, warning)
		}
	}
	return plan, nil
}

func planNodeRun(_ context.Context, call *admin.Call) (admin.Plan, error) {
	names := call.Args["node"]
	plan, err := planHosting(call, names...)
	plan.Effect = "run " + strings.Join(names, ", ")
	plan.Run = func(ctx context.Context) error { return runNodes(ctx, call, names) }
	return plan, err
}

// runNodes starts all the nodes or none. From then on one's failure leaves the others running.
func runNodes(ctx context.Context, call *admin.Call, names []string) error {
	type ending struct {
		name string
		err  error
		left node.Leftovers
	}
	ctx, stopAll := context.WithCancel(ctx)
	defer stopAll()
	endings := make(chan ending, len(names))
	var failures []error
	started := 0
	for _, name := range names {
		starting, cancel := context.WithTimeout(ctx, admin.DefaultTimeout)
		hosted, err := call.Core.HostNode(starting, call.Caller, name)
		cancel()
		if err != nil {
			failures = append(failures, err)
			stopAll()
			break
		}
		started++
		call.Notef("%s is running, as process %d", name, os.Getpid())
		context.AfterFunc(ctx, func() { _ = hosted.Stop() }) // Wait has the same error
		go func() { endings <- ending{name, hosted.Wait(), hosted.Leftovers()} }()
	}
	for range started {
		ended := <-endings
		if ended.err != nil {
			failures = append(failures, ended.err)
			call.Notef("%s has failed: %v", ended.name, ended.err)
		} else {
			call.Notef("%s has stopped", ended.name)
		}
		failures = append(failures, tellLeftovers(call, ended.name, ended.left))
	}
	return errors.Join(failures...)
}

func planNodeStart(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	name := call.Args.Text("node")
	if err := checkNodeIsHere(ctx, call.Core, call.Caller, name); err != nil {
		return admin.Plan{}, err
	}
	plan, err := planHosting(call, name)
	plan.Effect = "start " + name
	plan.Run = func(ctx context.Context) error {
		_, status, err := askNode(ctx, call)
		switch {
		case err != nil:
			return err
		case status.State == node.Running:
			call.Notef("%s was running already", name)
		default:
			if err := launchNode(ctx, call, name); err != nil {
				return err
			}
		}
		return showChangedNode(ctx, call)
	}
	return plan, err
}

func planNodeStop(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	client, status, err := askNode(ctx, call)
	name := status.Name
	plan := admin.Plan{
		Targets: nodeTarget(name, backend.Write), Node: name, Effect: "stop " + name, Undo: "node start",
		Run: func(ctx context.Context) error {
			left, err := client.StopAndAccount(ctx, name, call.Caller.User)
			lost := tellLeftovers(call, name, left)
			if err != nil {
				return err
			}
			return cmp.Or(showChangedNode(ctx, call, left.Fields()...), lost)
		},
	}
	if waiting := status.UnprotectedBacklog(); waiting > 0 {
		plan.Targets, plan.Undo = nodeTarget(name, backend.Destroy), ""
		plan.Effect = fmt.Sprintf("stop %s and lose what it cannot deliver of %s, since its context keeps no trash",
			name, admin.Plural(waiting, "waiting message"))
	}
	if held := status.Counter(node.CounterHeld); status.LedgerEndsWithNode() && (held.N > 0 || !held.Known) {
		plan.Targets, plan.Undo = nodeTarget(name, backend.Destroy), ""
		plan.Effect = fmt.Sprintf("stop %s and lose its memory ledger (unconfirmed messages: %s)", name,
			admin.CountCell(held))
	}
	return plan, err
}

// tellLeftovers returns an error for messages that the trash should have taken and could not.
func tellLeftovers(call *admin.Call, name string, left node.Leftovers) error {
	switch {
	case left.Refusal != "":
		return backend.Errorf(backend.Partial, "%s: %s", name, left)
	case left.Trashed > 0:
		restores := "qdesk trash restore " + strings.Join(left.Entries, "; qdesk trash restore ")
		call.Notef("%s: %s; `%s` gets them back", name, left, restores)
	case left.Lost > 0:
		call.Notef("%s: %s", name, left)
	}
	return nil
}

func showChangedNode(ctx context.Context, call *admin.Call, details ...backend.Field) error {
	_, status, err := askNode(ctx, call)
	if err != nil {
		return err
	}
	call.Report(fmt.Sprintf("%s is %s", status.Name, status.State), details...)
	status.Details = append(status.Details, details...)
	return call.Show(admin.Object(status))
}
