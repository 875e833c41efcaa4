package queues

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

var trashRestore = &admin.Action{
	Command: "trash restore", Label: "restore", Key: "r", On: onTrash, Global: true, Connects: true,
	Summary: "Put an entry's messages back, on another queue, or in a file",
	Help: "They arrive as new messages, behind those on the queue. The entry stays until it expires.\n" +
		"If a restore is cut short, the next sends the rest. One of an entry that is all back needs consent.",
	Examples: []string{
		"trash restore 20260314-091409-7c1e",
		"trash restore 20260314-091409-7c1e --to orders-retry --to-context test",
		"trash restore 20260314-091409-7c1e --file expired.jsonl",
	},
	Params: []admin.Param{
		{Name: "id", Role: admin.RowID, Positional: true, Required: true, Help: "an entry from trash list"},
		{Name: "to", Type: admin.QueueName, Help: "the queue, if not the one they came from"},
		toContextParam,
		{Name: "file", Type: admin.OutputFile, Help: "write them to a new file instead, as a dump"},
		fillerGroupParam, rateParam, fromStartParam,
	},
	Streams: true,
	Plan:    planRestore,
}

// restoration is a transfer out of the trash.
type restoration struct {
	*transferPlan
	entry trash.Entry
	// agreedToRepeat is set once the plan has asked about sending messages a second time.
	agreedToRepeat bool
}

func planRestore(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	entry, err := call.Core.TrashEntry(call.Caller, call.Args.Text("id"))
	if err != nil {
		return admin.Plan{}, err
	}
	t := everything(call)
	t.total = backend.CountOf(entry.Messages)
	r := restoration{transferPlan: t, entry: entry}
	if call.Args.Has("file") {
		return r.planToFile(call)
	}
	return r.planToQueue(ctx, call)
}

func (r restoration) effect(messages, destination string) string {
	return fmt.Sprintf("restore %s, removed from %s (%s), to %s", messages, r.entry.Place(), r.entry.Context, destination)
}

func (r restoration) planToFile(call *admin.Call) (admin.Plan, error) {
	if call.Args.Has("to") || call.Args.Has("to-context") {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "restore to a queue or with --file, not both")
	}
	name := call.Args.Text("file")
	r.spec.Source = transfer.FromMessages(call.Core.Trash().Messages(r.entry))
	return admin.Plan{
		Effect: r.effect(admin.Plural(r.entry.Messages, "message"), name),
		Run:    func(ctx context.Context) error { return r.save(ctx, name) },
	}, nil
}

// chooseQueue never guesses where -c and the entry disagree: either could be production.
func (r restoration) chooseQueue(call *admin.Call) (contextName, queue string, err error) {
	contextName = cmp.Or(call.Args.Text("to-context"), r.entry.Context)
	queue = cmp.Or(call.Args.Text("to"), string(r.entry.Queue))
	switch {
	case queue == "":
		err = backend.Errorf(backend.Invalid, "messages cannot go back into the %s", r.entry.Place()).
			WithHint("give --to QUEUE or --file FILE")
	case !call.AllContexts && call.Context != r.entry.Context && !call.Args.Has("to-context"):
		err = backend.Errorf(backend.Invalid, "the entry is from the context %s, not %s", r.entry.Context, call.Context).
			WithHint("--to-context says which of them to restore to")
	}
	return contextName, queue, err
}

func (r restoration) planToQueue(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	contextName, queue, err := r.chooseQueue(call)
	if err != nil {
		return admin.Plan{}, err
	}
	destination, err := r.addDestination(ctx, contextName, queue)
	if err != nil {
		return admin.Plan{}, err
	}
	r.census = newCensus()
	for message, err := range r.numbered() {
		if err == nil && destination.Info.FIFO && message.GroupID == "" && destination.Group == "" {
			err = backend.Errorf(backend.Invalid, "%s is FIFO, and message %s has no group", queue, message.ID).
				WithHint("--group names the group for messages that have none")
		}
		if err == nil {
			err = r.count(ctx, message)
		}
		if err != nil {
			return admin.Plan{}, err
		}
	}
	r.census.whole = true
	r.tellCensus()
	earlier, err := transfer.ReadBookmark(call.Core.Trash().Bookmark(r.entry))
	if err != nil {
		return admin.Plan{}, err
	}
	what := admin.Plural(r.entry.Messages, "message")
	if r.repeats(earlier) {
		r.plan.Ask, r.agreedToRepeat = true, true
		r.warn("%s Restoring it again repeats those messages.", restoredSentence(r.entry))
	} else {
		what = r.remaining(earlier, r.entry.Messages)
	}
	to := fmt.Sprintf("%s (%s)", queue, contextName)
	r.plan.Effect = r.effect(what, to)
	r.plan.Source = &admin.Target{Context: r.entry.Context, Object: "trash " + r.entry.ID}
	r.plan.Run = func(ctx context.Context) error { return r.send(ctx, destination, to) }
	return r.plan, nil
}

// repeats reports whether this restore would send what an earlier one did. One that was cut short can be
// resumed by its bookmark, but a restore on a full disk, or by an earlier release, left none.
func (r restoration) repeats(earlier *transfer.Bookmark) bool {
	if !earlier.Begun {
		return r.entry.Restored != nil
	}
	return earlier.Sent >= r.entry.Messages || earlier.Sent > 0 && r.call.Args.Bool(fromStartParam.Name)
}

func restoredSentence(entry trash.Entry) string {
	if entry.Restored == nil {
		return "This entry was restored."
	}
	return fmt.Sprintf("This entry was restored %s by %s at %s.", restoredCell(entry), entry.Restored.User,
		kit.TimeCell(entry.Restored.Time))
}

// send looks at the bookmark again once it has the lock, since another restore may have ended after the plan was made.
func (r restoration) send(ctx context.Context, destination *transfer.QueueDestination, to string) error {
	store := r.call.Core.Trash()
	bookmark, err := transfer.LockBookmark(store.Bookmark(r.entry))
	if err != nil {
		return err
	}
	defer bookmark.Close()
	if now, err := store.Entry(r.entry.ID); err == nil {
		r.entry.Restored = now.Restored
	}
	if r.repeats(bookmark) {
		if !r.agreedToRepeat {
			return backend.Errorf(backend.Denied, "nothing was sent. %s", restoredSentence(r.entry)).
				WithHint("ask again to repeat its messages")
		}
		if err := bookmark.Forget(); err != nil {
			return err
		}
	}
	// The mark comes before the first message, so that a restore that is killed shows as one.
	// A full disk must not stop it.
	mark := &trash.Restore{Time: time.Now().UTC(), User: r.call.Caller.User, To: to}
	counts, err := r.resume(ctx, bookmark, func(yield func(backend.Message, error) bool) {
		_ = store.MarkRestored(r.entry.ID, mark)
		r.numbered()(yield)
	}, destination)
	mark.Complete = err == nil
	if counts.Sent == 0 && backend.KindOf(err) != backend.Unknown {
		mark = r.entry.Restored
	}
	if err := store.MarkRestored(r.entry.ID, mark); err != nil {
		r.call.Notef("warning: the entry could not be marked as restored: %v", err)
	}
	return r.show(counts, err)
}

// numbered gives each message an id of its own. One that was received twice is
// in the entry twice, and a FIFO queue would drop the second as a repeat.
func (r restoration) numbered() iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		number := 0
		for message, err := range r.call.Core.Trash().Messages(r.entry) {
			number++
			message.ID = fmt.Sprintf("number %d", number)
			if !yield(message, err) {
				return
			}
		}
	}
}
