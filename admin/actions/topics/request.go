package topics

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

const requestOnTopics = "send requests on topics"

var topicRequest = &admin.Action{
	Command: "topic request", Group: admin.Exchange, Label: "request", Key: "A", On: onTopic,
	Summary: "Publish a request, and wait for the first reply",
	Help: "A listener finds the subject to answer on in details.reply_subject, and replies with topic publish. " +
		"With no reply within the wait, the exit code is 5.",
	Examples: []string{"topic request PRICES.ASK 'sku 7' --wait 2s"},
	Params: []admin.Param{
		topicParam, kit.BodyParam,
		{Name: "wait", Type: admin.Duration, Default: "10s", Help: "how long to wait for the reply"},
		kit.AttrParam, kit.FileParam, kit.FieldParam, kit.TibrvParam, admin.AsParam, admin.DecodeParam,
	},
	Streams:   true,
	Available: admin.Needs[backend.Requester](requestOnTopics),
	Plan:      planTopicRequest,
}

func planTopicRequest(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	draft, err := newTopicDraft(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	requester, err := admin.Capability[backend.Requester](ctx, call, requestOnTopics)
	topic := call.Args.Text("topic")
	run := func(ctx context.Context) error {
		for request, err := range draft.Messages() {
			if err != nil {
				return err
			}
			reply, err := requester.Request(ctx, topic, request.Message, call.Args.Duration("wait"))
			if err != nil {
				return err
			}
			call.Report("a request on " + topic + " was answered")
			if err := call.Show(kit.Reply(call, reply)); err != nil {
				return err
			}
		}
		return nil
	}
	return admin.Plan{
		Targets: call.Target(topic, backend.Write), Effect: "publish a request on " + kit.Where(call, topic), Run: run,
	}, err
}
