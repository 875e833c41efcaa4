package views

import (
	"cmp"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

// sortKeys are capitals that no action on those screens has. D and A, which k9s would use, dump and request.
var sortKeys = map[admin.Order]string{admin.ByName: "N", admin.ByDepth: "B", admin.ByAge: "W"}

func sortsBy(order admin.Order) ui.Shortcut {
	return ui.Shortcut{Key: sortKeys[order], By: string(order)}
}

// columnsOf are those of a layout that have a place in the console. tone colours the one that tells a row's state.
func columnsOf[T any](layout admin.Layout[T], tone func(*T) themes.Tone) (columns []ui.Column[T]) {
	for _, c := range slices.SortedFunc(slices.Values(layout), func(a, b admin.Column[T]) int {
		return a.Place - b.Place
	}) {
		column := ui.Column[T]{
			Title: cmp.Or(c.Short, c.Title), Priority: c.Priority, Text: func(row *T) string { return c.Cell(*row) },
		}
		format := ui.Grouped[int64]
		if c.Seconds {
			format = func(n int64) string { return ui.Age(time.Duration(n) * time.Second) }
		}
		if c.Count != nil {
			column = countColumn(column.Title, c.Priority, c.Count, format)
		}
		switch {
		case c.Count != nil && (c.Has != nil || c.Lacks != nil):
			column.Has = func(row *T) bool { return c.Count(row).Known || c.Lacks != nil && !c.Lacks(*row) }
		case c.Has != nil:
			column.Has = func(row *T) bool { return c.Has(*row) }
		case c.State:
			column.Tone = tone
		}
		column.Shrink, column.Pinned, column.Shortcut = c.Shrink, c.Pinned, sortsBy(c.SortBy)
		if c.Place > 0 {
			columns = append(columns, column)
		}
	}
	return columns
}

// countColumn shows a figure that may be unknown.
func countColumn[T any](
	title string, priority int, count func(*T) backend.Count, format func(int64) string,
) ui.Column[T] {
	return ui.Column[T]{
		Title: title, Priority: priority,
		Text: func(row *T) string {
			if figure := count(row); figure.Known {
				return format(figure.N)
			}
			return backend.UnknownText
		},
		Number: func(row *T) int64 { return count(row).N },
		Rank: func(row *T) ui.Rank {
			figure := count(row)
			return ui.Rank{Unknown: !figure.Known, Number: float64(figure.N)}
		},
		Tone: func(row *T) themes.Tone {
			if count(row).N == 0 {
				return themes.Muted
			}
			return themes.Plain
		},
	}
}

// tonedColumn is a column whose text and tone are decided together.
func tonedColumn[T any](title string, cell func(*T) (string, themes.Tone)) ui.Column[T] {
	return ui.Column[T]{
		Title: title,
		Text:  func(row *T) string { text, _ := cell(row); return text },
		Tone:  func(row *T) themes.Tone { _, tone := cell(row); return tone },
	}
}

func backlogTone(waiting bool) themes.Tone {
	if waiting {
		return themes.Warn
	}
	return themes.Muted
}

// clock is a local time of day, with its date unless it is recent.
func clock(t time.Time) string {
	switch {
	case t.IsZero():
		return backend.UnknownText
	case time.Since(t) > 12*time.Hour:
		return t.Local().Format("Jan 02 15:04")
	}
	return t.Local().Format(time.TimeOnly)
}

// timeRank puts the oldest first.
func timeRank(t time.Time) ui.Rank {
	return ui.Rank{Unknown: t.IsZero(), Number: float64(t.UnixMicro())}
}

// notFiltered keeps a column from the filter.
func notFiltered[R any](*R) string { return "" }
