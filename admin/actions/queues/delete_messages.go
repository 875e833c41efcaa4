package queues

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/trash"
)

var queueDeleteMessages = &admin.Action{
	Command: "queue delete-messages", Group: admin.Repair, Label: "delete",
	Key: "ctrl+d", On: []admin.ObjectKind{admin.OnMessage},
	Summary: "Move chosen messages from a queue to the trash",
	Examples: []string{
		"queue delete-messages orders 17 18",
		"queue delete-messages orders --id 17",
		"queue delete-messages orders --jq '.customer == \"test\"' --dry-run",
	},
	Params: []admin.Param{
		queueParam,
		{Name: "id", Flag: "id", Role: admin.RowID, Positional: true, Repeated: true, Help: "the id of a message"},
		kit.GrepParam, kit.JQParam, kit.CauseParam, kit.ByParam, limitParam, admin.AsParam, rateParam, scanHoldParam,
		inFlightParam, admin.NoTrashParam,
	},
	Streams: true,
	Plan:    planDeleteMessages,
}

func planDeleteMessages(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	args := call.Args
	if !args.Has("id") && kit.FilterWords(args) == "" && !args.Has("limit") {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "no message is chosen").
			WithHint("give ids, --grep, --jq, --cause or --limit; queue purge --drain removes them all")
	}
	return planDiscard(ctx, call, "delete %s from %s")
}

// planToTrash starts the plan of a move into the trash, or to nowhere if no copy is wanted.
func planToTrash(ctx context.Context, call *admin.Call) (*transferPlan, error) {
	t, err := planFromQueue(ctx, call, backend.Destroy)
	if err != nil {
		return nil, err
	}
	if t.bin, err = call.OpenBin(trash.QueueOrigin(call.Context, call.Args.Text("queue"))); err != nil {
		return nil, err
	}
	if t.bin == nil {
		t.warn(kit.NoUndo)
		return t, nil
	}
	t.spec.Destination, t.spec.SentWord, t.plan.Undo = t.bin, "copied to the trash", t.bin.Undo()
	t.warnOfLoss(t.from)
	if t.received && t.mayOverflow() {
		t.warn("Their size is unknown until they are received. If the trash fills, the rest stay on the queue.")
	}
	return t, nil
}

// planDiscard plans the deletion of chosen messages. Effect takes the messages and the queue.
func planDiscard(ctx context.Context, call *admin.Call, effect string) (admin.Plan, error) {
	t, err := planToTrash(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	if err := t.survey(ctx); err != nil {
		return admin.Plan{}, err
	}
	return t.finish(fmt.Sprintf(effect, t.chosen(), kit.Where(call, call.Args.Text("queue")))), t.keepToCensus()
}

// keepToCensus limits the job to as many messages as were counted, which is what the operator agrees to.
func (t *transferPlan) keepToCensus() error {
	switch c := t.census; {
	case c == nil:
	case !c.whole:
		return backend.Errorf(backend.Failed, "the messages could not be counted in time").
			WithHint("on a deep queue, raise --timeout or give --limit")
	case t.call.Args.Has("id") && c.chosen == 0:
		return backend.Errorf(backend.NotFound, "none of the chosen messages is on %s", t.source.Name)
	case c.chosen == 0:
		match := t.spec.Match
		t.spec.Match = func(message backend.Message) (_ bool, err error) {
			if match != nil {
				_, err = match(message) // for its misses
			}
			return false, err
		}
	case !t.call.Args.Has("id"):
		t.spec.Limit = int(c.chosen)
	}
	return nil
}

// mayOverflow reports whether the messages would not fit if each were as large as the queue allows.
func (t *transferPlan) mayOverflow() bool {
	most := t.total.N
	if t.spec.Limit > 0 {
		most = min(most, int64(t.spec.Limit))
	}
	return t.bin.Fits(trash.Size(most*t.source.MaxMessageSize.N)) != nil
}
