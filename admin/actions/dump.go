package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"qdesk/admin"
	"qdesk/admin/transfer"
	"qdesk/backend"
)

var queueDump = &admin.Action{
	Command: "queue dump", Label: "dump", Key: "D", On: onQueueOrMessage,
	Summary:  "Save a queue's messages to a new file, one JSON object a line, and leave them on the queue",
	Help:     "The file is exact to the byte. If some messages could not be seen, the exit code is 7.",
	Examples: []string{"queue dump orders orders.jsonl", "queue dump orders - --grep refund | jq .body"},
	Params: withParams([]admin.Param{
		queueParam, {Name: "file", Type: admin.OutputFile, Positional: true, Required: true, Help: "the new file; - is standard output"},
	}, lossyParam),
	Streams: true,
	Plan:    planQueueDump,
}

var queueLoad = &admin.Action{
	Command: "queue load", Label: "load", Key: "L", On: onQueue,
	Summary:  "Put the messages of a file on a queue",
	Help:     "The file is a dump, or the JSON of queue get, queue browse or aws sqs receive-message. All of it is checked before anything is sent.",
	Examples: []string{"queue load orders orders.jsonl", "queue load orders.fifo orders.jsonl -c prod --group replay"},
	Params: []admin.Param{
		queueParam, {Name: "file", Type: admin.InputFile, Positional: true, Required: true, Help: "the file; - is standard input"},
		grepParam, jqParam, limitParam, rateParam, fillerGroupParam,
	},
	Streams:   true,
	Available: admin.Needs[backend.Sender]("put messages"),
	Plan:      planQueueLoad,
}

func planQueueDump(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	t, err := planFromQueue(ctx, call, backend.Read)
	if err != nil {
		return admin.Plan{}, err
	}
	if err := t.admitLoss(t.from, true); err != nil {
		return admin.Plan{}, err
	}
	name := call.Args.Text("file")
	t.plan.Effect = fmt.Sprintf("dump %s of %s to %s", t.chosen(), where(call, t.source.Name), name)
	t.plan.Run = func(ctx context.Context) error {
		file, err := call.Create(name)
		if err != nil {
			return err
		}
		t.job.Sink = transfer.ToDump(file)
		counts, err := t.run(ctx)
		if err = cmp.Or(file.Close(), err); name == admin.Stdio {
			call.Notef("%s", counts)
			return err
		}
		return t.show(counts, err)
	}
	return t.plan, nil
}

func planQueueLoad(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	t, err := newTransfer(call)
	if err != nil {
		return admin.Plan{}, err
	}
	queue, name := call.Args.Text("queue"), call.Args.Text("file")
	sink, err := t.destination(ctx, call.Context, queue)
	if err != nil {
		return admin.Plan{}, err
	}
	t.job.Sink = sink
	// A file is checked now too, so that the dialog and --dry-run can count it. A pipe can be read only once.
	if call.IsRegularFile(name) {
		if err := withDump(call, name, func(dump io.ReadSeeker) error { return t.checkDump(dump, sink) }); err != nil {
			return admin.Plan{}, err
		}
	}
	t.plan.Effect = fmt.Sprintf("load %s from %s onto %s", t.chosen(), name, where(call, queue))
	t.plan.Run = func(ctx context.Context) error {
		return withDump(call, name, func(dump io.ReadSeeker) error {
			if err := t.checkDump(dump, sink); err != nil {
				return err
			}
			t.job.Source = transfer.FromMessages(transfer.ReadDump(dump))
			return t.show(t.run(ctx))
		})
	}
	return t.plan, nil
}

// withDump gives use an input that it can read twice, by way of a private temporary file for a pipe.
func withDump(call *admin.Call, name string, use func(io.ReadSeeker) error) error {
	input, err := call.Open(name)
	if err != nil {
		return err
	}
	defer input.Close()
	if file, canSeek := input.(io.ReadSeeker); canSeek && call.IsRegularFile(name) {
		return use(file)
	}
	spool, err := os.CreateTemp("", "qdesk-load-")
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(spool.Close(), os.Remove(spool.Name())) }()
	size, err := io.Copy(spool, io.LimitReader(input, maxPipedBytes+1))
	if err != nil {
		return backend.Errorf(backend.Invalid, "read %s: %w", name, err)
	}
	if size > maxPipedBytes {
		return backend.Errorf(backend.Invalid, "the input is larger than the limit of %d GiB for a pipe", maxPipedBytes>>30).WithHint("load it in parts, or from a file")
	}
	return use(io.NewSectionReader(spool, 0, size))
}

// maxPipedBytes bounds the temporary file.
const maxPipedBytes = 4 << 30

// checkDump reads a whole dump, counts it, and rewinds it.
func (t *transferPlan) checkDump(dump io.ReadSeeker, sink *transfer.QueueSink) error {
	t.total = backend.CountOf(0)
	for message, err := range transfer.ReadDump(dump) {
		if err != nil {
			return backend.Describe(fmt.Errorf("%s: %w", t.call.Args.Text("file"), err)).WithHint("nothing was sent")
		}
		if sink.Info.FIFO && message.GroupID == "" && sink.Group == "" {
			return backend.Errorf(backend.Invalid, "%s is FIFO, and the message %s has no group", sink.Info.Name, message.ID).
				WithHint("nothing was sent; --group names the group for messages that have none")
		}
		t.total.N++
	}
	_, err := dump.Seek(0, io.SeekStart)
	return err
}
