package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/dustin/go-humanize/english"

	"qdesk/themes"
)

// Dialog is a box over the screen that takes every key: a [Form], a [Confirm], a [Notice] or a [Progress].
type Dialog interface {
	press(s *Shell, key tea.KeyPressMsg)
	paste(text string)
	// banner is a warning to stand above the content, or "".
	banner() string
	// draw returns the content, within width and height.
	draw(width, height int) box
}

type box struct {
	title string
	tone  themes.Tone
	lines []Line
}

// Open shows a dialog over everything else.
func (s *Shell) Open(dialog Dialog) { s.dialogs = append(s.dialogs, dialog) }

// Close takes a dialog away, if it is open.
func (s *Shell) Close(dialog Dialog) {
	if form, is := dialog.(*Form); is && slices.Contains(s.dialogs, dialog) && form.Closed != nil {
		form.Closed()
	}
	s.dialogs = slices.DeleteFunc(s.dialogs, func(open Dialog) bool { return open == dialog })
}

const dialogWidth = 100

// overlay draws a dialog in the middle of the screen, and mutes what is behind it.
func overlay(screen []Line, dialog Dialog, width int) {
	inner := min(width-2, dialogWidth) - 4
	content := drawWithBanner(dialog, inner, len(screen)-3)
	border := lipgloss.RoundedBorder()
	edge := func(text string) Span { return Text(content.tone, text) }
	title := Line{edge(border.TopLeft + border.Top + " "), Text(themes.Strong, content.title)}.Clip(inner + 2)
	framed := []Line{
		append(title, Space(1), repeat(content.tone, border.Top, inner+2-title.Width()), edge(border.TopRight)),
	}
	for _, line := range content.lines {
		framed = append(framed, slices.Concat(Line{edge(border.Left + " ")}, line.Fit(inner), Line{edge(" " + border.Right)}))
	}
	framed = append(framed, Line{
		edge(border.BottomLeft), repeat(content.tone, border.Bottom, inner+2), edge(border.BottomRight),
	})

	for y := 1; y < len(screen); y++ {
		screen[y] = slices.Clone(screen[y])
		for x := range screen[y] {
			screen[y][x].tone, screen[y][x].selected = themes.Muted, false
		}
	}
	left, top := (width-inner-6)/2, max((len(screen)-len(framed))/2, 1)
	for i, line := range framed[:min(len(framed), len(screen)-top)] {
		behind := screen[top+i].Fit(width)
		screen[top+i] = slices.Concat(behind.cut(0, left), Line{Space(1)}, line, Line{Space(1)},
			behind.cut(left+inner+6, width))
	}
}

// scroller shows as much of a dialog's text as fits above its controls.
type scroller struct{ top, room int }

// scroll reports whether the key was one of its own.
func (sc *scroller) scroll(key string) bool {
	by, own := map[string]int{"down": 1, "up": -1, "pgdown": sc.room, "pgup": -sc.room}[key]
	sc.top = max(sc.top+by, 0)
	return own
}

func (sc *scroller) fit(text, controls []Line, height int) []Line {
	room := max(height-len(controls)-1, 1)
	sc.top, sc.room = max(min(sc.top, len(text)-room), 0), room
	var more Line
	if below := len(text) - sc.top - room; below > 0 {
		more = Line{Text(themes.Warn, "↓ "+english.Plural(below, "more line", ""))}
	}
	return slices.Concat(text[sc.top:min(sc.top+room, len(text))], []Line{more}, controls)
}

// Notice is something that must be read, such as a failure.
type Notice struct {
	Title  string
	Banner string
	Tone   themes.Tone
	Text   Document

	scroller
}

func (n *Notice) press(s *Shell, key tea.KeyPressMsg) {
	switch key.String() {
	case "enter", "esc", "q":
		s.Close(n)
	default:
		n.scroll(key.String())
	}
}

func (*Notice) paste(string) {}

func (n *Notice) draw(width, height int) box {
	return box{n.Title, n.Tone, n.fit(n.Text.Lines(width), []Line{hints("enter", "close")}, height)}
}

// shownDialog returns the dialog to draw, or nil.
func (s *Shell) shownDialog() Dialog {
	for _, dialog := range slices.Backward(s.dialogs) {
		if progress, ok := dialog.(*Progress); !ok || progress.due {
			return dialog
		}
	}
	return nil
}

// drawWithBanner puts a dialog's banner above its text, where it never scrolls away.
func drawWithBanner(dialog Dialog, width, height int) box {
	text := dialog.banner()
	if text == "" {
		return dialog.draw(width, height)
	}
	content := dialog.draw(width, height-1)
	line := Line{Text(themes.Alarm, " "+text)}.Clip(width)
	content.lines = append([]Line{append(line, repeat(themes.Alarm, " ", width-line.Width()))}, content.lines...)
	return content
}

func (c *Confirm) banner() string  { return c.Banner }
func (n *Notice) banner() string   { return n.Banner }
func (p *Progress) banner() string { return p.Banner }

func (f *Form) banner() string {
	if f.Banner == nil {
		return ""
	}
	return f.Banner(f.Values())
}
