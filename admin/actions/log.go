package actions

import (
	"context"
	"io"
	"regexp"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/activity"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/store"
)

// logLayout shows items that each hold an entry.
func logLayout[T any](entry func(T) backend.Entry, summary func(T) string) admin.Layout[T] {
	return admin.Layout[T]{
		{Title: "TIME", Cell: func(item T) string { return kit.TimeCell(entry(item).Time) }},
		{Title: "CLASS", Cell: func(item T) string { return string(entry(item).Class) }},
		{Title: "SOURCE", Cell: func(item T) string { return string(entry(item).Source) }},
		{Title: "NODE", Cell: func(item T) string { return string(entry(item).Node) }},
		{Title: "NAME", Cell: func(item T) string { return entry(item).Name }},
		{Title: "SUMMARY", Cell: summary},
	}
}

var (
	entryLayout = logLayout(func(e backend.Entry) backend.Entry { return e }, func(e backend.Entry) string {
		return e.Summary
	})
	lineLayout = logLayout(func(l *activity.Line) backend.Entry { return l.Entry }, func(l *activity.Line) string {
		return l.Text
	})
)

var logShow = &admin.Action{
	Command: "log", Group: admin.Inspect,
	Summary: "Show the activity log: advisories, events and admin commands", Global: true,
	Help: "The table gives a command one row, and folds what repeats. JSON, CSV and --file have every entry.",
	Examples: []string{
		"log --follow", "log --since 1h --class WARN --node orders-out", "log --grep 'FAILED|UNAVAILABLE' -o json",
	},
	Params: []admin.Param{
		{Name: "follow", Type: admin.Bool, Help: "go on with new entries"},
		{Name: "since", Type: admin.Duration, Help: "leave out entries older than this"},
		{Name: "class", Choices: []string{"INFO", "WARN", "ERROR"}, Help: "only this class"},
		{Name: "source", Help: "only this source, such as RVCM, SYSTEM or ADMIN"},
		{Name: "node", Role: admin.Names(admin.OnNode), Type: admin.NodeName, Help: "only this node"},
		{Name: "grep", Role: admin.Search, Help: "only entries that match this regular expression"},
		{Name: "unfold", Type: admin.Bool, Help: "give every entry a row of the table"},
		{Name: "file", Type: admin.OutputFile, Help: "save the entries to a new file, one JSON object a line"},
	},
	Streams: true,
	Plan:    planLog,
}

// compileGrep returns nil when the call has no --grep.
func compileGrep(args admin.Args) (grep *regexp.Regexp, err error) {
	if args.Text("grep") == "" {
		return nil, nil
	}
	if grep, err = regexp.Compile(args.Text("grep")); err != nil {
		return nil, backend.Errorf(backend.Invalid, "--grep: %w", err)
	}
	return grep, nil
}

func planLog(_ context.Context, call *admin.Call) (admin.Plan, error) {
	args := call.Args
	grep, err := compileGrep(args)
	filter := activity.Filter{Class: args.Text("class"), Source: args.Text("source"), Node: args.Text("node"), Grep: grep}
	query := store.LogQuery{Follow: args.Bool("follow")}
	if args.Has("since") {
		query.Since = time.Now().Add(-args.Duration("since"))
	}
	run := func(ctx context.Context) error {
		if args.Has("file") {
			return saveLog(ctx, call, query, filter)
		}
		var digest activity.Digest
		return readLog(ctx, call, query, filter, func(entries []backend.Entry) error {
			if args.Bool("unfold") {
				return call.Show(entryLayout.Stream(entries...))
			}
			lines := make([]*activity.Line, len(entries))
			for i, entry := range entries {
				lines[i] = digest.Add(entry)
			}
			return call.Show(admin.Retold(entryLayout.Stream(entries...), lineLayout.Stream(digest.Fold(lines)...)))
		})
	}
	return admin.Plan{Effect: "read the activity log", Run: run}, err
}

func readLog(
	ctx context.Context, call *admin.Call, query store.LogQuery, filter activity.Filter, use func([]backend.Entry) error,
) error {
	for batch, err := range watch.On(call.Core).ReadLog(ctx, call.Caller, query) {
		if query.Follow && ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if batch.Dropped > 0 {
			call.Notef("%d entries dropped: they came faster than they could be shown", batch.Dropped)
		}
		entries := slices.DeleteFunc(slices.Clone(batch.Entries), func(entry backend.Entry) bool {
			return !filter.Match(entry) || !call.Covers(admin.EntryContext(entry))
		})
		if err := use(entries); err != nil {
			return err
		}
	}
	return nil
}

func saveLog(ctx context.Context, call *admin.Call, query store.LogQuery, filter activity.Filter) error {
	name := call.Args.Text("file")
	saved := 0
	err := call.SaveAsItGrows(name, func(file io.Writer) error {
		return readLog(ctx, call, query, filter, func(entries []backend.Entry) error {
			saved += len(entries)
			return writeJSONLines(file, entries)
		})
	})
	if err != nil || name == admin.Stdio {
		return err
	}
	return call.Done(name, "saved %d log entries to %s", saved, name)
}

func writeJSONLines[T any](w io.Writer, items []T) error {
	var lines []byte
	for _, item := range items {
		line, err := backend.MarshalJSON(item)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	_, err := w.Write(lines)
	return err
}
