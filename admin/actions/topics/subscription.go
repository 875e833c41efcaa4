package topics

import (
	"context"
	"fmt"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

const (
	manageSubscriptions = "manage subscriptions"
	// The note after a publish names a few subscriptions, and never holds the command up for long.
	notedSubscriptions = 5
	noteTimeout        = 3 * time.Second
)

var canSubscribe = admin.Needs[backend.Subscriber](manageSubscriptions)

var subscriptionLayout = admin.Layout[backend.Subscription]{
	{Title: "PROTOCOL", Cell: func(s backend.Subscription) string { return s.Protocol }},
	{Title: "ENDPOINT", Cell: func(s backend.Subscription) string { return s.Endpoint }},
	{Title: "BACKLOG", Cell: func(s backend.Subscription) string { return admin.CountCell(s.Backlog) },
		Has: func(s backend.Subscription) bool { return s.Backlog.Known }},
	{Title: "FILTER", Cell: filterCell},
	{Title: "ID", Cell: func(s backend.Subscription) string { return s.ID }},
}

func filterCell(s backend.Subscription) string {
	switch {
	case s.Error != "":
		return backend.UnknownText + " (" + string(s.Error) + ")"
	case s.Filter == "":
		return "none"
	}
	return string(s.Filter)
}

var topicSubscriptions = &admin.Action{
	Command: "topic subscriptions", Group: admin.Inspect, Label: "subscriptions", Key: "u", On: onTopic,
	Summary:   "List a topic's subscriptions with their filters",
	Examples:  []string{"topic subscriptions alerts -c prod"},
	Params:    []admin.Param{topicParam},
	Available: canSubscribe, Plan: planSubscriptions,
}

var topicSubscribe = &admin.Action{
	Command: "topic subscribe", Group: admin.Administer, Label: "subscribe",
	Key: "b", On: []admin.ObjectKind{admin.OnTopic, admin.OnSubscription},
	Summary: "Send a topic's messages to a queue",
	Help:    "On SNS, the queue's policy gains a statement that admits the topic, and keeps all that it has.",
	Examples: []string{
		"topic subscribe alerts --queue pager -c prod",
		`topic subscribe alerts --queue pager -c prod --raw --filter '{"level":["error"]}'`,
	},
	Params: []admin.Param{
		topicParam,
		{
			Name: "queue", Role: admin.Names(admin.OnQueue), Type: admin.QueueName, Required: true,
			Help: "the queue that gets the messages",
		},
		{Name: "filter", Help: "deliver only what matches this: a filter policy in JSON on SNS, a selector on IBM MQ"},
		{Name: "filter-on-body", Type: admin.Bool, Help: "match the filter against the body, not the attributes"},
		{Name: "raw", Type: admin.Bool, Help: "deliver the message without an envelope"},
	},
	Available: canSubscribe, Plan: planSubscribe,
}

var topicUnsubscribe = &admin.Action{
	Command: "topic unsubscribe", Group: admin.Administer, Label: "unsubscribe",
	Key: "ctrl+d", On: []admin.ObjectKind{admin.OnSubscription},
	Summary:  "Remove a subscription",
	Examples: []string{"topic unsubscribe ID -c prod"},
	Params: []admin.Param{{
		Name: "id", Role: admin.RowID, Positional: true, Required: true, Help: "an id from topic subscriptions",
	}},
	Available: canSubscribe, Plan: planUnsubscribe,
}

func planSubscriptions(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.Subscriber](ctx, call, manageSubscriptions)
	topic := call.Args.Text("topic")
	return admin.Plan{
		Targets: call.Target(topic, backend.Read), Effect: "list the subscriptions of " + kit.Where(call, topic),
		Run: func(ctx context.Context) error {
			subscriptions, err := system.Subscriptions(ctx, topic)
			return kit.ShowDespitePartial(call, subscriptionLayout.List(subscriptions), err)
		},
	}, err
}

func planSubscribe(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	topic, args := call.Args.Text("topic"), call.Args
	options := backend.SubscribeOptions{
		Queue: args.Text("queue"), Raw: args.Bool("raw"),
		Filter: args.Text("filter"), FilterOnBody: args.Bool("filter-on-body"),
	}
	if options.FilterOnBody && options.Filter == "" {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "--filter-on-body needs --filter")
	}
	system, err := admin.Capability[backend.Subscriber](ctx, call, manageSubscriptions)
	return admin.Plan{
		Targets: append(call.Target(topic, backend.Write), call.Target(options.Queue, backend.Write)...),
		Undo:    "topic unsubscribe",
		Effect: fmt.Sprintf("subscribe the queue %s to %s, and let the topic send to it", options.Queue,
			kit.Where(call, topic)),
		Run: func(ctx context.Context) error {
			subscription, err := system.Subscribe(ctx, topic, options)
			if err != nil {
				return err
			}
			call.Report(fmt.Sprintf("subscribed %s to %s", options.Queue, topic), backend.Field{
				Name: "id", Value: backend.Text(subscription.ID),
			})
			return call.Show(admin.Object(subscription))
		},
	}, err
}

func planUnsubscribe(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.Subscriber](ctx, call, manageSubscriptions)
	if err != nil {
		return admin.Plan{}, err
	}
	subscription, err := system.InquireSubscription(ctx, call.Args.Text("id"))
	return admin.Plan{
		Targets: call.Target(subscription.Topic, backend.Destroy),
		Effect: fmt.Sprintf("unsubscribe %s from %s", describeSubscription(subscription),
			kit.Where(call, subscription.Topic)),
		Warnings: []string{"What is published from now on never reaches it, even if it subscribes again."},
		Run: func(ctx context.Context) error {
			if err := system.Unsubscribe(ctx, subscription.ID); err != nil {
				return err
			}
			return call.Done(subscription.ID, "unsubscribed %s from %s", subscription.Endpoint, subscription.Topic)
		},
	}, err
}

func describeSubscription(s backend.Subscription) string {
	return fmt.Sprintf("%s (filter: %s)", s.Endpoint, filterCell(s))
}

// noteSubscriptions says who can get a publish, since the system is silent when nobody does.
func noteSubscriptions(ctx context.Context, call *admin.Call, topic string) {
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	system, err := admin.Capability[backend.Subscriber](ctx, call, manageSubscriptions)
	if err != nil {
		return
	}
	subscriptions, err := system.Subscriptions(ctx, topic)
	switch {
	case backend.KindOf(err) == backend.Unsupported:
	case err != nil:
		call.Notef("published, but who subscribes is not known: %v", err)
	case len(subscriptions) == 0:
		call.Notef("%s has no subscriptions, so nobody gets this", topic)
	default:
		var named []string
		for _, subscription := range subscriptions[:min(len(subscriptions), notedSubscriptions)] {
			named = append(named, describeSubscription(subscription))
		}
		if more := len(subscriptions) - len(named); more > 0 {
			named = append(named, fmt.Sprintf("and %d more", more))
		}
		call.Notef("%s has %s: %s", topic, admin.Plural(len(subscriptions), "subscription"), strings.Join(named, ", "))
	}
}
