package actions

import (
	"context"
	"errors"

	"qdesk/admin"
	"qdesk/backend"
)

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
			return errors.Join(showTail(ctx, call, tail), tail.Close())
		},
	}, nil
}

func showTail(ctx context.Context, call *admin.Call, tail backend.Tail) error {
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
