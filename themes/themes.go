// Package themes holds the console's colours, as data. A theme never sets the
// terminal's background or its ordinary text colour: colour means state.
package themes

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
)

// Tone is what a piece of text means. A theme decides how that looks.
type Tone uint8

// The tones.
const (
	Plain  Tone = iota
	Strong      // titles and names
	Muted       // labels, rules and old data
	Accent      // keys and whatever has the focus
	Good
	Warn
	Bad
	Inverse // the text cursor, the open tab and the chosen button
	Key     // in a body: a field's name or a tag
	Quoted  // in a body: a string
	Literal // in a body: a number, true, false or null
	Alarm   // the badge and banner of production
	toneCount
)

// Palette is the colours of one theme. A nil colour leaves the terminal's own.
type Palette struct {
	Muted, Accent, Good, Warn, Bad color.Color
	// Selection is the background of the selected row. Without one the row is reversed.
	Selection color.Color
}

// Theme paints text. It is a value, so that each connection has its own.
type Theme struct {
	normal, selected [toneCount]string
}

// NoColour uses only bold and reverse.
func NoColour() Theme { return New(Palette{}) }

// xterm is one of the 256 standard colours, which look the same in every terminal's scheme.
type xterm = lipgloss.ANSIColor

// neutral reads on any background.
func neutral() Palette {
	return Palette{Muted: xterm(243), Accent: xterm(32), Good: xterm(28), Warn: xterm(166), Bad: xterm(160)}
}

func dark() Palette {
	return Palette{Muted: xterm(246), Accent: xterm(75), Good: xterm(114), Warn: xterm(214), Bad: xterm(203), Selection: xterm(237)}
}

func light() Palette {
	return Palette{Muted: xterm(241), Accent: xterm(25), Good: xterm(22), Warn: xterm(130), Bad: xterm(124), Selection: xterm(254)}
}

// New works out a palette's escape sequences once, because a frame paints hundreds of spans.
func New(palette Palette) Theme {
	colours := [toneCount]color.Color{
		Muted: palette.Muted, Accent: palette.Accent, Good: palette.Good, Warn: palette.Warn, Bad: palette.Bad,
		Key: palette.Accent, Quoted: palette.Good, Literal: palette.Warn, Alarm: palette.Bad,
	}
	var theme Theme
	for tone := range toneCount {
		inverse := tone == Inverse || tone == Alarm
		style := lipgloss.NewStyle().Bold(inverse || tone == Strong || tone == Accent || tone == Bad).Reverse(inverse)
		selected := style.Reverse(true)
		style = style.Foreground(colours[tone])
		if palette.Selection != nil {
			selected = style.Background(palette.Selection)
		}
		theme.normal[tone], _, _ = strings.Cut(style.Render("|"), "|")
		theme.selected[tone], _, _ = strings.Cut(selected.Render("|"), "|")
	}
	return theme
}

// Sequence returns the escape sequence that starts text of this tone, or "" if it needs none.
func (t *Theme) Sequence(tone Tone, selected bool) string {
	if selected {
		return t.selected[tone]
	}
	return t.normal[tone]
}
