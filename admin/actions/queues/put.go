package queues

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

var queuePut = &admin.Action{
	Command: "queue put", Group: admin.Exchange, Label: "put",
	Key: "p", On: []admin.ObjectKind{admin.OnQueue, admin.OnMessage},
	Summary: "Put a message on a queue",
	Examples: []string{
		`queue put orders '{"id": 7}' --attr region=eu --attr tries:Number=1`,
		"queue put orders --file order.xml",
		"queue put orders --lines - < orders.jsonl",
	},
	Params: []admin.Param{
		queueParam, kit.BodyParam, kit.AttrParam, kit.FileParam, kit.GroupParam, kit.DedupParam, kit.LinesParam,
	},
	Streams: true, Common: true,
	Available: admin.Needs[backend.Sender]("put messages"),
	Plan:      planQueuePut,
}

func planQueuePut(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	draft, err := kit.NewDraft(call)
	if err != nil {
		return admin.Plan{}, err
	}
	sender, err := admin.Capability[backend.Sender](ctx, call, "put messages")
	queue := call.Args.Text("queue")
	send := func(ctx context.Context, messages []backend.Message) ([]backend.Sent, error) {
		return sender.Send(ctx, queue, messages)
	}
	return admin.Plan{
		Targets: call.Target(queue, backend.Write), Effect: fmt.Sprintf("put %s on %s", draft, kit.Where(call, queue)),
		Run: func(ctx context.Context) error {
			return draft.Deliver(ctx, kit.Accepted{Context: call.Context, Queue: queue}, send)
		},
	}, err
}
