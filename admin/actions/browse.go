package actions

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"qdesk/admin"
	"qdesk/admin/transfer"
	"qdesk/backend"
)

// maxBrowseBytes bounds the bodies that one look keeps in memory.
const maxBrowseBytes = 512 << 20

var queueBrowse = &admin.Action{
	Command: "queue browse", Label: "messages", Key: "enter", On: onQueue,
	Summary: "Look at a queue's messages without taking them",
	Help: "On SQS a look is a receive: the messages are hidden while it lasts, and their receive count goes up.\n" +
		"A look that could not see everything shows what it saw, and exits with 7.",
	Examples: []string{"queue browse orders --limit 20", `queue browse orders-dlq -c prod --jq '.total > 100' -o json`},
	Params: []admin.Param{
		queueParam,
		{Name: "limit", Type: admin.Int, Default: "100", Min: 1, Max: 100_000, Help: "the most messages to show"},
		grepParam, jqParam, scanHoldParam,
	},
	Streams: true,
	Plan:    planQueueBrowse,
}

func planQueueBrowse(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	t, err := planFromQueue(ctx, call, backend.Read)
	if err != nil {
		return admin.Plan{}, err
	}
	if t.mayDeadLetter() {
		t.job.Planned.N = t.total.N
	}
	t.tellFilter()
	t.plan.Effect = "browse " + where(call, t.source.Name)
	t.plan.Run = func(ctx context.Context) error {
		var seen look
		t.job.Sink, t.job.TakesUnreadable = transfer.SinkFunc(seen.add), true
		counts, err := t.run(ctx)
		if err != nil && len(seen.messages) == 0 && backend.KindOf(err) != backend.Partial {
			return err
		}
		if err == nil && len(seen.messages) == t.job.Limit && (counts.Read < t.total.N || !t.total.Known || t.job.Match != nil && counts.Skipped > 0) {
			call.Notef("these are the first %d; %s holds more", t.job.Limit, t.source.Name)
		}
		if t.received {
			seen.sortBySending()
		}
		return cmp.Or(call.Show(messageLayout.List(seen.messages)), err)
	}
	return t.plan, nil
}

// look is the messages that a browse has seen.
type look struct {
	mu       sync.Mutex
	messages []backend.Message
	bytes    int
}

func (l *look) add(_ context.Context, messages []backend.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes > maxBrowseBytes {
		return backend.Errorf(backend.Failed, "a look holds at most %d MiB", maxBrowseBytes>>20).WithHint("narrow it with --grep, or use queue dump")
	}
	for _, message := range messages {
		message.Receipt = "" // the look releases it
		l.messages, l.bytes = append(l.messages, message), l.bytes+len(message.Body)
	}
	return nil
}

// sortBySending puts in order what parallel receives brought.
func (l *look) sortBySending() {
	slices.SortStableFunc(l.messages, func(a, b backend.Message) int { return a.SentAt.Compare(b.SentAt) })
}
