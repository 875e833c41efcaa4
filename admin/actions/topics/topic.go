// Package topics declares the actions on topics and subscriptions.
package topics

import (
	"context"
	"fmt"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/watch"
	"qdesk/backend"
)

var topicParam = admin.Param{
	Name: "topic", Role: admin.Names(admin.OnTopic), Type: admin.TopicName, Positional: true,
	Required: true, Help: "the topic",
}

var onTopic = []admin.ObjectKind{admin.OnTopic}

const (
	administerTopics = "create or delete topics"
	changeTopics     = "change topics"
)

// Layout is the columns of a list of topics. The console knows counts that a listing leaves out.
func Layout(subscribers func(*backend.Topic) backend.Count) admin.Layout[backend.Topic] {
	return admin.Layout[backend.Topic]{
		{Title: "CONTEXT", Place: 1, Shrink: 12, Cell: func(t backend.Topic) string { return t.Context }},
		{Title: "NAME", Place: 2, Pinned: true, SortBy: admin.ByName, Cell: func(t backend.Topic) string { return t.Name }},
		{Title: "SUBSCRIBERS", Place: 3, Priority: 1, Count: subscribers},
	}
}

// optionPlans plans the actions whose parameters are the drivers' options.
type optionPlans struct{ kit.OptionSet }

// Actions returns the actions on topics.
func Actions(drivers []backend.Driver) admin.Table {
	options := optionPlans{
		kit.OptionSet{Drivers: drivers, Of: func(d backend.Driver) []backend.Option { return d.TopicOptions }},
	}
	canAdminister := admin.Needs[backend.TopicAdmin](administerTopics)
	return admin.Table{{
		Command: "topic list", Group: admin.Inspect, Summary: "List topics",
		Examples: []string{"topic list", "topic list alerts -c prod", "topic list 'ORDERS.>'"},
		Params:   []admin.Param{kit.PatternParam, kit.AllContextsParam, kit.SystemParam},
		Plan: func(_ context.Context, call *admin.Call) (admin.Plan, error) {
			layout := Layout(func(t *backend.Topic) backend.Count { return t.Subscribers })
			named := kit.Named(call, watch.On(call.Core).ListTopics, func(t backend.Topic) string { return t.Name })
			return kit.PlanListing(call, "topics", layout.List, kit.HidingSystem(call, named, IsSystem)), nil
		},
	}, {
		Command: "topic inquire", Group: admin.Inspect, Label: "inquire", Key: "d", On: onTopic,
		Summary:  "Show everything about a topic",
		Examples: []string{"topic inquire ORDERS.NEW"},
		Params:   []admin.Param{topicParam},
		Plan:     kit.PlanInquire(topicParam, inquireTopic),
	}, topicTree, topicPublish, topicRequest, topicTail, topicRecord, topicReplay, topicTraffic,
		topicSubscriptions, topicSubscribe, topicUnsubscribe, topicSweep, {
			Command: "topic create", Group: admin.Administer, Label: "create", Key: "a", On: onTopic, Creates: true,
			Summary:   "Create a topic",
			Examples:  []string{"topic create alerts -c prod"},
			Params:    slices.Concat([]admin.Param{topicParam}, options.Params(true)),
			Available: canAdminister, Plan: options.planTopicCreate,
		}, {
			Command: "topic set", Group: admin.Administer, Label: "set", Key: "e", On: onTopic,
			Summary:   "Change a topic's settings",
			Examples:  []string{"topic set alerts -c prod --remove-permission partner"},
			Params:    slices.Concat([]admin.Param{topicParam}, options.Params(false)),
			Available: admin.Needs[backend.TopicSetter](changeTopics), Plan: options.planTopicSet,
		}, {
			Command: "topic delete", Group: admin.Administer, Label: "delete", Key: "ctrl+d", On: onTopic, Bulk: true,
			Summary:   "Delete a topic; on SNS its subscriptions go too",
			Examples:  []string{"topic delete alerts -c prod"},
			Params:    []admin.Param{topicParam},
			Available: canAdminister, Plan: planTopicDelete,
		}}
}

func inquireTopic(ctx context.Context, call *admin.Call, name string) (backend.Topic, error) {
	lister, err := admin.Capability[backend.TopicLister](ctx, call, "list topics")
	if err != nil {
		return backend.Topic{}, err
	}
	topic, err := lister.InquireTopic(ctx, name)
	topic.Context = call.Context
	return topic, err
}

func (s optionPlans) planTopicCreate(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.TopicAdmin](ctx, call, administerTopics)
	name := call.Args.Text("topic")
	options, _ := s.Given(call)
	return admin.Plan{
		Targets: call.Target(name, backend.Write), Effect: "create the topic " + kit.Where(call, name), Undo: "topic delete",
		Run: func(ctx context.Context) error {
			topic, err := system.CreateTopic(ctx, name, options)
			return showChangedTopic(call, "created", topic, err)
		},
	}, err
}

func (s optionPlans) planTopicSet(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.TopicSetter](ctx, call, changeTopics)
	name := call.Args.Text("topic")
	options, changes := s.Given(call)
	if err == nil && len(options) == 0 {
		err = backend.Errorf(backend.Invalid, "there is nothing to change").
			WithHint("qdesk topic set --help lists the settings")
	}
	return admin.Plan{
		Targets: call.Target(name, backend.Write), Undo: "topic set, with the old values",
		Effect: fmt.Sprintf("set the topic %s: %s", kit.Where(call, name), changes),
		Run: func(ctx context.Context) error {
			topic, err := system.SetTopic(ctx, name, options)
			return showChangedTopic(call, "changed", topic, err)
		},
	}, err
}

func showChangedTopic(call *admin.Call, verb string, topic backend.Topic, err error) error {
	if err != nil {
		return err
	}
	topic.Context = call.Context
	call.Report(verb + " " + topic.Name)
	return call.Show(admin.Object(topic))
}

func planTopicDelete(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.TopicAdmin](ctx, call, administerTopics)
	if err != nil {
		return admin.Plan{}, err
	}
	name := call.Args.Text("topic")
	topic, err := inquireTopic(ctx, call, name)
	if backend.KindOf(err) == backend.Denied && topic.Error != "" {
		err = nil // only the count of subscribers is missing
	}
	effect := "delete the topic " + kit.Where(call, name)
	if topic.Subscribers.Known {
		effect += fmt.Sprintf(", which has %s", admin.Plural(topic.Subscribers.N, "subscriber"))
	}
	return admin.Plan{
		Targets: call.Target(name, backend.Destroy), Effect: effect, TypeToConfirm: topic.Name,
		Run: func(ctx context.Context) error {
			if err := system.DeleteTopic(ctx, name); err != nil {
				return err
			}
			return call.Done(name, "deleted %s", name)
		},
	}, err
}

var treeLayout = admin.Layout[backend.Topic]{
	{Title: "TOPIC", Cell: func(t backend.Topic) string { return t.Name }},
	{Title: "SUBSCRIBERS", Cell: func(t backend.Topic) string { return admin.CountCell(t.Subscribers) }},
	{Title: "OBJECT", Cell: func(t backend.Topic) string { return t.Details.Get("object").String() }},
}

var topicTree = &admin.Action{
	Command: "topic tree", Group: admin.Inspect, Summary: "List every node of the topic tree, parents first",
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
