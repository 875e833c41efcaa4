package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"qdesk/themes"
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
	case s.background.Color == nil:
		s.theme = s.scheme.Unknown
	case s.background.IsDark():
		s.theme = s.scheme.OnDark
	default:
		s.theme = s.scheme.OnLight
	}
}

// asciiGlyphs gives each of the console's own glyphs a stand-in of one cell, so that no layout moves.
var asciiGlyphs = strings.NewReplacer(
	"▁", "_", "▂", ".", "▃", ",", "▄", "-", "▅", "=", "▆", "+", "▇", "*", "█", "#", "░", ".",
	"↑", "^", "↓", "v", "→", ">", "←", "<", "▲", "^", "▼", "v", "›", ">", "‹", "<", "▌", ">",
	"─", "-", "│", "|", "├", "+", "└", "`", "┤", "+", "╭", "+", "╮", "+", "╰", "+", "╯", "+",
	"┌", "+", "┐", "+", "┘", "+", "–", "-", "…", "~", "·", "-", "•", "*", "✓", "*", "✗", "x", "≤", "<",
)

// paint turns lines into what the terminal gets.
func paint(theme *themes.Theme, lines []Line, width int) string {
	var out strings.Builder
	out.Grow(len(lines) * width * 2)
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		open := ""
		for _, span := range append(line.Clip(width), Span{}) {
			if sequence := theme.Sequence(span.tone, span.selected); sequence != open {
				if open != "" {
					out.WriteString(ansi.ResetStyle)
				}
				out.WriteString(sequence)
				open = sequence
			}
			out.WriteString(span.text)
		}
	}
	return out.String()
}
