package queues

import (
	"context"
	"fmt"
	"io"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/dump"
	"qdesk/messages/transfer"
)

var queueDump = &admin.Action{
	Command: "queue dump", Label: "dump", Key: "D", On: onQueueOrMessage,
	Summary:  "Save a queue's messages to a new file, one JSON object a line, and leave them on the queue",
	Help:     "The file is exact to the byte. If some messages could not be seen, the exit code is 7, and what was seen is in FILE.N.partial.",
	Examples: []string{"queue dump orders orders.jsonl", "queue dump orders - --grep refund | jq .body"},
	Params: withParams([]admin.Param{
		queueParam, {Name: "file", Type: admin.OutputFile, Positional: true, Required: true, Help: "the new file; - is standard output"},
	}, lossyParam),
	Streams: true,
	Plan:    planQueueDump,
}

func planQueueDump(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	t, err := planFromQueue(ctx, call, backend.Read)
	if err != nil {
		return admin.Plan{}, err
	}
	if err := t.admitLoss(t.from, true); err != nil {
		return admin.Plan{}, err
	}
	if err := t.survey(ctx); err != nil {
		return admin.Plan{}, err
	}
	name := call.Args.Text("file")
	t.setEffect(fmt.Sprintf("dump %s of %s to %s", t.chosen(), kit.Where(call, t.source.Name), name))
	t.plan.Run = func(ctx context.Context) error { return t.save(ctx, name) }
	return t.plan, nil
}

// save runs the transfer into a dump.
func (t *transferPlan) save(ctx context.Context, name string) error {
	var counts transfer.Counts
	err := t.call.Save(name, func(file io.Writer) (err error) {
		t.spec.Destination = dump.To(file)
		counts, err = t.run(ctx)
		return err
	})
	if name == admin.Stdio {
		t.call.Notef("%s", counts)
		return err
	}
	return t.show(counts, err)
}
