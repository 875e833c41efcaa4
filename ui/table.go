package ui

import (
	"slices"
	"time"

	"qdesk/themes"
)

// Column says how one column of a table is read from a row.
type Column[T any] struct {
	Title string
	Text  func(*T) string
	// Tone is optional.
	Tone func(*T) themes.Tone
	// Number makes it a column of figures: aligned right, sorted largest first, not searched.
	Number func(*T) int64
	// Rank, if set, gives the order in place of Number or Text.
	Rank func(*T) Rank
	// Shortcut is optional.
	Shortcut Shortcut
	// Search replaces Text for the filter, where the cell shows only a part.
	Search func(*T) string
	// Priority orders the columns that go when room is short: the highest goes first, and 0 never.
	Priority int
	// From and Below, if set, bound the widths of the table at which the column is shown.
	From, Below int
	// Has, if set, hides the column while no row of a snapshot has it.
	Has func(*T) bool
	// Shrink, if set, is the width that the column gives way to before any other is dropped.
	Shrink int
	// Least, if set, is the width that it gives way to after that, before the name is cut.
	Least int
	// Prose is cut at its end. Other text is a name, and keeps the part in which it differs from those around it.
	Prose bool
	// Pinned marks the row's name. It is the last to be cut, and stays in sight while wide mode moves to those after it.
	Pinned bool
	// Always keeps the operator from hiding the column.
	Always bool
	// StandsIn marks the form that the column before this one takes on a narrow screen.
	StandsIn bool
}

// Table is a list of rows with a cursor, a filter and an order. It holds either
// a snapshot (see [NewTable]) or a stream (see [NewStream]). Moving and drawing
// cost the same however many rows there are.
type Table[T any] struct {
	// Stale, if set, picks the rows whose figures are old. They are drawn muted.
	Stale func(*T) bool
	// Marked, if set, picks the rows that have a tick in the margin.
	Marked func(*T) bool
	// Searchable, if set, says whether the filter can read a row now. One that it cannot is hidden until [Table.Refilter].
	Searchable func(*T) bool
	// SortedByFigure, if set, is called when the operator sorts by a column of figures.
	SortedByFigure func()
	// KeepOrder turns sorting off, for rows whose order has a meaning.
	KeepOrder bool
	// Rearranged, if set, is told of each change to the filter, the order or the columns.
	Rearranged func(Arrangement)
	// Busy is set for rows that change by themselves, and says whether the operator is at work on the selected one.
	// While that is so, or the cursor was just used, rows keep their places. An unused cursor stays on top.
	Busy func() bool

	columns  []Column[T]
	identity func(*T) string
	rows     window[*T]
	shown    []*T // the rows that pass the filter, in order

	cursor, top, page int
	filter            string
	terms             []term
	verdicts          map[*T]bool // the filter's, for rows that may not stay Searchable
	unsearched        int
	within, sought    func(*T) bool
	sortColumn        int // -1 keeps the order given
	reversed          bool
	widths            []int        // the widest cell seen in each column, so that columns do not jump
	absent            map[int]bool // the columns that no row has
	visible           []int        // the columns last drawn

	chosen map[string]bool // see [Arrangement]; replaced and never changed
	// filterIsOld says that the filter was typed on an earlier visit.
	filterIsOld bool
	// steered says that the cursor was ever used, and unsettled that rows came while it was.
	steered, unsettled bool
	usedAt             time.Time

	// wide shows every column in full, from the cell at left.
	wide bool
	left int

	fold    func([]*T) []*T
	paused  bool
	waiting window[*T] // what arrived while paused
	dropped int64
}

// NewTable makes a table of snapshots. The cursor follows a row's identity from one to the next.
func NewTable[T any](columns []Column[T], identity func(*T) string) *Table[T] {
	return &Table[T]{columns: columns, identity: identity, sortColumn: -1, page: 1, widths: make([]int, len(columns))}
}

// Replace shows a new snapshot. The table keeps rows and does not change it.
func (t *Table[T]) Replace(rows []T) {
	t.rows.items = make([]*T, len(rows))
	for i := range rows {
		t.rows.items[i] = &rows[i]
	}
	t.takeRows()
}

// Merge adds rows to a snapshot, and keeps all of them in an order. The cursor stays on its row.
func (t *Table[T]) Merge(rows []T, order func(a, b *T) int) {
	for i := range rows {
		t.rows.items = append(t.rows.items, &rows[i])
	}
	slices.SortStableFunc(t.rows.items, order)
	t.takeRows()
}

func (t *Table[T]) findAbsent() {
	t.absent = map[int]bool{}
	for i, column := range t.columns {
		t.absent[i] = column.Has != nil && !slices.ContainsFunc(t.rows.items, column.Has)
	}
}

func (t *Table[T]) takeRows() {
	t.findAbsent()
	t.place(t.isHeld())
	if t.sought != nil {
		t.Seek(t.sought)
	}
}

// Seek puts the cursor on the first row that is picked: now, or in the first
// snapshot that has one, unless the user has moved by then.
func (t *Table[T]) Seek(picks func(*T) bool) {
	t.sought = picks
	if at := slices.IndexFunc(t.shown, picks); at >= 0 {
		t.cursor, t.sought, t.steered = at, nil, true
	}
}

// Selected returns the row under the cursor, or nil.
func (t *Table[T]) Selected() *T {
	if len(t.shown) == 0 {
		return nil
	}
	return t.shown[t.cursor]
}

// Rows returns the rows that pass the filter, in order. The slice is valid until the table next changes.
func (t *Table[T]) Rows() []*T { return t.shown }

// All returns every row, whatever the filter, on the same terms as Rows.
func (t *Table[T]) All() []*T { return t.rows.items }

// Delete removes the rows that are picked.
func (t *Table[T]) Delete(picks func(*T) bool) {
	t.rows.items = slices.DeleteFunc(t.rows.items, picks)
	t.arrange()
}

// Next moves the cursor down a row.
func (t *Table[T]) Next() { t.move(1) }

// Visible returns the rows last drawn.
func (t *Table[T]) Visible() []*T {
	return t.shown[min(t.top, len(t.shown)):min(t.top+t.page, len(t.shown))]
}

// Len counts all rows, whatever the filter.
func (t *Table[T]) Len() int { return len(t.rows.items) }

// arrange filters and sorts, and reports whether the selected row is still there.
func (t *Table[T]) arrange() bool { return t.place(false) }

// place is arrange that, if held, moves no row.
func (t *Table[T]) place(held bool) bool {
	selected, screenRow, before := t.Selected(), t.cursor-t.top, t.shown
	t.judge()
	t.shown = t.appendMatches(make([]*T, 0, t.Len()), t.rows.items)
	if t.fold != nil {
		t.shown = t.fold(t.shown)
	}
	t.sort()
	t.unsettled = held
	if held {
		t.keepPlaces(before)
	}
	at := t.find(selected)
	switch {
	case t.Following():
		t.moveTo(len(t.shown))
	case t.Busy != nil && !t.steered && !held:
		t.cursor = 0
	case at >= 0:
		t.cursor = at
		if t.top > 0 {
			t.top = max(at-screenRow, 0)
		}
	default:
		t.moveTo(t.cursor)
	}
	return at >= 0
}

func (t *Table[T]) find(row *T) int {
	if row == nil || t.identity == nil {
		return slices.Index(t.shown, row)
	}
	identity := t.identity(row)
	if t.cursor < len(t.shown) && t.identity(t.shown[t.cursor]) == identity {
		return t.cursor
	}
	return slices.IndexFunc(t.shown, func(other *T) bool { return t.identity(other) == identity })
}

func (t *Table[T]) moveTo(row int) { t.cursor = max(min(row, len(t.shown)-1), 0) }

// move goes by so many rows. Leaving the end of a stream pauses it, and jumping to the end resumes it.
func (t *Table[T]) move(by int) {
	t.sought = nil
	t.steer()
	t.moveTo(t.cursor + by)
	if t.isStream() && (by < 0 || by == toEnd) {
		t.SetFollowing(by == toEnd)
	}
}

// Bindings are the keys that move and sort.
func (t *Table[T]) Bindings() []Binding {
	bindings := append(moveBindings(t.page, t.move), t.wideBindings()...)
	if t.isStream() {
		label := "follow"
		if t.Following() {
			label = "pause"
		}
		return append(bindings, Binding{
			Keys: []string{"s", "space"}, Hint: label, Help: "Pause, or follow again",
			Do: func() { t.SetFollowing(t.paused) },
		})
	}
	return append(bindings, t.sortBindings()...)
}

// Records are the table as shown, with no cell cut short: the titles, and then every row that passes the filter.
func (t *Table[T]) Records() [][]string {
	if len(t.shown) == 0 {
		return nil
	}
	records := make([][]string, 1+len(t.shown))
	for _, column := range t.visible {
		records[0] = append(records[0], t.columns[column].Title)
		for i, row := range t.shown {
			records[1+i] = append(records[1+i], t.columns[column].Text(row))
		}
	}
	return records
}
