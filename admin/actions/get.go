package actions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"qdesk/admin"
	"qdesk/admin/intake"
	"qdesk/backend"
)

const (
	takeMessages = "get messages"
	// settleTimeout bounds a confirm or release that goes on after the action was cancelled.
	settleTimeout = 15 * time.Second
	// emptyReceives in a row mean that a queue gives no more. SQS may answer one with nothing though it has messages.
	emptyReceives = 3
	// maxGetBytes bounds what one get has in memory.
	maxGetBytes = 256 << 20
)

var receiptsParam = admin.Param{
	Name: "receipt", Positional: true, Required: true, Repeated: true, Help: "a receipt from get --manual",
}

var onHeld = []admin.ObjectKind{admin.OnMessage}

func isHeld(_ *admin.Core, _ string, args admin.Args) error {
	if !args.Has(receiptsParam.Name) {
		return errors.New("this message is not held; get it with manual set")
	}
	return nil
}

var queueGet = &admin.Action{
	Command: "queue get", Label: "get", Key: "r", On: onQueue,
	Summary: "Take messages from a queue",
	Help:    "A message is removed only after it has been copied to the trash and printed. With none within the wait, the exit code is 5.",
	Examples: []string{
		"queue get orders --max 10 --wait 20s -o json",
		"queue get orders --manual --hold 5m",
	},
	Params: []admin.Param{
		queueParam,
		{Name: "max", Type: admin.Int, Default: "1", Min: 1, Max: 10_000, Help: "the most messages to take"},
		{Name: "wait", Type: admin.Duration, Default: "1s", Help: "how long to wait for the first one"},
		manualParam,
		{Name: "hold", Type: admin.Duration, Advanced: true, Help: "with --manual: how long; the queue's own time by default"},
		pollingParam, admin.NoTrashParam,
	},
	Streams:   true,
	Available: admin.Needs[backend.Receiver](takeMessages),
	Plan:      planQueueGet,
}

var queueConfirm = &admin.Action{
	Command: "queue confirm", Label: "confirm", Key: "K", On: onHeld, Available: isHeld,
	Summary:  "Remove messages that get --manual is holding",
	Examples: []string{"queue confirm orders RECEIPT"},
	Params:   []admin.Param{queueParam, receiptsParam},
	Plan:     planSettle("confirm", "confirmed", backend.Receiver.Confirm),
}

var queueRelease = &admin.Action{
	Command: "queue release", Label: "release", Key: "U", On: onHeld, Available: isHeld,
	Summary:  "Give back messages that get --manual is holding",
	Examples: []string{"queue release orders RECEIPT"},
	Params:   []admin.Param{queueParam, receiptsParam},
	Plan:     planSettle("release", "released", backend.Receiver.Release),
}

func planQueueGet(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	queue := call.Args.Text("queue")
	t, err := newTaker(ctx, call, queue)
	if err != nil {
		return admin.Plan{}, err
	}
	return t.plan("up to "+admin.Plural(call.Args.Int("max"), "message"), t.get), nil
}

func (t *taker) get(ctx context.Context) error {
	wait := t.call.Args.Duration("wait")
	messages, err := t.await(ctx, t.call.Args.Int("max"), time.Now().Add(wait))
	if err != nil {
		return err
	}
	if len(messages) == 0 {
		return backend.Errorf(backend.NoMessage, "no message on %s within %s", t.queue, wait)
	}
	messages, cutShort := t.gather(ctx, messages)
	if ctx.Err() != nil {
		return fmt.Errorf("the messages stay on %s: %w", t.queue, ctx.Err())
	}
	if err := t.take(ctx, messages, t.layout().List); err != nil || cutShort == nil {
		return err
	}
	return backend.Errorf(backend.Partial, "stopped after %s: %w", admin.Plural(len(messages), "message"), cutShort)
}

// gather adds to the first messages until there are enough or the queue gives no more.
func (t *taker) gather(ctx context.Context, messages []backend.Message) ([]backend.Message, error) {
	most, size := t.call.Args.Int("max"), sizeOf(messages)
	for empty := 0; len(messages) < most && empty < emptyReceives; {
		if size > maxGetBytes {
			return messages, fmt.Errorf("one get takes about %d MiB at most", maxGetBytes>>20)
		}
		more, err := t.intake.Receive(ctx, most-len(messages), 0)
		if err != nil {
			return messages, err
		}
		if empty++; len(more) > 0 {
			empty = 0
		}
		messages, size = append(messages, more...), size+sizeOf(more)
		t.call.Output.Progress(admin.Progress{Done: int64(len(messages)), Text: admin.Plural(len(messages), "message") + " received"})
	}
	if len(messages) < most && intake.IsFIFO(t.queue) {
		t.call.Notef("a FIFO queue hides the rest of a group behind the messages held, so %s may have more", t.queue)
	}
	return messages, nil
}

func sizeOf(messages []backend.Message) (size int) {
	for _, message := range messages {
		size += message.Size()
	}
	return size
}

type settleFunc func(receiver backend.Receiver, ctx context.Context, queue string, receipts []string) []error

func planSettle(verb, done string, settle settleFunc) planner {
	return func(ctx context.Context, call *admin.Call) (admin.Plan, error) {
		receiver, err := admin.Capability[backend.Receiver](ctx, call, takeMessages)
		queue, receipts := call.Args.Text("queue"), call.Args["receipt"]
		run := func(ctx context.Context) error {
			failed := intake.Failures(settle(receiver, ctx, queue, receipts))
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
