package ui

import (
	"fmt"

	"qdesk/themes"
)

// NewStream makes a table of the newest rows of a stream, up to limit. While it
// is paused its rows stand still, and up to limit new ones wait.
func NewStream[T any](columns []Column[T], limit int) *Table[T] {
	table := NewTable(columns, nil)
	table.rows.limit, table.waiting.limit = limit, limit
	return table
}

// Spare keeps a flood of other rows from pushing out the ones picked.
func (t *Table[T]) Spare(picks func(*T) bool) { t.rows.spare, t.waiting.spare = picks, picks }

// SetFold has fold thin out, in place, the rows that pass the filter. nil shows them all.
func (t *Table[T]) SetFold(fold func([]*T) []*T) {
	t.fold = fold
	t.arrange()
}

func (t *Table[T]) isStream() bool { return t.rows.limit > 0 }

// Following reports whether the cursor rides on the newest row.
func (t *Table[T]) Following() bool { return t.isStream() && !t.paused }

// SetFollowing pauses a stream, or lets in what waited and goes to its end.
func (t *Table[T]) SetFollowing(follow bool) {
	t.paused = !follow
	if follow {
		t.admit(t.waiting.take())
	}
}

// Append adds rows to a stream, and counts those that were dropped before them.
func (t *Table[T]) Append(rows []*T, dropped int64) {
	t.dropped += dropped
	if t.paused {
		t.dropped += int64(t.waiting.add(rows...))
		return
	}
	t.admit(rows)
}

func (t *Table[T]) admit(rows []*T) {
	if t.fold != nil {
		t.rows.add(rows...)
		t.arrange()
		return
	}
	t.shown = t.appendMatches(t.shown, rows)
	// The shown rows are in the order of all rows, so those that fall out are at the front.
	excess, gone := t.Len()+len(rows)-t.rows.limit, 0
	for _, part := range [][]*T{t.rows.items, rows} {
		for _, row := range part[:max(min(excess, len(part)), 0)] {
			if gone < len(t.shown) && t.shown[gone] == row {
				gone++
			}
		}
		excess -= len(part)
	}
	t.rows.add(rows...)
	spared := t.appendMatches(nil, t.rows.items[:max(t.Len()-t.rows.limit, 0)])
	gone -= len(spared)
	clear(t.shown[:gone])
	t.shown = t.shown[gone:]
	copy(t.shown, spared)
	t.moveTo(len(t.shown))
}

// StreamState says whether a stream is followed, what waits and what was dropped.
func (t *Table[T]) StreamState() Line {
	var line Line
	if t.dropped > 0 {
		line = Line{Text(themes.Warn, Grouped(t.dropped)+" dropped"), Muted(" · ")}
	}
	if t.paused {
		return append(line, Text(themes.Warn, fmt.Sprintf("paused, %s new", Grouped(len(t.waiting.items)))))
	}
	return append(line, Text(themes.Good, "following"))
}

// Dropped counts the rows of a stream that were never shown.
func (t *Table[T]) Dropped() int64 { return t.dropped }

// window keeps the newest items, up to a limit, as one slice. It slides along
// its array and moves to a new one at the end, so memory stays flat.
type window[T any] struct {
	items []T
	limit int
	// spare, if set, picks items that stay at the front when they would fall
	// out: the newest of them, up to a quarter of limit more.
	spare func(T) bool
}

// add appends items and returns how many old ones fell out.
func (w *window[T]) add(items ...T) int {
	w.items = append(w.items, items...)
	excess := max(len(w.items)-w.limit, 0)
	if w.spare != nil {
		front := excess
		for i := front - 1; i >= 0 && front-excess < w.limit/4; i-- {
			if w.spare(w.items[i]) {
				excess--
				w.items[excess] = w.items[i]
			}
		}
	}
	clear(w.items[:excess])
	w.items = w.items[excess:]
	return excess
}

// take empties the window and returns what it held.
func (w *window[T]) take() []T {
	items := w.items
	w.items = nil
	return items
}
