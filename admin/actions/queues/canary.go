package queues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/canary"
	"qdesk/messages/transfer"
	"qdesk/messages/triage"
)

var (
	canaryParam = admin.Param{
		Name: "canary", Role: admin.Canary, Type: admin.Int, Min: 1, Max: 1000,
		Help: "send this many first, and the rest only if readers take them and none comes back",
	}
	watchParam = admin.Param{
		Name: "watch", Type: admin.Duration, Advanced: true,
		Help: "with --canary: the longest to watch them (default: from the queue's settings)",
	}
)

// addCanary has a finished plan of a redrive send a few messages first, if the call asks for that.
func (t *transferPlan) addCanary(ctx context.Context, redrive *transfer.Redrive) error {
	args, count := t.call.Args, t.call.Args.Int(canaryParam.Name)
	switch {
	case count == 0 && args.Has(watchParam.Name):
		return backend.Errorf(backend.Invalid, "--watch needs --canary")
	case count == 0:
		return nil
	case args.Has(watchParam.Name) && args.Duration(watchParam.Name) < time.Second:
		return backend.Errorf(backend.Invalid, "--watch must be at least 1s")
	}
	t.plan.Effect += fmt.Sprintf("; %d first, and the rest only if readers take those and none comes back%s", count,
		t.expectedWatch(ctx, redrive))
	t.plan.Run = func(ctx context.Context) error {
		defer kit.CloseBin(t.call, t.bin)
		return t.show(t.runWithCanary(ctx, redrive, count))
	}
	return nil
}

// expectedWatch is for the plan, which knows the queues only where it has looked or the source names them.
func (t *transferPlan) expectedWatch(ctx context.Context, redrive *transfer.Redrive) string {
	if t.call.Args.Has(watchParam.Name) {
		return " within " + t.call.Args.Duration(watchParam.Name).String()
	}
	queues := redrive.Likely
	if redrive.To != "" {
		queues = []string{redrive.To}
	} else if t.census != nil {
		queues = slices.Collect(maps.Keys(t.census.going))
	}
	var longest time.Duration
	for _, name := range queues {
		if queue, err := inquireQueue(ctx, t.call, name); err == nil {
			needed, _ := canary.WatchTime(queue)
			longest = max(longest, needed)
		}
	}
	if longest == 0 {
		return ""
	}
	return " within " + longest.String()
}

func (t *transferPlan) runWithCanary(
	ctx context.Context, redrive *transfer.Redrive, count int,
) (transfer.Counts, error) {
	before, err := inquireQueue(ctx, t.call, t.source.Name)
	if err != nil {
		return transfer.Counts{}, err
	}
	trial, whole := canary.New(t.from, before, t.call.Reader), t.spec
	t.spec.Tally.OnSent = trial.Sent
	// The plan's own look at the destinations may be minutes old.
	redrive.Forget()
	t.spec.Limit, t.spec.Planned, t.takesSome = min(count, cmp.Or(whole.Limit, count)), transfer.Planned{}, true
	first, err := t.run(ctx)
	t.spec, t.takesSome, whole.Tally.OnSent = whole, false, nil
	if first.Sent == 0 || err != nil && !onlySomeStayed(first, err) {
		return first, err
	}
	if err := t.watch(ctx, trial, first.Sent); err != nil {
		return first, err
	}
	t.total.N, t.spec.Planned.N = t.total.N-first.Deleted, max(0, whole.Planned.N-first.Deleted)
	if whole.Limit > 0 {
		t.spec.Limit -= int(first.Sent)
		if t.spec.Limit == 0 {
			return first, nil
		}
	}
	// Those that the first run passed over or could not send come again, and are counted then.
	t.done = transfer.Counts{Read: first.Sent, Sent: first.Sent, Deleted: first.Deleted}
	return t.run(ctx)
}

// onlySomeStayed tells a run that could not send some messages from one that broke down.
func onlySomeStayed(counts transfer.Counts, err error) bool {
	return backend.KindOf(err) == backend.Partial && counts.Sent == counts.Deleted &&
		backend.KindOf(errors.Unwrap(err)) == backend.Invalid
}

// watch returns nil if the rest may follow.
func (t *transferPlan) watch(ctx context.Context, trial *canary.Trial, sent int64) error {
	limit, why := trial.WatchTime()
	if t.call.Args.Has(watchParam.Name) {
		limit, why = t.call.Args.Duration(watchParam.Name), "--watch says so"
	}
	canaries, queues := admin.Plural(sent, "canary"), strings.Join(trial.Queues(), " and ")
	t.call.Notef("sent %s to %s; watching for up to %s, since %s", canaries, queues, limit, why)
	verdict, err := trial.Watch(ctx, limit, func(watched time.Duration) {
		t.call.Output.Progress(admin.Progress{
			Done: int64(watched.Seconds()), Total: backend.CountOf(int64(limit.Seconds())),
			Text: fmt.Sprintf("watching %s on %s, for up to %s", canaries, queues, limit),
		})
	})
	switch {
	case err != nil:
		return backend.Errorf(backend.Partial, "the rest were not sent, since the watch of %s ended early: %w", canaries, err)
	case len(verdict.Returned) > 0:
		return backend.Errorf(backend.Partial, "the rest were not sent: %d of %s failed again, and came back to %s",
			len(verdict.Returned), canaries, verdict.ReturnedTo).WithQuote(t.causesOf(verdict.Returned)).
			WithHint("mend that cause, then run it again")
	case verdict.Doubt != "":
		return backend.Errorf(backend.Partial, "the rest were not sent: none of %s came back in %s, but %s", canaries,
			verdict.Watched, verdict.Doubt).
			WithHint("see that %s has a reader; --watch gives a slow one more time", queues)
	}
	t.call.Notef("readers took %s off %s, and none came back in %s", canaries, queues, verdict.Watched)
	return nil
}

func (t *transferPlan) causesOf(messages []backend.Message) error {
	var sorter triage.Sorter
	defer sorter.Close()
	for _, message := range messages {
		if err := sorter.Add(t.call.Reader.Read(message)); err != nil {
			return err
		}
	}
	causes, err := sorter.Causes()
	for _, cause := range causes {
		err = errors.Join(err, errors.New(cause.Cause))
	}
	return err
}
