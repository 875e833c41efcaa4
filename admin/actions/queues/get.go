package queues

import (
	"context"
	"errors"
	"fmt"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/intake"
)

const (
	takeMessages = "get messages"
	// settleTimeout bounds a step that goes on after the action was told to stop.
	settleTimeout = 15 * time.Second
	// emptyReceives in a row mean that a queue gives no more. SQS may answer one with nothing though it has messages.
	emptyReceives = 3
)

var receiptsParam = admin.Param{
	Name: "receipt", Role: admin.Receipt, Positional: true, Required: true, Repeated: true,
	Help: "a receipt from get --manual",
}

var onHeld = []admin.ObjectKind{admin.OnMessage}

func isHeld(_ *admin.Core, _ string, args admin.Args) error {
	if !args.Has(receiptsParam.Name) {
		return errors.New("this message is not held; get it with manual set")
	}
	return nil
}

var queueGet = &admin.Action{
	Command: "queue get", Group: admin.Exchange, Label: "get", Key: "r", On: onQueue,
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
		{
			Name: "hold", Type: admin.Duration, Advanced: true, Help: "with --manual: how long; the queue's own time by default",
		},
		pollingParam, admin.NoTrashParam, admin.AsParam, admin.DecodeParam,
	},
	Streams:   true,
	Available: admin.Needs[backend.Receiver](takeMessages),
	Plan:      planQueueGet,
}

var queueConfirm = &admin.Action{
	Command: "queue confirm", Group: admin.Exchange, Label: "confirm", Key: "K", On: onHeld, Available: isHeld,
	Summary:  "Remove messages that get --manual is holding",
	Examples: []string{"queue confirm orders RECEIPT"},
	Params:   []admin.Param{queueParam, receiptsParam},
	Plan:     planSettle("confirm", "confirmed", backend.Receiver.Confirm),
}

var queueRelease = &admin.Action{
	Command: "queue release", Group: admin.Exchange, Label: "release", Key: "U", On: onHeld, Available: isHeld,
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
	list := &kit.MessageList{Call: t.call, Layout: t.layout()}
	result := list.Layout.List
	if t.call.Args.Int("max") == 1 {
		result = func(one []backend.Message) admin.Result { return kit.MessagePage(t.call, list.Layout, one[0]) }
	}
	list.Add(messages...)
	cutShort := t.gather(ctx, list)
	if ctx.Err() != nil {
		cutShort = fmt.Errorf("the messages not shown stay on %s: %w", t.queue, ctx.Err())
	} else if len(list.Gathered) > 0 {
		if err := t.take(ctx, list.Take(), result); err != nil {
			cutShort = err
		}
	}
	if cutShort == nil || t.taken == 0 || backend.KindOf(cutShort) == backend.Partial {
		return cutShort
	}
	return backend.Errorf(backend.Partial, "stopped after %s: %w", admin.Plural(t.taken, "message"), cutShort)
}

// gather adds to the first messages until there are enough or the queue gives no more.
// It takes a long list part by part.
func (t *taker) gather(ctx context.Context, list *kit.MessageList) error {
	most := t.call.Args.Int("max")
	for empty := 0; list.Count < most && empty < emptyReceives; {
		if list.PartIsDue() {
			if err := t.take(ctx, list.Take(), list.Layout.Part); err != nil {
				return err
			}
		}
		if err := list.CheckRoom(); err != nil {
			return err
		}
		more, err := t.intake.Receive(ctx, most-list.Count, 0)
		if err != nil {
			return err
		}
		empty++
		if len(more) > 0 {
			empty = 0
		}
		list.Add(more...)
		t.call.Output.Progress(admin.Progress{
			Done: int64(list.Count), Text: admin.Plural(list.Count, "message") + " received",
		})
	}
	if list.Count < most && backend.FeaturesOf(t.receiver).IsFIFO(t.queue) {
		t.call.Notef("a FIFO queue hides the rest of a group behind the messages held, so %s may have more", t.queue)
	}
	return nil
}

type settleFunc func(receiver backend.Receiver, ctx context.Context, queue string, receipts []string) []error

func planSettle(verb, done string, settle settleFunc) kit.Planner {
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
				return backend.Errorf(backend.Partial, "%d of %d receipts failed: %w", len(failed), len(receipts),
					errors.Join(failed...))
			}
			return err
		}
		return admin.Plan{
			Targets: call.Target(queue, backend.Write), Run: run,
			Effect: fmt.Sprintf("%s %s held from %s", verb, admin.Plural(len(receipts), "message"), kit.Where(call, queue)),
		}, err
	}
}
