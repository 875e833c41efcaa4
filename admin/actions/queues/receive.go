package queues

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/intake"
)

var queueReceive = &admin.Action{
	Command: "queue receive", Group: admin.Exchange, Label: "receive", Key: "i", On: onQueue,
	Summary: "Take messages from a queue as they come",
	Help: "It runs until it is interrupted or has --count messages, and waits out an outage. " +
		"A message is removed only after it has been copied to the trash and printed.",
	Examples: []string{
		"queue receive orders -o json",
		"queue receive orders --manual --count 1 --hold 5m",
		"queue receive orders.fifo -c test --create --content-dedup",
	},
	Params: []admin.Param{
		queueParam,
		{
			Name: "max", Type: admin.Int, Default: "1", Min: 1, Max: intake.MaxBatch,
			Help: "the most messages to take at a time",
		},
		{Name: "count", Type: admin.Int, Min: 1, Help: "stop after that many messages"},
		manualParam,
		{Name: "hold", Type: admin.Duration, Advanced: true, Help: "with --manual: how long; 30s by default"},
		{Name: "create", Type: admin.Bool, Advanced: true, Help: "create the queue if it is missing"},
		{
			Name: "content-dedup", Type: admin.Bool, Advanced: true, Help: "with --create, FIFO: deduplicate by content",
			Needs: func(f backend.Features) bool { return f.DedupOption != "" },
		},
		pollingParam, admin.NoTrashParam, admin.AsParam, admin.DecodeParam,
	},
	Streams:   true,
	Available: admin.Needs[backend.Receiver](takeMessages),
	Plan:      planQueueReceive,
}

// receiving is one run of queue receive.
type receiving struct {
	*taker
	count, seen int
	// handed are the messages of a manual receive whose holds have not ended.
	handed []handout
}

type handout struct {
	receipt string
	until   time.Time
}

func planQueueReceive(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	queue, create := call.Args.Text("queue"), call.Args.Bool("create")
	if call.Args.Bool("content-dedup") && (!create || !call.Features().IsFIFO(queue)) {
		return admin.Plan{}, backend.Errorf(backend.Invalid,
			"--content-dedup needs --create, and a queue whose name ends in %s", call.Features().FIFOSuffix)
	}
	t, err := newTaker(ctx, call, queue)
	if err != nil {
		return admin.Plan{}, err
	}
	t.hold = cmp.Or(t.hold, intake.Hold)
	r, what := &receiving{taker: t, count: call.Args.Int("count")}, "every message"
	if r.count > 0 {
		what = "the next " + admin.Plural(r.count, "message")
	}
	plan := t.plan(what, r.run)
	if create {
		plan.Effect += ", creating the queue if it is missing"
	}
	return plan, nil
}

func (r *receiving) run(ctx context.Context) error {
	if err := r.create(ctx); err != nil {
		return err
	}
	r.call.Notef("receiving from %s", r.queue)
	err := r.follow(ctx)
	if err == nil {
		return nil // the count is reached, and the last receipts must outlive the command to be of use
	}
	r.giveBack(ctx)
	switch {
	case backend.KindOf(err) == backend.Partial:
		return err
	case ctx.Err() == nil && r.taken > 0:
		return backend.Errorf(backend.Partial, "stopped after %s: %w", admin.Plural(r.taken, "message"), err)
	case ctx.Err() == nil:
		return err
	case errors.Is(err, intake.ErrSilent), r.away:
		// A quiet end would say that the queue had nothing more.
		err = backend.Errorf(backend.Unreachable, "stopped while %s did not answer", r.call.Context)
		if r.taken > 0 {
			err = backend.Errorf(backend.Partial, "after %s: %w", admin.Plural(r.taken, "message"), err)
		}
		return err
	case r.count > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return backend.Errorf(backend.NoMessage, "%d of %s came within --timeout", r.seen, admin.Plural(r.count, "message"))
	}
	return nil
}

func (r *receiving) create(ctx context.Context) error {
	if !r.call.Args.Bool("create") {
		return nil
	}
	conn, err := r.call.Conn(ctx, r.call.Context)
	if err != nil {
		return err
	}
	for {
		created, err := intake.CreateMissing(ctx, conn, r.queue, r.call.Args.Bool("content-dedup"))
		if created {
			r.call.Report("created " + r.queue)
			r.call.Notef("created %s", r.queue)
		}
		if err == nil || !r.waitOut(ctx, err, time.Hour) {
			return err
		}
	}
}

func (r *receiving) follow(ctx context.Context) error {
	stream := func(messages []backend.Message) admin.Result { return r.layout().Stream(messages...) }
	for r.count == 0 || r.seen < r.count {
		most := r.call.Args.Int("max")
		if r.count > 0 {
			most = min(most, r.count-r.seen)
		}
		messages, err := r.await(ctx, most, time.Now().Add(time.Hour))
		if err != nil && (!isOutage(err) || ctx.Err() != nil) {
			return err
		}
		if len(messages) == 0 {
			continue
		}
		r.seen += len(messages)
		err = r.take(ctx, messages, stream)
		if backend.KindOf(err) == backend.Partial && isOutage(errors.Unwrap(err)) && r.seen != r.count {
			r.note(err)
		} else if err != nil {
			return err
		}
		r.remember(messages)
	}
	return nil
}

func (r *receiving) remember(messages []backend.Message) {
	if !r.manual {
		return
	}
	r.handed = r.stillHeld()
	for _, message := range messages {
		r.handed = append(r.handed, handout{message.Receipt, time.Now().Add(r.hold)})
	}
}

// giveBack releases what was handed out. A failure is no news: the receipt may have been used.
func (r *receiving) giveBack(ctx context.Context) {
	var messages []backend.Message
	for _, handed := range r.stillHeld() {
		messages = append(messages, backend.Message{Receipt: handed.receipt})
	}
	r.intake.Release(ctx, messages)
}

func (r *receiving) stillHeld() []handout {
	now := time.Now()
	first, _ := slices.BinarySearchFunc(r.handed, now, func(h handout, now time.Time) int { return h.until.Compare(now) })
	return r.handed[first:]
}
