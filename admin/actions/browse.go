package actions

import (
	"context"

	"qdesk/admin"
	"qdesk/backend"
)

const browseQueues = "look at messages without taking them"

var queueBrowse = &admin.Action{
	Command: "queue browse", Label: "messages", Key: "enter", On: onQueue,
	Summary:  "Look at a queue's messages without taking them",
	Examples: []string{"queue browse orders --limit 20"},
	Params: []admin.Param{
		queueParam,
		{Name: "limit", Type: admin.Int, Default: "100", Min: 1, Max: 100_000, Help: "the most messages to show"},
	},
	Available: admin.Needs[backend.Browser](browseQueues),
	Plan:      planQueueBrowse,
}

func planQueueBrowse(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	browser, err := admin.Capability[backend.Browser](ctx, call, browseQueues)
	queue, limit := call.Args.Text("queue"), call.Args.Int("limit")
	run := func(ctx context.Context) error {
		var messages []backend.Message
		for message, err := range browser.Browse(ctx, queue) {
			if err != nil {
				return err
			}
			if len(messages) == limit {
				call.Notef("these are the first %d; %s holds more", limit, queue)
				break
			}
			messages = append(messages, message)
		}
		return call.Show(messageLayout.List(messages))
	}
	return admin.Plan{Targets: call.Target(queue, backend.Read), Effect: "browse " + where(call, queue), Run: run}, err
}
