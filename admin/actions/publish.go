package actions

import (
	"context"
	"errors"
	"fmt"

	"qdesk/admin"
	"qdesk/backend"
)

var topicPublish = &admin.Action{
	Command: "topic publish", Label: "publish", Key: "p", On: onTopic,
	Summary: "Publish a message on a topic",
	Help: "Success means that the system accepted the message, not that anybody received it. " +
		"On SNS, TOPIC is exactly one of a topic's name or ARN, a target ARN, and a phone number that starts with +.",
	Examples: []string{
		"topic publish ORDERS.NEW 'order 7'",
		"topic publish alerts -c prod --subject 'Disk full' --structure json --file alert.json",
		"topic publish +15555550100 'disk full' -c prod",
	},
	Params: []admin.Param{
		topicParam, bodyParam, attrParam, fileParam, groupParam, dedupParam, linesParam,
		{Name: "subject", Type: admin.Content, Advanced: true, Help: "the subject line, for email subscribers"},
		{Name: "structure", Choices: []string{"json"}, Advanced: true, Help: "json: the body holds a message for each protocol, and a default"},
	},
	Streams:   true,
	Available: admin.Needs[backend.Publisher]("publish"),
	Plan:      planTopicPublish,
}

var topicTail = &admin.Action{
	Command: "topic tail", Label: "tail", Key: "enter", On: onTopic,
	Summary:  "Follow a topic's messages live",
	Examples: []string{"topic tail 'ORDERS.>'", "topic tail ORDERS.NEW --count 5 -o json"},
	Params: []admin.Param{
		topicParam,
		{Name: "count", Type: admin.Int, Min: 1, Advanced: true, Help: "stop after that many messages"},
	},
	Streams:   true,
	Available: admin.Needs[backend.Tailer]("tail topics"),
	Plan:      planTopicTail,
}

func planTopicPublish(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	draft, err := newTopicDraft(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	publishOne, err := publisherFor(ctx, call)
	topic := call.Args.Text("topic")
	publish := func(ctx context.Context, messages []backend.Message) ([]backend.Sent, error) {
		var outcomes []backend.Sent
		for _, message := range messages {
			id, err := publishOne(ctx, topic, message)
			if err != nil {
				return outcomes, err
			}
			outcomes = append(outcomes, backend.Sent{ID: id})
		}
		return outcomes, nil
	}
	return admin.Plan{
		Targets: call.Target(topic, backend.Write), Effect: fmt.Sprintf("publish %s on %s", draft, where(call, topic)),
		Run: func(ctx context.Context) error {
			err := draft.send(ctx, accepted{Context: call.Context, Topic: topic}, publish)
			if err == nil {
				noteSubscriptions(ctx, call, topic)
			}
			return err
		},
	}, err
}

type publishFunc func(ctx context.Context, topic string, message backend.Message) (id string, err error)

func publisherFor(ctx context.Context, call *admin.Call) (publishFunc, error) {
	if !call.Args.Has("subject") && !call.Args.Has("structure") {
		publisher, err := admin.Capability[backend.Publisher](ctx, call, "publish")
		if err != nil {
			return nil, err
		}
		return publisher.Publish, nil
	}
	notifier, err := admin.Capability[backend.Notifier](ctx, call, "publish with --subject or --structure")
	return func(ctx context.Context, topic string, message backend.Message) (string, error) {
		return notifier.Notify(ctx, topic, backend.Notification{Message: message, Subject: call.Args.Text("subject"), PerProtocol: call.Args.Has("structure")})
	}, err
}

func planTopicTail(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	tailer, err := admin.Capability[backend.Tailer](ctx, call, "tail topics")
	if err != nil {
		return admin.Plan{}, err
	}
	topic, cost := call.Args.Text("topic"), tailer.TailCost()
	return admin.Plan{
		Targets: call.Target(topic, cost.Danger), Effect: "tail " + where(call, topic), Warnings: warnings(cost),
		Run: func(ctx context.Context) error {
			tail, err := tailer.Tail(ctx, topic)
			if err != nil {
				return err
			}
			call.Notef("listening on %s", topic)
			return errors.Join(follow(ctx, call, tail), tail.Close())
		},
	}, nil
}

func follow(ctx context.Context, call *admin.Call, tail backend.Tail) error {
	var reported int64
	count := call.Args.Int("count")
	for seen := 0; count == 0 || seen < count; seen++ {
		message, err := tail.Next(ctx)
		if err != nil && ctx.Err() != nil {
			if count > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return backend.Errorf(backend.NoMessage, "%d of %s came within --timeout", seen, admin.Plural(count, "message"))
			}
			return nil
		}
		if err != nil {
			return err
		}
		if dropped := tail.Dropped(); dropped > reported {
			call.Notef("%s dropped so far: they came faster than they could be shown", admin.Plural(dropped, "message"))
			reported = dropped
		}
		if err := call.Show(tailLayout.Stream(message)); err != nil {
			return err
		}
	}
	return nil
}
