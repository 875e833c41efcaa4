package sink

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/rows"
	"qdesk/nodes/sink"
	"qdesk/nodes/sinkdoc"
)

var sinkRunParams = []admin.Param{
	{
		Name: "file", Type: admin.InputFile, Positional: true, Default: admin.Stdio,
		Help: "the rows, as CSV, TSV or JSON Lines; - is standard input",
	},
	{
		Name: "errors", Type: admin.OutputFile,
		Help: "add the rows that cannot be sent to this CSV file (default: a note for each)",
	},
	{Name: "checkpoint", Type: admin.OutputFile, Help: "record progress in this file, and go on from it"},
	{
		Name: "batch", Type: admin.Int, Min: 1, Max: 10000, Default: "100", Advanced: true,
		Help: "rows sent together, and the most that a crash repeats",
	},
	{
		Name: "format", Choices: []string{"csv", "tsv", "jsonl"}, Advanced: true,
		Help: "the input's format (default: detected)",
	},
	{Name: "delimiter", Advanced: true, Help: "what stands between fields (default: detected)"},
	{Name: "decimal", Advanced: true, Help: "the decimal mark, . or , (default: as the numbers show)"},
	{Name: "encoding", Advanced: true, Help: "the input's character set, such as windows-1252 (default: UTF-8)"},
	{
		Name: "header", Choices: []string{"yes", "no"}, Advanced: true,
		Help: "whether the first row names the columns (default: detected)",
	},
	{Name: "skip-rows", Type: admin.Int, Advanced: true, Help: "lines to pass over first, such as a title"},
}

var sinkRun = &admin.Action{
	Command: "sink run", Summary: "Send typed rows as messages, as a connections.xml describes them",
	Help: "The checks of `sink check` come first. A row that cannot be sent goes to --errors, the run goes on, and it exits 7. " +
		"--dry-run shows each message, and connects to nothing.",
	Examples: []string{
		"sink run rows.csv --queue orders", "sink run rows.csv --access orders --dry-run",
		"-c qm1 sink run rows.csv --access orders --checkpoint rows.checkpoint --errors rows.errors.csv",
	},
	Params: slices.Concat(sinkRunParams, sinkRetryParams, sinkDocumentParams),
	// A document, even the default one, is a file of this machine and holds passwords.
	Streams: true, LocalOnly: true,
	Plan: planSinkRun,
}

// sinkJob is one `sink run`, checked.
type sinkJob struct {
	call     *admin.Call
	config   sink.Config
	composer *sink.Composer
	route    sinkRoute
}

func planSinkRun(_ context.Context, call *admin.Call) (admin.Plan, error) {
	job, err := newSinkJob(call)
	if err != nil {
		return admin.Plan{}, err
	}
	input := call.Args.Text("file")
	if input == admin.Stdio {
		input = "standard input"
	}
	return admin.Plan{
		Targets: job.route.targets(cmp.Or(job.composer.To.Topic, job.composer.To.Queue)),
		Effect:  fmt.Sprintf("send the rows of %s as %s", input, job.destination()),
		Run:     job.run, Rehearse: job.rehearse,
	}, nil
}

func newSinkJob(call *admin.Call) (*sinkJob, error) {
	request, err := sinkRequest(call)
	if err != nil {
		return nil, err
	}
	resolved, problems := sinkdoc.Resolve(request)
	policy, err := sinkPolicy(call.Args)
	if err := cmp.Or(sinkdoc.Error(problems), err, checkSinkFiles(call.Args),
		invalidInput(sinkRowOptions(call.Args).Check())); err != nil {
		return nil, err
	}
	job := &sinkJob{
		call: call,
		config: sink.Config{
			Resolved: resolved, Queue: call.Args.Text("queue"), Topic: call.Args.Text("topic"), Retry: policy,
		},
	}
	if request.NeedFactory {
		job.route, err = factoryRoute(call, resolved)
	} else {
		job.route, err = contextRoute(call)
	}
	if err != nil {
		return nil, err
	}
	job.config.OnConnection = job.announce
	job.composer, err = sink.NewComposer(job.config, backend.FeaturesOf(job.route.settings))
	return job, err
}

// destination is what a checkpoint is good for.
func (j *sinkJob) destination() string {
	return fmt.Sprintf("%s messages to %s on %s", j.config.Resolved.Layout.Class, j.composer.To, j.route.place)
}

func (j *sinkJob) announce(entry backend.Entry) {
	entry.Context, entry.Task = backend.OptionalText(j.route.name), backend.OptionalText(j.call.Action.Command)
	j.call.Log(entry)
	if entry.Class == backend.ClassWarn {
		j.call.Notef("%s", entry.Summary)
	}
}

func (j *sinkJob) run(ctx context.Context) error {
	if j.call.Args.Has("checkpoint") {
		unlock, err := sink.LockCheckpoint(config.ExpandHome(j.call.Args.Text("checkpoint")))
		if err != nil {
			return err
		}
		defer unlock()
	}
	connect, disconnect, err := j.route.open(ctx)
	if err != nil {
		return err
	}
	defer disconnect()
	input, err := j.openInput()
	if err != nil {
		return err
	}
	defer input.close()
	keep, closeErrors, err := j.openErrors()
	if err != nil {
		return err
	}
	defer closeErrors()
	if err := input.Begin(); err != nil {
		return err
	}
	j.config.Connect = connect
	writer, halt := sink.Open(ctx, j.config)
	if halt == nil {
		halt = j.send(ctx, input, writer, keep)
	}
	return j.finish(input, writer.Metrics(), halt)
}

func (j *sinkJob) send(
	ctx context.Context, input *sinkInput, writer *sink.Writer, keep func([]sink.Reject) error,
) error {
	return j.eachBatch(ctx, input, func(batch []sink.Input) error {
		if err := input.Deliver(ctx, writer, batch, keep); err != nil {
			return err
		}
		metrics := writer.Metrics()
		j.call.Output.Progress(admin.Progress{
			Done: batch[len(batch)-1].Offset, Total: input.size,
			Text: fmt.Sprintf("%d sent, %d failed", metrics.Sent, metrics.FailedInserts),
		})
		return nil
	})
}

// sinkResult counts this run alone.
type sinkResult struct {
	sink.Metrics
	// Skipped rows were settled by earlier runs.
	Skipped int64 `json:"skipped"`
	// NextRow is unknown once the input has ended.
	NextRow backend.Count `json:"next_row"`
}

func (j *sinkJob) finish(input *sinkInput, metrics sink.Metrics, halt error) error {
	result := sinkResult{Metrics: metrics, Skipped: input.skipped}
	if halt != nil {
		result.NextRow, halt = backend.CountOf(input.Next), j.explainHalt(input, halt)
	}
	kit.NoteRepeats(j.call, metrics.Repeated)
	j.call.Report(fmt.Sprintf("%d sent, %d failed", metrics.Sent, metrics.FailedInserts), metrics.Fields()...)
	return cmp.Or(j.call.Show(admin.Object(result)), halt, j.errFailedRows(input.failedBefore, metrics.FailedInserts))
}

func (j *sinkJob) explainHalt(input *sinkInput, halt error) error {
	next := fmt.Sprintf("row %d", input.Next)
	if input.NextLine > 0 {
		next += fmt.Sprintf(" (line %d)", input.NextLine)
	}
	described := backend.Describe(fmt.Errorf("%w; %s is next", halt, next))
	advice := "the same command goes on from there"
	if !j.call.Args.Has("checkpoint") {
		advice = "another run would send the earlier rows again: take them out, and give --checkpoint next time"
	}
	if input.Next > 1 && described.Hint != "" {
		described.Hint += "; " + advice
	} else if input.Next > 1 {
		described.Hint = advice
	}
	return described
}

// errFailedRows also counts the runs before a crash, whose exit code nobody saw.
func (j *sinkJob) errFailedRows(before, now int64) error {
	if before+now == 0 {
		return nil
	}
	err := backend.Errorf(backend.Partial, "%s could not be sent", admin.Plural(before+now, "row"))
	if before > 0 {
		err.Message += fmt.Sprintf(", %d of them in earlier runs", before)
	}
	if j.call.Args.Has("errors") {
		return err.WithHint("see %s", j.call.Args.Text("errors"))
	}
	return err.WithHint("--errors FILE keeps such rows")
}

func (j *sinkJob) openErrors() (keep func([]sink.Reject) error, closeFile func(), _ error) {
	if !j.call.Args.Has("errors") {
		return j.noteRejects, func() {}, nil
	}
	file, err := sink.OpenRejects(config.ExpandHome(j.call.Args.Text("errors")))
	if err != nil {
		return nil, nil, err
	}
	return file.Add, func() { _ = file.Close() }, nil // each Add has synced
}

func (j *sinkJob) noteRejects(rejects []sink.Reject) error {
	for _, reject := range rejects {
		j.call.Notef("%s", reject)
	}
	return nil
}

func sinkRowOptions(args admin.Args) rows.Options {
	return rows.Options{
		Format: args.Text("format"), Delimiter: args.Text("delimiter"), Decimal: args.Text("decimal"),
		Encoding: args.Text("encoding"), Header: args.Text("header"), SkipRows: args.Int("skip-rows"),
	}
}
