package topics

import (
	"context"
	"errors"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

var topicTail = &admin.Action{
	Command: "topic tail", Label: "tail", Key: "enter", On: onTopic, Look: true, Follows: true,
	Summary:  "Follow a topic's messages live",
	Examples: []string{"topic tail 'ORDERS.>'", "topic tail ORDERS.NEW --count 5 -o json"},
	Params: []admin.Param{
		topicParam,
		{Name: "count", Type: admin.Int, Min: 1, Advanced: true, Help: "stop after that many messages"},
		admin.AsParam, admin.DecodeParam,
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
	topic, cost := call.Args.Text("topic"), backend.FeaturesOf(tailer).TailCost
	return admin.Plan{
		Targets: call.Target(topic, cost.Danger), Effect: "tail " + kit.Where(call, topic), Warnings: kit.Warnings(cost),
		Run: func(ctx context.Context) error {
			tail, err := tailer.Tail(ctx, topic)
			if err != nil {
				return err
			}
			call.Notef("listening on %s", topic)
			return errors.Join(followTail(ctx, call, tail), tail.Close())
		},
	}, nil
}

// followTail says what is missed as it happens, and ends as partial if anything was.
func followTail(ctx context.Context, call *admin.Call, tail backend.Tail) error {
	stopWatching := backend.WatchLoss(tail, func(_, total backend.Loss) { call.Notef("missed so far: %s", total) })
	shown, err := showTail(ctx, call, tail)
	loss := stopWatching()
	if loss == (backend.Loss{}) || err != nil && backend.KindOf(err) != backend.NoMessage {
		return err
	}
	return backend.Errorf(backend.Partial, "%s shown; missed: %s", admin.Plural(shown, "message"), loss).
		WithHint("a tail gets only what it is connected for and keeps up with; a queue or a certified listener misses nothing")
}

func showTail(ctx context.Context, call *admin.Call, tail backend.Tail) (shown int, _ error) {
	for count := call.Args.Int("count"); count == 0 || shown < count; shown++ {
		message, err := tail.Next(ctx)
		if err != nil && ctx.Err() != nil {
			if count > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return shown, backend.Errorf(backend.NoMessage, "%d of %s came within --timeout", shown, admin.Plural(count, "message"))
			}
			return shown, nil
		}
		if err == nil {
			err = call.Show(kit.TailLayout(call).Stream(message))
		}
		if err != nil {
			return shown, err
		}
	}
	return shown, nil
}
