package views

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/themes"
	"qdesk/ui"
)

const (
	// logLimit is how many entries a console holds.
	logLimit = 20_000
	// logHistory is how many stored entries it starts with.
	logHistory = 2_000
	// wideLog is the width from which an entry's name has a column of its own.
	wideLog = 110
	// roomyLog is the width from which the context and the node have one each.
	roomyLog = 160
	logRetry = 2 * time.Second
	fullTime = "2006-01-02 15:04:05.000 MST"
)

type (
	logBatches = iter.Seq2[store.LogBatch, error]
	logReader  func(context.Context, store.LogQuery) logBatches
)

// logScreen is the Log view. It also feeds the activity pane, which always follows and has no filter.
type logScreen struct {
	*ui.Table[activity.Line]
	console *console
	pane    *ui.Table[activity.Line]
	digest  activity.Digest
	// unfolded gives each entry a row, with its own summary.
	unfolded bool
	// trouble is why the log is not being read, or nil.
	trouble error
}

func newLog(c *console) *logScreen {
	l := &logScreen{console: c}
	l.Table = ui.NewStream(logColumns(l.text), logLimit)
	l.pane = ui.NewStream(logColumns(func(line *activity.Line) string { return line.Text }), paneLimit)
	rememberIn(&c.views, l.Title(), l.Table)
	for _, table := range []*ui.Table[activity.Line]{l.Table, l.pane} {
		table.Spare(isAdmin)
		table.SetFold(l.digest.Fold)
	}
	return l
}

func (l *logScreen) text(line *activity.Line) string {
	if l.unfolded {
		return line.Summary
	}
	return line.Text
}

func (l *logScreen) setUnfolded(unfolded bool) {
	l.unfolded = unfolded
	if unfolded {
		l.SetFold(nil)
	} else {
		l.SetFold(l.digest.Fold)
	}
}

func (l *logScreen) foldBinding() ui.Binding {
	hint := "unfold"
	if l.unfolded {
		hint = "fold"
	}
	return ui.Binding{
		Keys: []string{"u"}, Hint: hint, Help: "Show every entry, or one row for a command and for what repeats",
		Do: func() { l.setUnfolded(!l.unfolded) },
	}
}

func isAdmin(entry *activity.Line) bool { return entry.Source == backend.SourceAdmin }

func classTone(entry *activity.Line) themes.Tone {
	switch entry.Class {
	case backend.ClassError:
		return themes.Bad
	case backend.ClassWarn:
		return themes.Warn
	}
	return themes.Muted
}

func nameTone(entry *activity.Line) themes.Tone {
	if isAdmin(entry) {
		return themes.Accent
	}
	return themes.Plain
}

// follow reads the log for as long as the console runs, and starts again after an error.
func (l *logScreen) follow(ctx context.Context, read logReader) {
	shell := l.console.shell
	batcher := ui.NewBatcher(ctx, shell, logLimit, func(entries []*backend.Entry, dropped int64) {
		l.trouble = nil
		lines := make([]*activity.Line, len(entries))
		for i, entry := range entries {
			lines[i] = l.digest.Add(*entry)
		}
		l.Append(lines, dropped)
		l.pane.Append(lines, l.Dropped()-l.pane.Dropped())
	})
	batcher.Spare(func(entry *backend.Entry) bool { return entry.Source == backend.SourceAdmin })
	shell.Go(func() {
		for query := (store.LogQuery{Last: logHistory, Follow: true}); ctx.Err() == nil; {
			for batch, err := range read(ctx, query) {
				if err != nil {
					shell.Post(ctx, func() { l.trouble = err })
					break
				}
				if n := len(batch.Entries); n > 0 {
					query.Since, query.Last = batch.Entries[n-1].Time.Add(time.Nanosecond), 0
				}
				batcher.Add(batch.Entries, batch.Dropped)
			}
			_ = backend.Pause(ctx, logRetry) // the loop ends with ctx
		}
	})
}

func (*logScreen) Title() string { return "Log" }

// Start narrows the view to the console's scope. An entry of no context concerns them all.
func (l *logScreen) Start(context.Context) {
	scope := backend.OptionalText(l.console.scope)
	l.Narrow(func(entry *activity.Line) bool { return scope == "" || entry.Context == "" || entry.Context == scope })
}

func (l *logScreen) selection() object { return object{kind: admin.OnLog, none: true} }

func (l *logScreen) Bindings() []ui.Binding {
	var bindings []ui.Binding
	if entry := l.Selected(); entry != nil {
		bindings = []ui.Binding{
			{
				Keys: []string{enterKey}, Hint: "open", Help: "Read the entry in full",
				Do: func() { l.console.showPage(entry.Name, describeEntry(entry)) },
			},
			l.toggle("n", "this node", "node:", string(entry.Node)),
			l.toggle("o", "this source", "source:", string(entry.Source)),
			l.console.copyBinding("the entry as JSON", func() string {
				encoded, _ := backend.MarshalJSON(entry.Entry) // an entry that was decoded encodes
				return string(encoded)
			}),
		}
	}
	class := ui.Binding{
		Keys: []string{"w"}, Hint: "class", Help: "Show warnings and errors, then errors, then all", Do: l.nextClass,
	}
	return slices.Concat(l.Table.Bindings(), bindings,
		[]ui.Binding{class, l.foldBinding(), l.columnsBinding(), l.saveBinding()}, l.console.actionBindings(l.selection()))
}

// saveBinding writes the entries that are shown when its key is pressed.
func (l *logScreen) saveBinding() ui.Binding {
	suggested := admin.Args{"file": {time.Now().Format("qdesk-log-20060102-150405.jsonl")}}
	return l.console.saveBinding("save the log", "Save the entries shown to a file", suggested, func() export {
		defer l.setUnfolded(l.unfolded)
		l.setUnfolded(true)
		var lines []byte
		for _, entry := range l.Rows() {
			encoded, _ := backend.MarshalJSON(entry.Entry) // an entry that was decoded encodes
			lines = append(append(lines, encoded...), '\n')
		}
		return export{
			lines, admin.Plural(len(l.Rows()), "line") + " of the log",
			"the entries that pass the filter, one JSON object a line",
		}
	})
}

func describeEntry(entry *activity.Line) ui.Document {
	var text ui.Document
	origin := []string{
		entry.Time.Local().Format(fullTime), string(entry.Class), string(entry.Source),
		string(entry.Context), string(entry.Node), string(entry.Task),
	}
	text.Add("", classTone(entry),
		strings.Join(slices.DeleteFunc(origin, func(part string) bool { return part == "" }), " "))
	text.Add("", themes.Plain, entry.Text)
	if !strings.HasSuffix(entry.Text, entry.Summary) {
		text.Add("", themes.Plain, entry.Summary)
	}
	text.Add("", themes.Muted, activity.Explain(entry.Entry))
	return append(text, describeFields(entry.Fields)...)
}

func (l *logScreen) state(table *ui.Table[activity.Line]) ui.Line {
	if l.trouble != nil {
		return ui.Line{ui.Text(themes.Bad, "not following: "+sentence(l.trouble))}
	}
	return table.StreamState()
}

func (l *logScreen) Draw(width, height int) []ui.Line {
	var detail []ui.Line
	if entry := l.Selected(); entry != nil && height >= 16 {
		detail = drawPane(entry.Name, describeEntry(entry), width, min(height/3+1, 14))
	}
	room := height - 1 - len(detail)
	body := drawRows(l.Table, width, room, func() ui.Document {
		return ui.Document{
			{Text: "The log is empty.", Tone: themes.Strong}, {},
			{Text: "Advisories of running nodes, and every command that changes something, appear here as they happen."},
		}
	})
	title, count := "Log", l.Len()
	if scope := l.console.scope; scope != "" && l.Filter() == "" {
		title, count = "Log of "+scope, len(l.Rows())
		if count == 0 {
			body = ui.Centre([]ui.Line{{ui.Muted("Nothing has happened in " + scope + ". :ctx all shows every context.")}},
				width, room)
		}
	}
	heading := ui.Spread(l.Heading(title, count), append(l.state(l.Table).Clip(width*2/3), ui.Space(1)), width)
	return slices.Concat([]ui.Line{heading}, ui.Fill(body, room), detail)
}

// drawPane shows the start of a text that enter opens in full.
func drawPane(title string, text ui.Document, width, height int) []ui.Line {
	lines := ui.Indent(text.Lines(width-2), 1)
	var more ui.Line
	if len(lines) >= height {
		more = ui.Line{ui.Muted("enter for more")}
	}
	return ui.Fill(append([]ui.Line{ui.Rule(title, more, width)}, lines...), height)
}
