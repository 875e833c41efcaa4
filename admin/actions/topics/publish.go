package topics

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

var topicPublish = &admin.Action{
	Command: "topic publish", Group: admin.Exchange, Label: "publish", Key: "p", On: onTopic,
	Summary: "Publish a message on a topic",
	Help: "Success means that the system accepted the message, not that anybody received it. " +
		"On SNS, TOPIC is exactly one of a topic's name or ARN, a target ARN, and a phone number that starts with +.",
	Examples: []string{
		"topic publish ORDERS.NEW 'order 7'",
		"topic publish ORDERS.NEW --field customer=Ada --field qty:I32=5",
		"topic publish alerts -c prod --subject 'Disk full' --structure json --file alert.json",
		"topic publish +15555550100 'disk full' -c prod",
	},
	Params: []admin.Param{
		topicParam, kit.BodyParam, kit.AttrParam.WithRole(admin.Attributes), kit.FileParam, kit.FieldParam, kit.TibrvParam,
		kit.GroupParam.WithRole(admin.Group), kit.DedupParam, kit.LinesParam,
		{Name: "subject", Type: admin.Content, Advanced: true, Help: "the subject line, for email subscribers"},
		{
			Name: "structure", Choices: []string{"json"}, Advanced: true,
			Help: "json: the body holds a message for each protocol, and a default",
		},
	},
	Streams:   true,
	Available: admin.Needs[backend.Publisher]("publish"),
	Plan:      planTopicPublish,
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
			sent := publishOne(ctx, topic, message)
			if sent.Err != nil {
				return outcomes, sent.Err
			}
			outcomes = append(outcomes, sent)
		}
		return outcomes, nil
	}
	return admin.Plan{
		Targets: call.Target(topic, backend.Write), Effect: fmt.Sprintf("publish %s on %s", draft, kit.Where(call, topic)),
		Run: func(ctx context.Context) error {
			err := draft.Deliver(ctx, kit.Accepted{Context: call.Context, Topic: topic}, publish)
			if err == nil {
				noteSubscriptions(ctx, call, topic)
			}
			return err
		},
	}, err
}

type publishFunc func(ctx context.Context, topic string, message backend.Message) backend.Sent

func publisherFor(ctx context.Context, call *admin.Call) (publishFunc, error) {
	if !call.Args.Has("subject") && !call.Args.Has("structure") {
		publisher, err := admin.Capability[backend.Publisher](ctx, call, "publish")
		return func(ctx context.Context, topic string, message backend.Message) backend.Sent {
			return backend.Publish(ctx, publisher, topic, message)
		}, err
	}
	notifier, err := admin.Capability[backend.NotificationSender](ctx, call, "publish with --subject or --structure")
	return func(ctx context.Context, topic string, message backend.Message) backend.Sent {
		return notifier.SendNotification(ctx, topic, backend.Notification{
			Message: message, Subject: call.Args.Text("subject"), PerProtocol: call.Args.Has("structure"),
		})
	}, err
}

// newTopicDraft refuses the parts of a message that the system would leave out.
func newTopicDraft(ctx context.Context, call *admin.Call) (kit.Draft, error) {
	d, err := kit.NewDraft(call)
	if err != nil || len(d.Template.Attributes) == 0 && d.Template.GroupID == "" && d.Template.DedupID == "" {
		return d, err
	}
	conn, err := call.Conn(ctx, call.Context)
	if drops := backend.FeaturesOf(conn).Drops; drops.Topic&backend.AttributesPart != 0 {
		return d, backend.Errorf(backend.Invalid, "--attr, --group and --dedup-id cannot travel: %s", drops.Why).
			WithHint("put the values in the body")
	}
	return d, err
}
