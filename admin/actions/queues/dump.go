package queues

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/dump"
	"qdesk/messages/transfer"
)

var dumpFormatParam = admin.Param{
	Name: "format", Advanced: true, Choices: []string{dump.Own.Name, dump.Dmpmqmsg.Name}, Default: dump.Own.Name,
	Help: "the kind of file",
}

var queueDump = &admin.Action{
	Command: "queue dump", Group: admin.Repair, Label: "dump", Key: "D", On: onQueueOrMessage,
	Summary: "Save a queue's messages to a new file, and leave them on the queue",
	Help: "The file has one JSON object a line, or is one that IBM MQ's dmpmqmsg loads. Unless a change is asked for, it is exact to the byte.\n" +
		"If some messages could not be seen or saved, the exit code is 7, and the others are in FILE.N.partial.",
	Examples: []string{
		"queue dump orders orders.jsonl", "queue dump orders - --grep refund | jq .body",
		"queue dump --from-file dead.txt fixed.txt --format dmpmqmsg --strip-dlh --for APP.IN --rewrite '.qty = 1'",
	},
	Params: withParams([]admin.Param{
		lookedQueueParam,
		{Name: "file", Type: admin.OutputFile, Positional: true, Required: true, Help: "the new file; - is standard output"},
	}, append([]admin.Param{lossyParam, kit.FromFileParam, dumpFormatParam}, fileChangeParams()...)...),
	Streams: true,
	Plan:    planQueueDump,
}

func planQueueDump(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	from, name := call.Args.Text(kit.FromFileParam.Name), call.Args.Text("file")
	if from == "" && call.Args.Text("queue") == "" {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "QUEUE or FILE is missing").
			WithHint("usage: qdesk %s", call.Action.Usage())
	}
	t, where, err := planRead(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	if err := cmp.Or(t.admitLoss(t.from, true), t.readChange(), t.chooseDestined()); err != nil {
		return admin.Plan{}, err
	}
	// A pipe can be read only once.
	if from == "" || call.IsRegularFile(from) {
		if err := cmp.Or(t.survey(ctx), t.checkOneDestination()); err != nil {
			return admin.Plan{}, err
		}
	}
	t.tellFilter()
	t.setEffect(fmt.Sprintf("dump %s of %s to %s%s", t.chosen(), where, name, t.changeWords()))
	t.plan.Run = func(ctx context.Context) error { return t.save(ctx, name) }
	return t.plan, nil
}

// save runs the transfer into a dump.
func (t *transferPlan) save(ctx context.Context, name string) error {
	format := dump.Own
	if t.call.Args.Text(dumpFormatParam.Name) == dump.Dmpmqmsg.Name {
		format = dump.Dmpmqmsg
	}
	t.spec.SentWord = "saved"
	var counts transfer.Counts
	err := t.call.Save(name, func(file io.Writer) error {
		destination, err := format.To(file, t.stripped.destination, t.spec.Tally)
		if err != nil {
			return err
		}
		t.sendTo(destination)
		counts, err = t.run(ctx)
		return err
	})
	if err == nil && t.stripped.destination != "" {
		t.noteWayBack(format, name)
	}
	if name == admin.Stdio {
		t.call.Notef("%s", counts)
		return err
	}
	return t.show(counts, err)
}

// noteWayBack names the queue that the file's messages belong on, which they themselves no longer do.
func (t *transferPlan) noteWayBack(format dump.Format, name string) {
	note := "these were going to " + t.stripped.destination
	if format.Name == dump.Dmpmqmsg.Name && name != admin.Stdio {
		queue, manager, _ := strings.Cut(t.stripped.destination, "@")
		file := strings.ReplaceAll(name, "%", "%%") // dmpmqmsg takes a % for a field to fill in
		note += "; to put them there: " +
			admin.JoinWords([]string{"dmpmqmsg", "-m", cmp.Or(manager, "QMGR"), "-o", queue, "-f", file})
	}
	t.call.Notef("%s", note)
}
