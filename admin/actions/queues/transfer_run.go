package queues

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

// finish completes the plan: it runs the job and shows the counts.
func (t *transferPlan) finish(effect string) admin.Plan {
	t.setEffect(effect)
	t.plan.Source = &admin.Target{Context: t.call.Context, Object: t.source.Name}
	t.plan.Run = func(ctx context.Context) error {
		defer kit.CloseBin(t.call, t.bin)
		return t.show(t.run(ctx))
	}
	if t.call.Args.Has(idsParam.Name) {
		t.noteRemovals()
	}
	return t.plan
}

// noteRemovals lets the plan tell which messages went, where some stay.
func (t *transferPlan) noteRemovals() {
	var mu sync.Mutex
	var ids []string
	t.spec.OnRemoved = func(messages []backend.Message) {
		mu.Lock()
		defer mu.Unlock()
		for i := range messages {
			ids = append(ids, messages[i].ID)
		}
	}
	t.plan.Removed = func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(ids)
	}
}

// run runs the job with a progress bar. Ids that were asked for and not found are an error.
func (t *transferPlan) run(ctx context.Context) (transfer.Counts, error) {
	total := t.total
	if t.spec.Limit > 0 && t.spec.Match == nil {
		total.N = min(total.N, int64(t.spec.Limit))
	}
	t.spec.Progress = func(counts transfer.Counts) {
		t.call.Output.Progress(admin.Progress{Done: counts.Read, Total: total, Text: counts.String()})
	}
	t.filter.Misses.Reset()
	counts, err := transfer.Run(ctx, t.spec)
	err = t.tellOfUnreadable(counts, err)
	counts.Undecoded, counts.Unanswered = t.filter.Misses.Counts()
	counts.Rewritten = t.rewritten
	note, missed := t.filter.Misses.Outcome()
	if note != "" {
		t.call.Output.Note(note)
	} else if missed != nil && err != nil {
		t.call.Output.Note(backend.Tell(missed))
	}
	err = cmp.Or(err, missed)
	if found := counts.Read - counts.Skipped; err == nil && !t.takesSome && t.spec.Match != nil && t.call.Args.Has("id") &&
		found < int64(t.spec.Limit) {
		kind := backend.Partial
		if found == 0 {
			kind = backend.NotFound
		}
		err = backend.Errorf(kind, "%d of the chosen messages are not on %s", int64(t.spec.Limit)-found, t.source.Name)
	}
	counts.Read += t.done.Read
	counts.Sent += t.done.Sent
	counts.Deleted += t.done.Deleted
	if err != nil && t.done.Sent > 0 && backend.KindOf(err) != backend.Unknown {
		failure := backend.Describe(err)
		failure.Kind, err = backend.Partial, failure
	}
	return counts, err
}

// show reports the counts, unless the transfer failed before it read anything.
func (t *transferPlan) show(counts transfer.Counts, err error) error {
	if err != nil && counts.Read == 0 && backend.KindOf(err) != backend.Partial {
		return err
	}
	t.call.Report(counts.String())
	return cmp.Or(err, t.call.Show(kit.CountsResult(counts)))
}
