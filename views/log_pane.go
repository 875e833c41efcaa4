package views

import (
	"slices"

	"qdesk/backend"
	"qdesk/ui"
)

// paneLimit is more entries than any activity pane shows.
const paneLimit = 64

// activityPane is the newest entries, under the other tables. An advisory that
// repeats takes one line, so that it does not push everything else out.
type activityPane struct {
	*ui.Table[backend.Entry]
	last    *backend.Entry
	repeats int
}

func (p *activityPane) add(entries []*backend.Entry, dropped int64) {
	var lines []*backend.Entry
	for _, entry := range entries {
		if p.last == nil || !repeats(entry, p.last) {
			p.last, p.repeats = new(backend.Entry), 0
			lines = append(lines, p.last)
		}
		*p.last = *entry
		if p.repeats++; p.repeats > 1 {
			p.last.Summary += " (" + ui.Grouped(p.repeats) + " in a row)"
		}
	}
	p.Append(lines, dropped)
}

// repeats reports whether an advisory is about the same thing as the entry before it. Only an advisory's name holds its subject.
func repeats(entry, last *backend.Entry) bool {
	return entry.Source != backend.SourceAdmin && entry.Source != backend.SourceSystem &&
		entry.Name == last.Name && entry.Node == last.Node && entry.Context == last.Context && entry.Class == last.Class
}

// under draws a screen with the activity pane below it, where there is room for both.
func (l *logScreen) under(width, height int, draw func(height int) []ui.Line) []ui.Line {
	if height < 14 {
		return draw(height)
	}
	rows := min(height*3/10, 20)
	entries := l.pane.DrawLast(width, rows)
	if len(entries) == 0 {
		entries = []ui.Line{{ui.Muted(" Nothing has happened yet.")}}
	}
	top := ui.Fill(draw(height-rows-1), height-rows-1)
	return slices.Concat(top, []ui.Line{ui.Rule("Activity", l.state(l.pane.Table), width)}, entries)
}
