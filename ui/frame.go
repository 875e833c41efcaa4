package ui

import (
	"fmt"
	"slices"

	"qdesk/themes"
)

// The least size at which a dialog still shows what it is about to do.
const minWidth, minHeight = 40, 12

func (s *Shell) tooSmall() bool { return s.size.Width < minWidth || s.size.Height < minHeight }

func (s *Shell) draw() []Line {
	width, height := s.size.Width, s.size.Height
	if s.tooSmall() {
		text := fmt.Sprintf("Terminal too small\n%dx%d, need %dx%d\nq quits", width, height, minWidth, minHeight)
		return Fill(Wrap(themes.Plain, text, width), height)
	}
	foot := s.foot()
	room := height - 1 - len(foot)
	lines := append(make([]Line, 0, height), s.header())
	lines = append(lines, Fill(s.Top().Draw(width, room), room)...)
	if s.input != nil && s.shownDialog() == nil {
		s.input.drawOffered(lines, width)
	}
	lines = append(lines, foot...)
	if dialog := s.shownDialog(); dialog != nil {
		overlay(lines, dialog, width)
	} else if status := s.statusLines(); s.input == nil && len(status) > len(foot) {
		// Its end may be the command to run next, so it covers the screen and is not cut.
		copy(lines[max(height-len(status), 1):], status)
	}
	return lines
}

// header holds the tabs, the trail of open screens and the badge. When room is short the badge
// takes its brief form, then the other tabs lose their names, and last the trail goes.
func (s *Shell) header() Line {
	var trail Line
	for _, layer := range s.stack[1:] {
		trail = append(trail, Muted(" › "), Plain(layer.screen.Title()))
	}
	named, bare := s.tabs(true), s.tabs(false)
	full, brief := s.Badge()
	for _, left := range []Line{slices.Concat(named, trail), slices.Concat(bare, trail), named, bare} {
		for _, badge := range []Line{full, brief} {
			if left.Width()+columnGap+badge.Width() < s.size.Width {
				return Spread(left, append(badge, Space(1)), s.size.Width)
			}
		}
	}
	return Spread(bare, append(brief, Space(1)), s.size.Width)
}

func (s *Shell) tabs(named bool) Line {
	line := Line{Text(themes.Strong, " qdesk ")}
	for i, tab := range s.Tabs {
		if i == s.tab {
			line = append(line, Text(themes.Inverse, " "+tab.Key+" "+tab.Screen.Title()+" "))
			continue
		}
		line = append(line, Text(themes.Accent, " "+tab.Key+" "))
		if named {
			line = append(line, Muted(tab.Screen.Title()+" "))
		}
		if tab.Alert != nil {
			line = append(line, tab.Alert()...)
		}
	}
	return line
}

// foot is the status or input line, and the hints. Its height depends only on the terminal's size.
func (s *Shell) foot() []Line {
	width, rows := s.size.Width, 1
	if width < 160 && s.size.Height >= 20 {
		rows = 2
	}
	switch {
	case s.shownDialog() != nil:
		return make([]Line, 1+rows)
	case s.input != nil:
		return Fill(s.input.draw(width, 1+rows), 1+rows)
	}
	// The whole status matters more than the hints, until the next key.
	return Fill(append(s.statusLines(), hintLines(s.bindings(), s.lastHints(), width, rows)...), 1+rows)
}

func (s *Shell) statusLines() []Line {
	if line := (Line{Space(1), s.status}); line.Width() <= s.size.Width {
		return []Line{line}
	}
	return Indent(Wrap(s.status.tone, s.status.text, s.size.Width-2), 1)
}

// lastHints are shown however little room there is: the way out, and the way to the other keys.
func (s *Shell) lastHints() Line {
	screen, filters := s.Top().(Filterable)
	switch {
	case filters && screen.Filter() != "":
		return hints("esc", "clear filter", "?", "help")
	case len(s.stack) > 1:
		return hints("esc", "back", "?", "help")
	case filters:
		return hints("/", "filter", ":", "command", "?", "help")
	}
	return hints(":", "command", "?", "help")
}
