// Package themes holds the console's colours, as data. A theme never sets the
// terminal's background or its ordinary text colour: colour means state.
package themes

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"

	"qdesk/admin/config"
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
	return Palette{
		Muted: xterm(246), Accent: xterm(75), Good: xterm(114), Warn: xterm(214), Bad: xterm(203), Selection: xterm(237),
	}
}

func light() Palette {
	return Palette{
		Muted: xterm(241), Accent: xterm(25), Good: xterm(22), Warn: xterm(130), Bad: xterm(124), Selection: xterm(254),
	}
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

// Scheme is a theme for each background that a terminal may turn out to have.
type Scheme struct {
	// Unknown serves until the terminal tells its background.
	Unknown, OnDark, OnLight Theme
}

func everywhere(palette Palette) Scheme {
	theme := New(palette)
	return Scheme{theme, theme, theme}
}

// Named returns one of [config.ThemeNames]. Any other name follows the background, as auto does.
func Named(name string) Scheme {
	switch name {
	case "dark":
		return everywhere(dark())
	case "light":
		return everywhere(light())
	case "high-contrast":
		return Scheme{NoColour(), New(brightOnDark()), New(deepOnLight())}
	}
	return Scheme{New(neutral()), New(dark()), New(light())}
}

// The high-contrast palettes mute nothing, and reverse the selected row.
func brightOnDark() Palette {
	return Palette{Accent: xterm(51), Good: xterm(118), Warn: xterm(226), Bad: xterm(217)}
}

func deepOnLight() Palette {
	return Palette{Accent: xterm(18), Good: xterm(22), Warn: xterm(53), Bad: xterm(88)}
}

// Own returns the scheme of a user's file.
func Own(file *config.ThemeFile) Scheme {
	colour := func(c config.Colour) color.Color {
		if c.Index != nil {
			return xterm(*c.Index)
		}
		return c.Mix
	}
	return everywhere(Palette{
		Muted: colour(file.Muted), Accent: colour(file.Accent), Good: colour(file.Good),
		Warn: colour(file.Warn), Bad: colour(file.Bad), Selection: colour(file.Selection),
	})
}
