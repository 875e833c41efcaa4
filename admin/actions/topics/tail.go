package topics

import (
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

var topicTail = &admin.Action{
	Command: "topic tail", Group: admin.Inspect, Label: "tail", Key: "enter", On: onTopic, Look: true, Follows: true,
	Summary:  "Follow a topic's messages live",
	Help:     "Where the system does not say when a message was sent, its time is that of its arrival.",
	Examples: []string{"topic tail 'ORDERS.>'", "topic tail ORDERS.NEW --jq '.qty > 100' --count 5 -o json"},
	Params: slices.Concat(
		[]admin.Param{topicParam, countParam}, kit.FilterParams, []admin.Param{admin.AsParam, admin.DecodeParam},
	),
	Streams:   true,
	Available: canTail,
	Plan:      planTopicTail,
}

func planTopicTail(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	filter, err := newChooser(call)
	if err != nil {
		return admin.Plan{}, err
	}
	topic, layout := call.Args.Text("topic"), kit.TailLayout(call)
	return planListening(ctx, call, topic, "tail "+kit.Where(call, topic),
		func(ctx context.Context, tail backend.Tail) error {
			call.Notef("listening on %s", topic)
			f := follower{
				chooser: filter, take: func(message backend.Message) error { return call.Show(layout.Stream(message)) },
			}
			if err := f.follow(ctx, tail); err != nil {
				return err
			}
			return f.outcome(ctx, "shown")
		})
}
