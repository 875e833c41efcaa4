package views

import (
	"slices"

	"qdesk/ui"
)

// paneLimit is enough entries to fill an activity pane once they are folded.
const paneLimit = 1000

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
	return slices.Concat(top, []ui.Line{ui.Rule("Activity", l.state(l.pane), width)}, entries)
}
