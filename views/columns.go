package views

import (
	"time"

	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

// drawRows draws a table, or says why there is nothing in it.
func drawRows[T any](table *ui.Table[T], width, height int, empty func() ui.Document) []ui.Line {
	var text ui.Document
	switch {
	case len(table.Rows()) > 0:
		return table.Draw(width, height)
	case table.Len() > 0:
		text = ui.Document{{Text: "Nothing matches /" + table.Filter()}, {Text: "esc clears the filter", Tone: themes.Muted}}
	default:
		text = empty()
	}
	return ui.Centre(text.Lines(min(width-4, 76)), width, height)
}

// countColumn shows a figure that may be unknown. Unknown sorts below 0.
func countColumn[T any](title string, priority int, count func(*T) backend.Count, format func(int64) string) ui.Column[T] {
	return ui.Column[T]{
		Title: title, Priority: priority,
		Text: func(row *T) string {
			if figure := count(row); figure.Known {
				return format(figure.N)
			}
			return backend.UnknownText
		},
		Number: func(row *T) int64 {
			if figure := count(row); figure.Known {
				return figure.N
			}
			return -1
		},
		Tone: func(row *T) themes.Tone {
			if count(row).N == 0 {
				return themes.Muted
			}
			return themes.Plain
		},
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

// unsearched keeps a column from the filter.
func unsearched[R any](*R) string { return "" }
