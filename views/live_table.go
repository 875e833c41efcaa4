package views

import (
	"context"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/themes"
	"qdesk/ui"
)

// liveSpec says what is special about one polled screen. S is what the core
// polls and R is a row; they differ where one S makes several rows.
type liveSpec[S, R any] struct {
	title   string
	kind    admin.ObjectKind
	columns []ui.Column[R]
	// sort is the title of the column that the rows go by until the operator chooses another.
	sort string
	// keepOrder is for rows whose order has a meaning.
	keepOrder bool
	// note, if set, gives the last column.
	note  func(*R) (string, themes.Tone)
	watch func(context.Context) *feed.Watch[S]
	rows  func([]S) []R
	// key is a row's context and its name there, which together tell it from all others.
	key func(*R) rowKey
	// object is needed only where a row is not the object that its key names.
	object func(*R) object
	// contextColumn is the index of the column that ENV follows.
	contextColumn int
	// node, if set, names the node that a row is about, or gives "".
	node func(*R) string
	// system, if set, picks the system's own objects, which are hidden until asked for.
	system func(S) bool
	// parent is what is known with no row selected.
	parent roleArgs
	// extra, if set, gives the keys for a row that are not actions.
	extra func(*R) []ui.Binding
	// notice, if set, gives a warning about the whole screen, or "".
	notice func() string
	// empty says what to do when there is nothing to show.
	empty func() ui.Document
}

// liveTable is a table that follows a poll of the core.
type liveTable[S, R any] struct {
	liveSpec[S, R]
	*ui.Table[R]
	console *console

	feed      *feed.Watch[S]
	snapshots []feed.Snapshot[S]
	scope     string
	count     int
	marks     map[rowKey]bool
	// pendingRead is nil unless something waits for every row to be read.
	pendingRead *pendingRead
	// hasSystem says that there are objects for showSystem to show.
	hasSystem, showSystem bool
}

func newLiveTable[S, R any](c *console, spec liveSpec[S, R]) *liveTable[S, R] {
	if spec.object == nil {
		spec.object = func(row *R) object { return named(spec.kind, spec.key(row).context, spec.key(row).name) }
	}
	w := &liveTable[S, R]{liveSpec: spec, console: c, scope: c.scope, marks: map[rowKey]bool{}}
	columns := slices.Insert(spec.columns, spec.contextColumn+1, productionColumn(c, w.contextsOf))
	if spec.note != nil {
		columns = append(columns, w.noteColumn())
	}
	w.Table = ui.NewTable(columns, func(row *R) string {
		key := spec.key(row)
		return key.context + "\x00" + key.name
	})
	w.Marked = w.isMarked
	w.Stale = func(row *R) bool {
		key := spec.key(row)
		return w.staleNote(key.context) != "" || rowAge(snapshotOf(w.snapshots, key.context), key.name) != ""
	}
	w.SortedByFigure = func() { w.feed.ReadAll() }
	w.KeepOrder = spec.keepOrder
	w.Restore(ui.Arrangement{Sort: spec.sort})
	rememberIn(&c.views, spec.title, w.Table)
	return w
}

func asRows[T any](rows []T) []T { return rows }

func (w *liveTable[S, R]) Title() string { return w.title }

func (w *liveTable[S, R]) Start(ctx context.Context) {
	clear(w.marks) // nobody saw what became of their rows meanwhile
	w.pendingRead = nil
	shell, level := w.console.shell, len(w.console.shell.Screens())
	w.Busy = func() bool { return shell.IsAsking() || len(shell.Screens()) > level }
	feed := w.watch(ctx)
	w.feed = feed
	if w.scope != w.console.scope {
		w.scope, w.snapshots = w.console.scope, nil
	}
	w.show(feed.Snapshots())
	w.Settle()
	if w.IsSortedByFigure() && slices.ContainsFunc(w.snapshots, isTooOldToRank) {
		feed.ReadAll()
	}
	onChange(ctx, shell, feed, func() { w.show(feed.Snapshots()) })
}

// show takes in new snapshots. A context that has not answered since the screen
// was opened again keeps the rows of the last visit, with their age.
func (w *liveTable[S, R]) show(snapshots []feed.Snapshot[S]) {
	parts := make([][]S, len(snapshots))
	for i := range snapshots {
		if snapshots[i].At.IsZero() && len(snapshots[i].Rows) == 0 {
			old := snapshotOf(w.snapshots, snapshots[i].Context)
			snapshots[i].Rows, snapshots[i].At, snapshots[i].Times = old.Rows, old.At, old.Times
		}
		parts[i] = snapshots[i].Rows
	}
	all := slices.Concat(parts...)
	if w.hasSystem = w.system != nil && slices.ContainsFunc(all, w.system); w.hasSystem && !w.showSystem {
		all = slices.DeleteFunc(all, w.system)
	}
	w.snapshots, w.count = snapshots, len(all)
	w.Replace(w.rows(all))
	w.dropDeadMarks()
	w.finishPendingRead()
}

// noteColumn is the last column: a few words on a row's state, or the age of a stale row.
func (w *liveTable[S, R]) noteColumn() ui.Column[R] {
	column := tonedColumn("NOTE", func(row *R) (string, themes.Tone) {
		key := w.key(row)
		if w.staleNote(key.context) != "" {
			return "stale " + ui.Age(time.Since(snapshotOf(w.snapshots, key.context).ReadAt(key.name))), themes.Warn
		}
		text, tone := w.note(row)
		if age := rowAge(snapshotOf(w.snapshots, key.context), key.name); age != "" {
			return strings.TrimSuffix(age+", "+text, ", "), themes.Warn
		}
		return text, tone
	})
	column.Prose, column.Shrink, column.Least = true, 12, 8
	return column
}

func (w *liveTable[S, R]) selection() object {
	target := object{kind: w.kind, args: w.parent, none: true}
	if row := w.Selected(); row != nil {
		target = w.object(row)
	}
	for _, row := range w.markedRows() {
		target.several = append(target.several, w.object(row))
	}
	return target
}

func (w *liveTable[S, R]) Bindings() []ui.Binding {
	own := []ui.Binding{{Keys: []string{"ctrl+r"}, Help: "Refresh now, and put the rows in order", Do: func() {
		w.feed.Refresh()
		w.Settle()
	}}}
	if len(w.troubles()) > 0 {
		own = append(own, whyBinding(w.explainTroubles))
	}
	if w.hasSystem {
		own = append(own, ui.Binding{
			Keys: []string{"."}, Hint: "system", Help: "Show or hide the system's own objects", Do: func() {
				w.showSystem = !w.showSystem
				w.show(w.snapshots)
			},
		})
	}
	var extra []ui.Binding
	if row := w.Selected(); row != nil {
		if w.extra != nil {
			extra = w.extra(row)
		}
		own = append(own, w.console.copyBinding("the name", func() string { return w.object(row).name }))
	}
	onRow := w.Steering(slices.Concat(extra, w.console.actionBindings(w.selection()), w.markBindings()))
	return slices.Concat(onRow, own, w.Table.Bindings(), []ui.Binding{w.ColumnsBinding(w.console.shell)})
}

func (w *liveTable[S, R]) Draw(width, height int) []ui.Line {
	return w.console.log.under(width, height, func(height int) []ui.Line {
		freshness, loading := w.freshness()
		troubles := w.troubleLines(width)
		body := drawRows(w.Table, width, height-1-len(troubles), func() ui.Document {
			switch {
			case loading:
				return ui.Document{{Text: "Loading…", Tone: themes.Muted}}
			case len(w.troubles()) == len(w.snapshots):
				return ui.Document{{Text: "Nothing could be read. Press ! for the errors in full."}}
			case len(w.troubles()) > 0:
				return ui.Document{{Text: "Nothing in what could be read. Press ! for the errors in full."}}
			}
			return w.empty()
		})
		w.reportVisible()
		heading := ui.Spread(append(w.Heading(w.title, w.count), w.marksNote()...), append(w.Position(), freshness...), width)
		return slices.Concat([]ui.Line{heading}, troubles, body)
	})
}

// reportVisible tells the pollers which rows are worth a billed request.
func (w *liveTable[S, R]) reportVisible() {
	visible := map[string][]string{}
	for _, row := range w.Visible() {
		key := w.key(row)
		visible[key.context] = append(visible[key.context], key.name)
	}
	w.feed.SetVisible(visible)
}

// seeking makes a screen open with its cursor on one object, as soon as that is listed.
func (w *liveTable[S, R]) seeking(context, name string) ui.Screen {
	w.SetFilter("")
	w.Seek(func(row *R) bool { return w.key(row) == rowKey{context, name} })
	return w
}
