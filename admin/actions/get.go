package actions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/backend"
)

const (
	takeMessages = "get messages"
	// settleTimeout bounds a confirm or release that goes on after the action was cancelled.
	settleTimeout = 15 * time.Second
)

var receiptsParam = admin.Param{
	Name: "receipt", Positional: true, Required: true, Repeated: true, Help: "a receipt from get --manual",
}

var queueGet = &admin.Action{
	Command: "queue get", Label: "get", Key: "r", On: onQueue,
	Summary: "Take messages from a queue",
	Help:    "A message is removed only after it has been printed. With none within the wait, the exit code is 5.",
	Examples: []string{
		"queue get orders --max 10 --wait 20s -o json",
		"queue get orders --manual",
	},
	Params: []admin.Param{
		queueParam,
		{Name: "max", Type: admin.Int, Default: "1", Min: 1, Max: 10_000, Help: "the most messages to take"},
		{Name: "wait", Type: admin.Duration, Default: "1s", Help: "how long to wait for the first one"},
		{Name: "manual", Type: admin.Bool, Help: "only hold the messages, until queue confirm or queue release"},
	},
	Streams:   true,
	Available: admin.Needs[backend.Receiver](takeMessages),
	Plan:      planQueueGet,
}

var queueConfirm = &admin.Action{
	Command: "queue confirm", Summary: "Remove messages that get --manual is holding",
	Examples: []string{"queue confirm orders RECEIPT"},
	Params:   []admin.Param{queueParam, receiptsParam},
	Plan:     planSettle("confirm", "confirmed", backend.Receiver.Confirm),
}

var queueRelease = &admin.Action{
	Command: "queue release", Summary: "Give back messages that get --manual is holding",
	Examples: []string{"queue release orders RECEIPT"},
	Params:   []admin.Param{queueParam, receiptsParam},
	Plan:     planSettle("release", "released", backend.Receiver.Release),
}

func planQueueGet(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	receiver, err := admin.Capability[backend.Receiver](ctx, call, takeMessages)
	queue, most := call.Args.Text("queue"), admin.Plural(call.Args.Int("max"), "message")
	plan := admin.Plan{
		Targets: call.Target(queue, backend.Write), Effect: fmt.Sprintf("take up to %s off %s", most, where(call, queue)),
		Run: func(ctx context.Context) error { return get(ctx, call, receiver, queue) },
	}
	if call.Args.Bool("manual") {
		plan.Effect, plan.Undo = fmt.Sprintf("hold up to %s of %s", most, where(call, queue)), "queue release"
	}
	return plan, err
}

func get(ctx context.Context, call *admin.Call, receiver backend.Receiver, queue string) error {
	wait := call.Args.Duration("wait")
	ctx, cancel := context.WithTimeout(ctx, wait+admin.DefaultTimeout)
	defer cancel()
	messages, err := receiver.Receive(ctx, queue, backend.ReceiveOptions{Max: call.Args.Int("max"), Wait: wait})
	if err != nil {
		return err
	}
	if len(messages) == 0 {
		return backend.Errorf(backend.NoMessage, "no message on %s within %s", queue, wait)
	}
	receipts := make([]string, len(messages))
	for i, message := range messages {
		receipts[i] = message.Receipt
	}
	manual, layout := call.Args.Bool("manual"), heldLayout
	if !manual {
		layout = messageLayout
		for i := range messages {
			messages[i].Receipt = ""
		}
	}
	showErr := call.Show(layout.List(messages))

	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	switch {
	case showErr != nil:
		receiver.Release(ctx, queue, receipts) // what is not released comes back when its hold ends
		return fmt.Errorf("the messages could not be shown, so they stay on %s: %w", queue, showErr)
	case manual:
		call.Report(fmt.Sprintf("holding %s of %s", admin.Plural(len(messages), "message"), queue))
		return nil
	}
	failed := failures(receiver.Confirm(ctx, queue, receipts))
	call.Report(fmt.Sprintf("took %s off %s", admin.Plural(len(messages)-len(failed), "message"), queue))
	if len(failed) > 0 {
		return backend.Errorf(backend.Partial, "%d of the messages shown may still be on %s, and would come again: %w", len(failed), queue, failed[0])
	}
	return nil
}

func failures(errs []error) []error {
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

type settleFunc func(receiver backend.Receiver, ctx context.Context, queue string, receipts []string) []error

func planSettle(verb, done string, settle settleFunc) func(context.Context, *admin.Call) (admin.Plan, error) {
	return func(ctx context.Context, call *admin.Call) (admin.Plan, error) {
		receiver, err := admin.Capability[backend.Receiver](ctx, call, takeMessages)
		queue, receipts := call.Args.Text("queue"), call.Args["receipt"]
		run := func(ctx context.Context) error {
			failed := failures(settle(receiver, ctx, queue, receipts))
			if len(failed) == len(receipts) {
				return failed[0]
			}
			err := call.Done(queue, "%s %s", done, admin.Plural(len(receipts)-len(failed), "message"))
			if len(failed) > 0 {
				return backend.Errorf(backend.Partial, "%d of %d receipts failed: %w", len(failed), len(receipts), errors.Join(failed...))
			}
			return err
		}
		return admin.Plan{
			Targets: call.Target(queue, backend.Write), Run: run,
			Effect: fmt.Sprintf("%s %s held from %s", verb, admin.Plural(len(receipts), "message"), where(call, queue)),
		}, err
	}
}
