package topics

import (
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

var treeLayout = admin.Layout[backend.Topic]{
	{Title: "TOPIC", Cell: func(t backend.Topic) string { return t.Name }},
	{Title: "SUBSCRIBERS", Cell: func(t backend.Topic) string { return admin.CountCell(t.Subscribers) }},
	{Title: "OBJECT", Cell: func(t backend.Topic) string { return t.Details.Get("object").String() }},
}

var topicTree = &admin.Action{
	Command: "topic tree", Summary: "List every node of the topic tree, parents first",
	Examples: []string{"topic tree -c qm1"},
	Params:   []admin.Param{kit.SystemParam},
	Plan:     planTopicTree,
}

func IsSystem(topic backend.Topic) bool { return topic.System }

func planTopicTree(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.TopicTreeReader](ctx, call, "show a topic tree")
	return admin.Plan{
		Targets: call.Target("topics", backend.Read), Effect: "list " + kit.Where(call, "the topic tree"),
		Run: func(ctx context.Context) error {
			topics, err := system.TopicTree(ctx)
			if !call.Args.Bool(kit.SystemParam.Name) {
				topics = slices.DeleteFunc(topics, IsSystem)
			}
			for i := range topics {
				topics[i].Context = call.Context
			}
			return kit.ShowDespitePartial(call, treeLayout.List(topics), err)
		},
	}, err
}
