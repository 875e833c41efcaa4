package queues

import (
	"context"
	"fmt"
	"iter"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

var fromStartParam = admin.Param{
	Name: "from-start", Type: admin.Bool, Advanced: true,
	Help: "send every message again, though a run that was cut short sent some",
}

// remaining says, for a plan, which of so many messages are still to be sent.
func (t *transferPlan) remaining(earlier *transfer.Bookmark, all int64) string {
	if earlier.Sent == 0 || t.call.Args.Bool(fromStartParam.Name) {
		return admin.Plural(all, "message")
	}
	t.plan.Messages = backend.CountOf(all - earlier.Sent)
	return fmt.Sprintf("the remaining %d of %s", all-earlier.Sent, admin.Plural(all, "message"))
}

// resume runs the transfer for the messages that no earlier run has sent.
func (t *transferPlan) resume(
	ctx context.Context, bookmark *transfer.Bookmark, messages iter.Seq2[backend.Message, error], destination *transfer.QueueDestination,
) (transfer.Counts, error) {
	if t.call.Args.Bool(fromStartParam.Name) {
		if err := bookmark.Forget(); err != nil {
			return transfer.Counts{}, err
		}
	}
	if bookmark.Sent > 0 {
		t.call.Notef("resuming: an earlier run sent %s; --from-start sends those again",
			admin.Plural(bookmark.Sent, "message"))
	}
	t.total.N -= bookmark.Sent
	if t.spec.Limit > 0 {
		if t.spec.Limit -= int(bookmark.Sent); t.spec.Limit <= 0 {
			return transfer.Counts{}, nil
		}
	}
	source, recorded, end := bookmark.Resume(messages, destination, t.call.Output.Note)
	defer end()
	t.spec.Source, t.spec.InDoubt = source, bookmark.InDoubt
	t.sendTo(recorded)
	counts, err := t.run(ctx)
	if err != nil && counts.Sent > 0 && backend.Describe(err).Hint == "" {
		err = backend.Describe(err).WithHint("the same command sends the rest")
	}
	return counts, err
}
