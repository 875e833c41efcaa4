package nodes

import (
	"cmp"
	"context"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/node"
)

var propertyLayout = admin.Layout[node.Property]{
	{Title: "NODE", Cell: func(p node.Property) string { return p.Node }},
	{Title: "GROUP", Cell: func(p node.Property) string { return p.Group }},
	{Title: "NAME", Cell: func(p node.Property) string { return p.Name }},
	{Title: "VALUE", Cell: func(p node.Property) string {
		if !p.Value.Known() {
			return backend.UnknownText
		}
		return p.Value.String()
	}},
}

var nodeReport = &admin.Action{
	Command: "node report", Group: admin.Inspect, Label: "report", On: onNode, Global: true,
	Summary:  "Report input and output nodes as mqsireportproperties does",
	Help:     "The groups are Transport, Queue, Listener or Sender, Messages, Advisory, Correspondent and Trace.",
	Examples: []string{"node report", "node report --kind input", "node report orders-out -o json"},
	Params: []admin.Param{
		optionalNodeParam,
		{
			Name: "kind", Choices: []string{string(node.Input), string(node.Output)}, Advanced: true,
			Help: "only nodes of this kind",
		},
	},
	Available: nodeIs(hasSubject),
	Plan: func(_ context.Context, call *admin.Call) (admin.Plan, error) {
		return admin.Plan{
			Targets: nodeTarget("nodes", backend.Read), Effect: "report on nodes", Run: func(ctx context.Context) error {
				statuses, err := reportedNodes(ctx, call)
				if err != nil {
					return err
				}
				var properties []node.Property
				for _, status := range statuses {
					properties = append(properties, status.Properties()...)
				}
				return call.Show(propertyLayout.List(properties))
			},
		}, nil
	},
}

func reportedNodes(ctx context.Context, call *admin.Call) ([]node.Status, error) {
	if call.Args.Text("node") == "" {
		return listNodes(ctx, call)
	}
	_, status, err := askNode(ctx, call)
	return []node.Status{status}, cmp.Or(err, checkNode(status, hasSubject))
}
