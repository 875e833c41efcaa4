package queues

import (
	"cmp"
	"context"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/transfer"
	"qdesk/messages/triage"
)

var queueTriage = &admin.Action{
	Command: "queue triage", Group: admin.Inspect, Label: "causes",
	Key: "T", On: onQueue, Look: true, Triages: true, Common: true,
	Summary: "Sort a queue's dead letters into causes",
	Help: "It reads the whole queue and takes nothing. On SQS a look is a receive, as for queue browse.\n" +
		"Give a cause to --cause of any other command, to choose exactly its messages.",
	Examples: []string{
		"queue triage orders-dlq -c prod", "queue triage --from-file dead.jsonl --by .result.code --ids -o json",
	},
	Params: []admin.Param{
		lookedQueueParam, kit.ByParam,
		{
			Name: "ids", Type: admin.Bool, Advanced: true, Help: "name all the messages of each cause in JSON output, not a few",
		},
		kit.GrepParam, kit.JQParam, kit.CauseParam, limitParam, admin.AsParam, kit.FromFileParam, scanHoldParam,
	},
	Streams: true,
	Plan:    planQueueTriage,
}

// mostTraitsShown is how many fit a row.
const mostTraitsShown = 2

var causeLayout = admin.Layout[triage.Cause]{
	{Title: "COUNT", Count: func(c *triage.Cause) backend.Count { return backend.CountOf(c.Count) }},
	{Title: "FIRST", Cell: func(c triage.Cause) string { return timeCell(c.FirstAt) }},
	{Title: "LAST", Cell: func(c triage.Cause) string { return timeCell(c.LastAt) }},
	{
		Title: "SOURCES", Has: func(c triage.Cause) bool { return len(c.Sources) > 0 },
		Cell: func(c triage.Cause) string { return strings.Join(c.Sources, ", ") },
	},
	{Title: "TRAITS", Cell: traitsCell},
	{Title: "CAUSE", Cell: func(c triage.Cause) string { return c.Cause }},
}

func timeCell(at *time.Time) string { return kit.TimeCell(*cmp.Or(at, &time.Time{})) }

func traitsCell(cause triage.Cause) string {
	var words []string
	for _, trait := range cause.Traits[:min(len(cause.Traits), mostTraitsShown)] {
		words = append(words, trait.String())
	}
	return strings.Join(words, "; ")
}

func planQueueTriage(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	t, where, err := planLook(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	t.plan.Effect = "sort the messages of " + where + " into causes"
	if call.Stdout == nil {
		// A console sorts its own copies, so that opening a cause costs no second look.
		t.plan.Run = t.showMessages
		return t.plan, nil
	}
	t.plan.Run = func(ctx context.Context) error {
		sorter := &triage.Sorter{By: t.filter.By, Misses: t.filter.Misses, AllIDs: call.Args.Bool("ids")}
		defer sorter.Close()
		t.spec.SentWord = "sorted"
		t.spec.Destination = transfer.DestinationFunc(func(_ context.Context, messages []backend.Message) error {
			for _, message := range messages {
				if err := sorter.Add(call.Reader.Read(message)); err != nil {
					return err
				}
			}
			return nil
		})
		_, err := t.run(ctx)
		if err != nil && backend.KindOf(err) != backend.Partial {
			return err
		}
		causes, failure := sorter.Causes()
		if failure != nil {
			return failure
		}
		return cmp.Or(call.Show(causeLayout.List(causes)), err)
	}
	return t.plan, nil
}
