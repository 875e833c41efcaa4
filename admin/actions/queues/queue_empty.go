package queues

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/trash"
)

// A purge, a queue's deletion and a lower retention have the system itself drop messages. Where qdesk
// can take them to the trash first and miss none, it does. Elsewhere the plan offers a drain.

// planCopies starts the plan of a removal through the trash. It is nil where no copy can be kept, or none is wanted.
func planCopies(ctx context.Context, call *admin.Call, system backend.QueueAdmin) (*transferPlan, error) {
	bin, err := call.OpenBin(trash.Origin{})
	if _, exact := system.(backend.Sealer); err != nil || bin == nil || !exact {
		return nil, err
	}
	return planToTrash(ctx, call)
}

// withoutCopies completes the plan of a removal that keeps nothing.
func withoutCopies(call *admin.Call, queue backend.Queue, plan admin.Plan) admin.Plan {
	plan.Warnings = append(plan.Warnings, kit.NoUndo)
	if bin, _ := call.OpenBin(trash.Origin{}); bin != nil && queue.Depth.Known {
		plan.Instead = []string{"queue", "purge", call.Args.Text("queue"), "-c", call.Context, "--drain"}
	}
	return plan
}

// withCopies completes a plan whose Run goes through the trash.
func (t *transferPlan) withCopies(ctx context.Context, plan admin.Plan) (admin.Plan, error) {
	run := plan.Run
	plan.Run = func(ctx context.Context) error {
		defer kit.CloseBin(t.call, t.bin)
		err := run(ctx)
		if kind := backend.KindOf(err); t.bin.ID() != "" && kind != "" && kind != backend.Unknown && kind != backend.Partial {
			failure := backend.Describe(fmt.Errorf("messages have gone to the trash, but: %w", err))
			failure.Kind = backend.Partial
			return failure
		}
		return err
	}
	plan.Undo = "for the messages: " + t.bin.Undo()
	return plan, t.takeCensus(ctx)
}

// trashAll removes what the job chooses. Messages that others take meanwhile are no shortfall: they were to go.
func (t *transferPlan) trashAll(ctx context.Context) (int64, error) {
	counts, err := t.run(ctx)
	if err != nil {
		err = fmt.Errorf("%s went to the trash, but: %w", admin.Plural(counts.Deleted, "message"), err)
	}
	return counts.Deleted, err
}

// briefly bounds a single call of an action that streams.
func briefly(ctx context.Context, call *admin.Call) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, cmp.Or(call.Timeout, admin.DefaultTimeout))
}

func planQueuePurge(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	if call.Args.Bool("drain") && !call.Args.Bool(admin.NoTrashParam.Name) {
		return planDrain(ctx, call)
	}
	system, queue, err := administeredQueue(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	name := call.Args.Text("queue")
	plan := admin.Plan{
		Targets: call.Target(name, backend.Destroy), TypeToConfirm: queue.Name,
		Effect: fmt.Sprintf("purge %s: it holds %s now", kit.Where(call, name), kit.Contents(queue)),
	}
	t, err := planCopies(ctx, call, system)
	if t != nil {
		plan.Warnings = t.plan.Warnings
		plan.Run = func(ctx context.Context) error {
			defer forgetLoads(call, queue.Name)
			removed, err := t.trashAll(ctx)
			if err != nil {
				return err
			}
			return call.Done(name, "purged %s, which held %s", name, admin.Plural(removed, "message"))
		}
		return t.withCopies(ctx, plan)
	}
	plan.Warnings = kit.Warnings(backend.FeaturesOf(system).PurgeCost)
	plan.Run = func(ctx context.Context) error {
		ctx, cancel := briefly(ctx, call)
		defer cancel()
		if err := system.PurgeQueue(ctx, name); err != nil {
			return err
		}
		forgetLoads(call, queue.Name)
		return call.Done(name, "purged %s, which held %s", name, kit.Contents(queue))
	}
	return withoutCopies(call, queue, plan), err
}

func planQueueDelete(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, queue, err := administeredQueue(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	name := call.Args.Text("queue")
	remove := func(ctx context.Context, held string) error {
		ctx, cancel := briefly(ctx, call)
		defer cancel()
		if err := system.DeleteQueue(ctx, name); err != nil {
			return err
		}
		forgetLoads(call, queue.Name)
		return call.Done(name, "deleted %s, which held %s", name, held)
	}
	plan := admin.Plan{
		Targets: call.Target(name, backend.Destroy), TypeToConfirm: queue.Name,
		Effect: fmt.Sprintf("delete the queue %s, with %s", kit.Where(call, name), kit.Contents(queue)),
		Run:    func(ctx context.Context) error { return remove(ctx, kit.Contents(queue)) },
	}
	t, err := planCopies(ctx, call, system)
	if t == nil {
		return withoutCopies(call, queue, plan), err
	}
	// What a reader gave back would have no queue to come back to.
	t.spec.Claim.InFlight = true
	plan.Run = func(ctx context.Context) error { return t.emptyAndThen(ctx, system.(backend.Sealer), remove) }
	return t.withCopies(ctx, plan)
}

// emptyAndThen refuses puts only for a last pass, so that an interruption seldom finds the queue sealed.
func (t *transferPlan) emptyAndThen(
	ctx context.Context, system backend.Sealer, remove func(context.Context, string) error,
) error {
	bulk, err := t.trashAll(ctx)
	if err != nil {
		return err
	}
	var late int64
	if err = system.SealQueue(ctx, t.source.Name, true); err == nil {
		late, err = t.trashAll(ctx)
	}
	if err == nil {
		err = remove(ctx, admin.Plural(bulk+late, "message"))
	}
	if err != nil {
		ctx, cancel := backend.Tidying(ctx, settleTimeout)
		defer cancel()
		if err := system.SealQueue(ctx, t.source.Name, false); err != nil && backend.KindOf(err) != backend.NotFound {
			t.call.Notef("%s may refuse puts until it is deleted or set: %v", t.source.Name, err)
		}
	}
	return err
}

// planExpiry completes the plan of a change after which the system discards what is older than retention.
func planExpiry(
	ctx context.Context, call *admin.Call, system backend.QueueAdmin, queue backend.Queue,
	retention time.Duration, plan admin.Plan,
) (admin.Plan, error) {
	t, err := planCopies(ctx, call, system)
	if t == nil {
		return withoutCopies(call, queue, plan), err
	}
	// By the time that a long pass ends, more have grown too old.
	t.spec.Claim.InFlight = true
	t.spec.Match = func(message backend.Message) (bool, error) {
		return backend.NowOn(system).Sub(message.SentAt) >= retention, nil
	}
	set := plan.Run
	plan.Run = func(ctx context.Context) error {
		for began := (time.Time{}); time.Since(began) > expiryPass; {
			began = time.Now()
			if removed, err := t.trashAll(ctx); err != nil {
				return err
			} else if removed == 0 {
				break
			}
		}
		return set(ctx)
	}
	plan, err = t.withCopies(ctx, plan)
	if err == nil {
		plan.Messages = backend.Count{N: t.census.chosen, Known: t.census.whole}
		plan.Warnings = []string{fmt.Sprintf("Older than %s now, and first moved to the trash: %s. "+
			"From then on, what grows that old is discarded with no copy.",
			retention, t.atLeast(t.census.chosen))}
	}
	return plan, err
}

// expiryPass is a pass so short that what grew too old during it would have been discarded a moment later.
const expiryPass = time.Second

// planDrain is a purge that can be undone, on any system.
func planDrain(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	plan, err := planDiscard(ctx, call, "drain %s from %s to the trash")
	if err == nil && plan.Undo == "" {
		err = backend.Errorf(backend.Invalid, "the context %s has the trash switched off", call.Context).
			WithHint("purge without --drain")
	}
	if err != nil {
		return admin.Plan{}, err
	}
	drain := plan.Run
	plan.TypeToConfirm = call.Args.Text("queue")
	plan.Run = func(ctx context.Context) error {
		defer forgetLoads(call, plan.Source.Object)
		return drain(ctx)
	}
	return plan, nil
}
