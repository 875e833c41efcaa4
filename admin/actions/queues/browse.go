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

var queueBrowse = &admin.Action{
	Command: "queue browse", Group: admin.Inspect, Label: "messages", Key: "enter", On: onQueue, Look: true,
	Summary: "Look at a queue's messages without taking them",
	Help: "On SQS a look is a receive: the messages are hidden while it lasts, and their receive count goes up.\n" +
		"A look that could not see everything shows what it saw, and exits with 7.",
	Examples: []string{
		"queue browse orders --limit 20",
		`queue browse orders-dlq -c prod --jq '.total > 100' -o json`,
		"queue browse --from-file orders.jsonl --decode -o jsonl",
	},
	Params: []admin.Param{
		lookedQueueParam,
		{
			Name: "limit", Role: admin.Limit, Type: admin.Int, Default: "100", Min: 1, Max: 100_000,
			Help: "the most messages to show",
		},
		kit.GrepParam, kit.JQParam, kit.CauseParam, kit.ByParam, admin.AsParam, admin.DecodeParam,
		kit.FromFileParam, scanHoldParam,
	},
	Streams: true,
	Plan:    planQueueBrowse,
}

func planQueueBrowse(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	t, where, err := planLook(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	t.plan.Effect, t.plan.Run = "browse "+where, t.showMessages
	return t.plan, nil
}

// showMessages runs a look, and shows what it saw.
func (t *transferPlan) showMessages(ctx context.Context) error {
	seen := &look{MessageList: kit.MessageList{Call: t.call, Layout: kit.MessageLayout(t.call)}, unordered: t.received}
	t.spec.Destination, t.spec.SentWord = transfer.DestinationFunc(seen.store), "shown"
	counts, err := t.run(ctx)
	if err != nil && seen.Count == 0 && backend.KindOf(err) != backend.Partial {
		return err
	}
	mayHoldMore := counts.Read < t.total.N || !t.total.Known || t.spec.Match != nil && counts.Skipped > 0
	if err == nil && seen.Count > 0 && seen.Count == t.spec.Limit && mayHoldMore {
		holds := "holds"
		if !t.total.Known {
			holds = "may hold"
		}
		t.call.Notef("these are the first %d; %s %s more", t.spec.Limit, t.source.Name, holds)
	}
	seen.sort()
	return cmp.Or(seen.ShowRest(), err)
}

// look is the messages that a browse has seen.
type look struct {
	mu sync.Mutex
	kit.MessageList
	// unordered is set where parallel receives bring them.
	unordered bool
}

func (l *look) store(_ context.Context, messages []backend.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.CheckRoom(); err != nil {
		return err
	}
	for _, message := range messages {
		message.Receipt = "" // the look releases it
		l.Add(message)
		if l.PartIsDue() {
			l.sort()
		}
		if err := l.ShowPart(); err != nil {
			return err
		}
	}
	return nil
}

func (l *look) sort() {
	if l.unordered {
		slices.SortStableFunc(l.Gathered, func(a, b backend.Message) int { return a.SentAt.Compare(b.SentAt) })
	}
}
