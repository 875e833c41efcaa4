package ui

import (
	"fmt"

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
	lines = append(append(lines, Fill(s.Top().Draw(width, room), room)...), foot...)
	if dialog := s.shownDialog(); dialog != nil {
		overlay(lines, dialog, width)
	}
	return lines
}

// header holds the tabs, the trail of open screens and the badge. Tabs lose their names first.
func (s *Shell) header() Line {
	badge := append(s.Badge(), Space(1))
	line := s.tabs(true)
	if line.Width()+badge.Width() >= s.size.Width {
		line = s.tabs(false)
	}
	var trail Line
	for _, layer := range s.stack[1:] {
		trail = append(trail, Muted(" › "), Plain(layer.screen.Title()))
	}
	if line.Width()+trail.Width()+badge.Width() < s.size.Width {
		line = append(line, trail...)
	}
	return Spread(line, badge, s.size.Width)
}

func (s *Shell) tabs(named bool) Line {
	line := Line{Text(themes.Strong, " qdesk ")}
	for i, tab := range s.Tabs {
		switch {
		case i == s.tab:
			line = append(line, Text(themes.Inverse, " "+tab.Key+" "+tab.Screen.Title()+" "))
		case named:
			line = append(line, hint(tab.Key, tab.Screen.Title())...)
		default:
			line = append(line, Text(themes.Accent, " "+tab.Key+" "))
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
		return Fill(s.input.draw(width), 1+rows)
	}
	status := []Line{s.status}
	if s.status.Width() > width {
		// The whole message matters more than the hints, until the next key.
		status = Indent(Wrap(s.status[1].tone, s.status[1].text, width-2), 1)
	}
	return Fill(append(status, hintLines(s.bindings(), s.lastHints(), width, rows)...), 1+rows)
}

// lastHints are shown however little room there is: the way out, and the way to the other keys.
func (s *Shell) lastHints() Line {
	if screen, ok := s.Top().(Filterable); ok && screen.Filter() != "" {
		return hints("esc", "clear filter", "?", "help")
	}
	if len(s.stack) > 1 {
		return hints("esc", "back", "?", "help")
	}
	if _, ok := s.Top().(Filterable); ok {
		return hints("/", "filter", "?", "help")
	}
	return hint("?", "help")
}
