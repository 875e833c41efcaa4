package queues

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

var lookedQueueParam = admin.Param{
	Name: "queue", Role: admin.Names(admin.OnQueue), Type: admin.QueueName, Positional: true,
	Help: "the queue; with --from-file, only to choose the format",
}

// planRead starts the plan of a transfer that only reads, a queue or a dump, and says what it reads.
func planRead(ctx context.Context, call *admin.Call) (t *transferPlan, where string, err error) {
	switch name := call.Args.Text(kit.FromFileParam.Name); {
	case name != "":
		t, err = newTransfer(call)
		t.spec.Source, t.source.Name = transfer.FromMessages(kit.MessagesOfFile(call, name)), name
		where = name
	case call.Args.Text("queue") == "":
		return nil, "", backend.Errorf(backend.Invalid, "QUEUE is missing").WithHint("usage: qdesk %s", call.Action.Usage())
	default:
		if t, err = planFromQueue(ctx, call, backend.Read); err != nil {
			return nil, "", err
		}
		where = kit.Where(call, t.source.Name)
	}
	return t, where, err
}

// planLook is planRead for a transfer whose messages are only shown.
func planLook(ctx context.Context, call *admin.Call) (t *transferPlan, where string, err error) {
	if t, where, err = planRead(ctx, call); err != nil {
		return nil, "", err
	}
	if t.mayDeadLetter() {
		t.spec.Planned.N = t.total.N
	}
	t.spec.TakesUnreadable = true
	t.tellFilter()
	return t, where, nil
}
