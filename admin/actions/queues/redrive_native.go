package queues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

// redriveBackOff spaces the looks at a task, since each is billed.
var redriveBackOff = backend.BackOff{First: 100 * time.Millisecond, Most: 2 * time.Second}

// redriveMisses is how many looks in a row may fail before qdesk stops watching.
const redriveMisses = 5

// nativeRedrive is a redrive that the system runs and qdesk watches.
type nativeRedrive struct {
	call   *admin.Call
	system backend.Redriver
	queue  string
	task   backend.RedriveTask
}

func planNativeRedrive(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.Redriver](ctx, call, "redrive natively")
	if err != nil {
		return admin.Plan{}, err
	}
	r := &nativeRedrive{call: call, system: system, queue: call.Args.Text("queue")}
	queue, err := inquireQueue(ctx, call, r.queue)
	if err != nil {
		return admin.Plan{}, err
	}
	if r.task, err = system.LatestRedrive(ctx, r.queue); err != nil {
		return admin.Plan{}, err
	}
	plan := admin.Plan{
		Targets: call.Target(r.queue, backend.Write), Ask: true, Run: r.watch,
		Source:   &admin.Target{Context: call.Context, Object: queue.Name},
		Warnings: []string{"Stopping qdesk cancels the redrive. What has moved by then stays moved."},
	}
	if r.task.State.Active() {
		plan.Effect = fmt.Sprintf("follow the redrive of %s that is running already, with its own destination and rate: %d moved to %s",
			kit.Where(call, r.queue), r.task.Moved, redriveDestination(string(r.task.Destination)))
		return plan, nil
	}
	options := backend.RedriveOptions{Destination: call.Args.Text("to"), Rate: call.Args.Int("rate")}
	if options.Destination != "" {
		if _, err := inquireQueue(ctx, call, options.Destination); err != nil {
			return admin.Plan{}, err
		}
		plan.Targets = append(plan.Targets, call.Target(options.Destination, backend.Write)...)
	}
	plan.Effect = fmt.Sprintf("have the service move %s of %s to %s", kit.Contents(queue), kit.Where(call, r.queue),
		redriveDestination(options.Destination))
	plan.Run = func(ctx context.Context) error { return r.start(ctx, options) }
	return plan, nil
}

func redriveDestination(queue string) string { return cmp.Or(queue, "their source queues") }

func (r *nativeRedrive) start(ctx context.Context, options backend.RedriveOptions) error {
	// The request is seen through, because its reply is what can cancel the task.
	starting, cancel := backend.Finishing(ctx, settleTimeout)
	defer cancel()
	handle, err := r.system.StartRedrive(starting, r.queue, options)
	if backend.KindOf(err) == backend.Unknown {
		if task, lookErr := r.system.LatestRedrive(ctx, r.queue); lookErr == nil && task.State.Active() {
			handle, err = task.Handle, nil
		}
	}
	if err != nil {
		return err
	}
	r.task = backend.RedriveTask{Handle: handle, State: backend.RedriveRunning}
	return r.watch(ctx)
}

func (r *nativeRedrive) watch(ctx context.Context) error {
	err := r.poll(ctx)
	if errors.Is(ctx.Err(), context.Canceled) && r.task.State.Active() {
		err = r.cancel(ctx)
	}
	if err != nil {
		return backend.Errorf(backend.Unknown, "the redrive of %s may still be running, with %d moved when last seen: %w",
			r.queue, r.task.Moved, err).
			WithHint("run the same command to follow or cancel it")
	}
	r.call.Report(fmt.Sprintf("redrive of %s %s: about %s moved", r.queue, r.task.State,
		admin.Plural(r.task.Moved, "message")))
	if err := r.call.Show(admin.Object(r.task)); err != nil {
		return err
	}
	return r.outcome()
}

// poll follows the task to its end.
func (r *nativeRedrive) poll(ctx context.Context) error {
	for looks, misses := 1, 0; r.task.State.Active(); looks++ {
		if err := backend.Pause(ctx, redriveBackOff.After(looks)); err != nil {
			return err
		}
		task, err := r.system.LatestRedrive(ctx, r.queue)
		if err == nil && task.State == "" {
			err = errors.New("the service does not list it")
		}
		if err != nil {
			if misses++; misses == redriveMisses {
				return err
			}
			continue
		}
		r.task, misses = task, 0
		r.call.Output.Progress(admin.Progress{
			Done: task.Moved, Total: task.Total, Text: fmt.Sprintf("about %d moved, %s", task.Moved, task.State),
		})
	}
	return nil
}

func (r *nativeRedrive) cancel(ctx context.Context) error {
	ctx, cancel := backend.Tidying(ctx, settleTimeout)
	defer cancel()
	if r.task.State == backend.RedriveRunning {
		if err := r.system.CancelRedrive(ctx, r.queue, r.task.Handle); err != nil {
			// A task that has just ended cannot be cancelled, and need not be.
			if task, lookErr := r.system.LatestRedrive(ctx, r.queue); lookErr != nil || task.State == backend.RedriveRunning {
				return err
			}
		}
	}
	return r.poll(ctx)
}

func (r *nativeRedrive) outcome() error {
	switch r.task.State {
	case backend.RedriveCompleted:
		return nil
	case backend.RedriveCancelled:
		return backend.Errorf(backend.Partial, "cancelled after about %s; the rest stay on %s",
			admin.Plural(r.task.Moved, "message"), r.queue)
	}
	kind := backend.Failed
	if r.task.Moved > 0 {
		kind = backend.Partial
	}
	return backend.Errorf(kind, "the service gave up after about %s: %s",
		admin.Plural(r.task.Moved, "message"), r.task.Failure).
		WithHint("the rest stay on %s; redrive without --native to see each message's reason", r.queue)
}
