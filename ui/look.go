package ui

import (
	"cmp"
	"strings"

	"qdesk/themes"
)

// background is what the terminal has told of itself.
type background int

const (
	unknownBackground background = iota
	darkBackground
	lightBackground
)

// SetScheme changes the colours, unless NO_COLOR is set.
func (s *Shell) SetScheme(scheme themes.Scheme) {
	s.scheme = scheme
	s.chooseTheme()
}

func (s *Shell) chooseTheme() {
	switch {
	case s.noColour:
		s.theme = themes.NoColour()
	case s.background == darkBackground:
		s.theme = s.scheme.OnDark
	case s.background == lightBackground:
		s.theme = s.scheme.OnLight
	default:
		s.theme = s.scheme.Unknown
	}
}

func (t Terminal) variable(name string) string {
	for _, entry := range t.Environ {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// lacksUnicode trusts a terminal with no locale, as most are over SSH and on Windows.
func (t Terminal) lacksUnicode() bool {
	locale := strings.ToLower(cmp.Or(t.variable("LC_ALL"), t.variable("LC_CTYPE"), t.variable("LANG")))
	return locale != "" && !strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8")
}

// asciiGlyphs gives each of the console's own glyphs a stand-in of one cell, so that no layout moves.
var asciiGlyphs = strings.NewReplacer(
	"▁", "_", "▂", ".", "▃", ",", "▄", "-", "▅", "=", "▆", "+", "▇", "*", "█", "#", "░", ".",
	"↑", "^", "↓", "v", "→", ">", "←", "<", "▲", "^", "▼", "v", "›", ">", "‹", "<", "▌", ">",
	"─", "-", "│", "|", "├", "+", "└", "`", "┤", "+", "╭", "+", "╮", "+", "╰", "+", "╯", "+",
	"┌", "+", "┐", "+", "┘", "+", "–", "-", "…", "~", "·", "-", "•", "*", "✓", "*", "✗", "x", "≤", "<",
)
