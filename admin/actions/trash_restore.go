package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"qdesk/admin"
	"qdesk/admin/transfer"
	"qdesk/admin/trash"
	"qdesk/backend"
)

var trashRestore = &admin.Action{
	Command: "trash restore", Label: "restore", Key: "r", On: onTrash,
	Summary: "Put an entry's messages back, on another queue, or in a file",
	Help:    "They arrive as new messages, behind those on the queue. The entry stays until it expires.",
	Examples: []string{
		"trash restore 20260314-091409-7c1e",
		"trash restore 20260314-091409-7c1e --to orders-retry --to-context test",
		"trash restore 20260314-091409-7c1e --file expired.jsonl",
	},
	Params: []admin.Param{
		{Name: "id", Positional: true, Required: true, Help: "an entry from trash list"},
		{Name: "to", Type: admin.QueueName, Help: "the queue, if not the one they came from"},
		toContextParam,
		{Name: "file", Type: admin.OutputFile, Help: "write them to a new file instead, as a dump"},
		fillerGroupParam, rateParam,
	},
	Streams: true,
	Plan:    planRestore,
}

// restoration is a transfer out of the trash.
type restoration struct {
	*transferPlan
	entry trash.Entry
}

func planRestore(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	entry, err := call.Core.TrashEntry(call.Caller, call.Args.Text("id"))
	if err != nil {
		return admin.Plan{}, err
	}
	r := restoration{entry: entry, transferPlan: &transferPlan{
		call: call, total: backend.CountOf(entry.Messages), job: transfer.Job{Rate: call.Args.Int("rate"), Note: call.Output.Note},
	}}
	if call.Args.Has("file") {
		return r.planToFile(call)
	}
	return r.planToQueue(ctx, call)
}

func (r restoration) effect(destination string) string {
	return fmt.Sprintf("restore %s, removed from %s (%s), to %s", admin.Plural(r.entry.Messages, "message"), r.entry.Place(), r.entry.Context, destination)
}

func (r restoration) planToFile(call *admin.Call) (admin.Plan, error) {
	if call.Args.Has("to") || call.Args.Has("to-context") {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "restore to a queue or with --file, not both")
	}
	name := call.Args.Text("file")
	return admin.Plan{Effect: r.effect(name), Run: func(ctx context.Context) error {
		file, err := call.Create(name)
		if err != nil {
			return err
		}
		r.job.Source, r.job.Sink = transfer.FromMessages(call.Core.Trash().Messages(r.entry)), transfer.ToDump(file)
		counts, err := r.run(ctx)
		if err = errors.Join(err, file.Close()); name == admin.Stdio {
			return err
		}
		return r.show(counts, err)
	}}, nil
}

// chooseQueue never guesses where -c and the entry disagree: either could be production.
func (r restoration) chooseQueue(call *admin.Call) (contextName, queue string, err error) {
	contextName, queue = cmp.Or(call.Args.Text("to-context"), r.entry.Context), cmp.Or(call.Args.Text("to"), string(r.entry.Queue))
	switch {
	case queue == "":
		err = backend.Errorf(backend.Invalid, "messages cannot go back into the %s", r.entry.Place()).WithHint("give --to QUEUE or --file FILE")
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
	sink, err := r.destination(ctx, contextName, queue)
	if err != nil {
		return admin.Plan{}, err
	}
	for message, err := range r.numbered() {
		if err == nil && sink.Info.FIFO && message.GroupID == "" && sink.Group == "" {
			err = backend.Errorf(backend.Invalid, "%s is FIFO, and message %s has no group", queue, message.ID).
				WithHint("--group names the group for messages that have none")
		}
		if err != nil {
			return admin.Plan{}, err
		}
	}
	if earlier := r.entry.Restored; earlier != nil {
		r.plan.Ask = true
		r.plan.Warnings = append(r.plan.Warnings, fmt.Sprintf("This entry was restored %s by %s at %s. Restoring it again repeats those messages.",
			restoredCell(r.entry), earlier.User, timeCell(earlier.Time)))
	}
	r.job.Source, r.job.Sink = transfer.FromMessages(r.numbered()), sink
	to := fmt.Sprintf("%s (%s)", queue, contextName)
	r.plan.Effect, r.plan.Source = r.effect(to), &admin.Target{Context: r.entry.Context, Object: "trash " + r.entry.ID}
	r.plan.Run = func(ctx context.Context) error { return r.runMarked(ctx, to) }
	return r.plan, nil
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

// runMarked marks the entry first, so that even a restore that is killed warns the next.
func (r restoration) runMarked(ctx context.Context, to string) error {
	store := r.call.Core.Trash()
	mark := &trash.Restore{Time: time.Now().UTC(), User: r.call.Caller.User, To: to}
	// A full disk must not stand between the operator and the messages.
	_ = store.MarkRestored(r.entry.ID, mark)
	counts, err := r.run(ctx)
	if mark.Complete = err == nil; counts.Sent == 0 && backend.KindOf(err) != backend.Unknown {
		mark = r.entry.Restored
	}
	if err := store.MarkRestored(r.entry.ID, mark); err != nil {
		r.call.Notef("warning: the entry could not be marked as restored: %v", err)
	}
	return r.show(counts, err)
}
