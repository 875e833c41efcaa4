package queues

import (
	"context"
	"fmt"
	"iter"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

// The parameters of a look that reads either a queue or a dump.
var (
	lookedQueueParam = admin.Param{
		Name: "queue", Role: admin.Names(admin.OnQueue), Type: admin.QueueName, Positional: true,
		Help: "the queue; with --from-file, only to choose the format",
	}
	fromFileParam = admin.Param{
		Name: "from-file", Role: admin.FromDump, Type: admin.InputFile, Advanced: true,
		Help: "read this dump instead of a queue; - is standard input",
	}
)

// planLook starts the plan of a transfer that only reads, and says what it reads.
func planLook(ctx context.Context, call *admin.Call) (t *transferPlan, where string, err error) {
	switch name := call.Args.Text(fromFileParam.Name); {
	case name != "":
		t, err = newTransfer(call)
		t.spec.Source, t.source.Name = transfer.FromMessages(messagesOfFile(call, name)), name
		where = name
	case call.Args.Text("queue") == "":
		return nil, "", backend.Errorf(backend.Invalid, "QUEUE is missing").WithHint("usage: qdesk %s", call.Action.Usage())
	default:
		if t, err = planFromQueue(ctx, call, backend.Read); err != nil {
			return nil, "", err
		}
		where = kit.Where(call, t.source.Name)
	}
	if t.mayDeadLetter() {
		t.spec.Planned.N = t.total.N
	}
	t.spec.TakesUnreadable = true
	t.tellFilter()
	return t, where, err
}

// readAhead is how many messages of a dump are read before they are needed.
const readAhead = 32

// messagesOfFile yields a dump's messages under their own ids.
func messagesOfFile(call *admin.Call, name string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		file, err := call.Open(name)
		if err != nil {
			yield(backend.Message{}, err)
			return
		}
		defer file.Close()
		// Batches reads on another processor, and ends with this sequence.
		dump := transfer.ReadDumpAsItIs(file, call.Core.Settings().Drivers)
		for batch, err := range kit.Batches(context.Background(), dump, readAhead) {
			if err != nil {
				yield(backend.Message{}, fmt.Errorf("%s: %w", name, err))
			}
			for _, message := range batch {
				if !yield(message, nil) {
					return
				}
			}
		}
	}
}
