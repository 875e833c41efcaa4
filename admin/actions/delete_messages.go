package actions

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/admin/transfer"
	"qdesk/admin/trash"
	"qdesk/backend"
)

const noUndo = "There is no undo: the messages are not kept in the trash."

var queueDeleteMessages = &admin.Action{
	Command: "queue delete-messages", Label: "delete", Key: "ctrl+d", On: []admin.ObjectKind{admin.OnMessage},
	Summary: "Move chosen messages from a queue to the trash",
	Examples: []string{
		"queue delete-messages orders 17 18",
		"queue delete-messages orders --jq '.customer == \"test\"' --dry-run",
	},
	Params: []admin.Param{
		queueParam,
		{Name: "id", Positional: true, Repeated: true, Help: "the id of a message"},
		grepParam, jqParam, limitParam, rateParam, scanHoldParam, admin.NoTrashParam,
	},
	Streams: true,
	Plan:    planDeleteMessages,
}

func planDeleteMessages(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	args := call.Args
	if !args.Has("id") && args.Text("grep") == "" && args.Text("jq") == "" && !args.Has("limit") {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "no message is chosen").
			WithHint("give ids, --grep, --jq or --limit; queue purge --drain removes them all")
	}
	return planDiscard(ctx, call, "delete %s from %s")
}

// drainInstead is the command that a plain purge offers, where there is a trash.
func drainInstead(call *admin.Call) []string {
	if bin, _ := call.OpenBin(trash.Origin{}); bin == nil {
		return nil
	}
	return []string{"queue", "purge", call.Args.Text("queue"), "-c", call.Context, "--drain"}
}

// planDrain is a purge that can be undone.
func planDrain(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	plan, err := planDiscard(ctx, call, "drain %s from %s to the trash")
	if err == nil && plan.Undo == "" {
		err = backend.Errorf(backend.Invalid, "the context %s has the trash switched off", call.Context).WithHint("purge without --drain")
	}
	plan.TypeToConfirm = call.Args.Text("queue")
	return plan, err
}

// planDiscard plans a move into the trash. Effect takes the messages and the queue.
func planDiscard(ctx context.Context, call *admin.Call, effect string) (admin.Plan, error) {
	t, err := planFromQueue(ctx, call, backend.Destroy)
	if err != nil {
		return admin.Plan{}, err
	}
	queue := call.Args.Text("queue")
	bin, err := call.OpenBin(trash.QueueOrigin(call.Context, queue))
	if err != nil {
		return admin.Plan{}, err
	}
	if bin != nil {
		t.job.Sink, t.plan.Undo = bin, bin.Undo()
		t.warnOfLoss(t.from)
	} else {
		t.plan.Warnings = append(t.plan.Warnings, noUndo)
	}
	chosen := t.chosen()
	if canLookHarmlessly(ctx, call) {
		chosen, err = t.measure(ctx, bin)
	} else if bin != nil && t.mayOverflow(bin) {
		t.plan.Warnings = append(t.plan.Warnings, "Their size is unknown until they are received. If the trash fills, the rest stay on the queue.")
	}
	plan := t.finish(fmt.Sprintf(effect, chosen, where(call, queue)))
	run := plan.Run
	plan.Run = func(ctx context.Context) error {
		defer closeBin(call, bin)
		return run(ctx)
	}
	return plan, err
}

func canLookHarmlessly(ctx context.Context, call *admin.Call) bool {
	_, err := admin.Capability[backend.Browser](ctx, call, "browse")
	return err == nil
}

// measure counts the chosen messages and checks that they fit in the trash. It
// then limits the job to that many, which is what the operator agrees to.
func (t *transferPlan) measure(ctx context.Context, bin *trash.Bin) (chosen string, err error) {
	var size trash.Size
	counts, err := transfer.Run(ctx, transfer.Job{
		Source: t.job.Source, Match: t.job.Match, Limit: t.job.Limit,
		Sink: transfer.SinkFunc(func(_ context.Context, messages []backend.Message) error {
			size += trash.SizeOf(messages...) // a browse has one batch at a time
			return nil
		}),
	})
	switch {
	case err != nil:
		// Nothing has been done, however far the count came.
		return "", backend.Errorf(backend.Failed, "count the messages: %w", err).WithHint("on a deep queue, raise --timeout or give --limit")
	case t.call.Args.Has("id") && counts.Sent == 0:
		return "", backend.Errorf(backend.NotFound, "none of the chosen messages is on %s", t.source.Name)
	case counts.Sent == 0:
		t.job.Match = func(backend.Message) bool { return false }
	case !t.call.Args.Has("id"):
		t.job.Limit = int(counts.Sent)
	}
	return admin.Plural(counts.Sent, "message"), bin.Fits(size)
}

// mayOverflow reports whether the messages would not fit if each were as large as the queue allows.
func (t *transferPlan) mayOverflow(bin *trash.Bin) bool {
	most := t.total.N
	if t.job.Limit > 0 {
		most = min(most, int64(t.job.Limit))
	}
	return bin.Fits(trash.Size(most*t.source.MaxMessageSize.N)) != nil
}
