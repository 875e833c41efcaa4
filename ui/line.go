package ui

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"qdesk/codec/safetext"
	"qdesk/themes"
)

// Span is a run of text in one tone. Its fields are private and [Text] is its
// only maker, so nothing reaches the terminal without passing safetext.
type Span struct {
	text     string
	width    int
	tone     themes.Tone
	selected bool
}

// Line is one row of the screen.
type Line []Span

// Text makes a span of any text, with its control characters made visible.
func Text(tone themes.Tone, text string) Span {
	text = safetext.Line(text)
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return Span{text: text, width: ansi.StringWidthWc(text), tone: tone}
		}
	}
	return Span{text: text, width: len(text), tone: tone}
}

// Plain makes a span in the terminal's own colour.
func Plain(text string) Span { return Text(themes.Plain, text) }

// Muted makes a span that stays in the background.
func Muted(text string) Span { return Text(themes.Muted, text) }

// Space is n blank cells.
func Space(n int) Span { return repeat(themes.Plain, " ", n) }

func repeat(tone themes.Tone, cell string, n int) Span {
	n = max(n, 0)
	return Span{text: strings.Repeat(cell, n), width: n, tone: tone}
}

// Width counts the line's cells.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += span.width
	}
	return width
}

// String is the line's text without its tones.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.text)
	}
	return text.String()
}

// cut returns the cells from `from` up to `to`. Half of a wide character becomes a blank.
func (l Line) cut(from, to int) Line {
	out := make(Line, 0, len(l)+1)
	at := 0
	for _, span := range l {
		left, right := max(from-at, 0), min(to-at, span.width)
		at += span.width
		if left >= right {
			continue
		}
		if right-left < span.width {
			span.text, span.width = cutCells(span.text, left, right), right-left
		}
		out = append(out, span)
	}
	return out
}

func cutCells(text string, left, right int) string {
	var out strings.Builder
	for at := 0; text != "" && at < right; {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.WcWidth)
		if at >= left && at+width <= right {
			out.WriteString(cluster)
		} else {
			out.WriteString(Space(min(at+width, right) - max(at, left)).text)
		}
		text, at = text[len(cluster):], at+width
	}
	return out.String()
}

// Clip shortens the line to width, ending it with an ellipsis if anything was lost.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	return append(l.cut(0, width-1), repeat(themes.Muted, "…", min(width, 1)))
}

// Fit clips or pads the line to exactly width.
func (l Line) Fit(width int) Line {
	l = l.Clip(width)
	return append(l[:len(l):len(l)], Space(width-l.Width()))
}

// ClipMiddle keeps both ends, where names differ and where an error gives its cause.
func (l Line) ClipMiddle(width int) Line {
	full := l.Width()
	if full <= width || width < 8 {
		return l.Clip(width)
	}
	tail := (width - 1) / 2
	return append(l.Clip(width-tail), l.cut(full-tail, full)...)
}

// trimmed is the line without the padding at its end.
func (l Line) trimmed() Line {
	for len(l) > 0 && strings.TrimSpace(l[len(l)-1].text) == "" {
		l = l[:len(l)-1]
	}
	return l
}

// Spread puts right at the far end of left, which gives way when both do not fit.
func Spread(left, right Line, width int) Line {
	right = right.Clip(width)
	return append(left.Fit(width-right.Width()), right...)
}

// Rule is a horizontal line with a title and, at its far end, a note.
func Rule(title string, note Line, width int) Line {
	line := Line{Muted("─ "), Text(themes.Strong, title), Space(1)}
	if len(note) > 0 {
		note = append(append(Line{Space(1)}, note.Clip(width-line.Width()-4)...), Muted(" ─"))
	}
	return append(append(line, repeat(themes.Muted, "─", width-line.Width()-note.Width())), note...)
}

// Wrap breaks text at its newlines and then, between words where it can, to width.
func Wrap(tone themes.Tone, text string, width int) []Line {
	var lines []Line
	for rest := range strings.SplitSeq(safetext.Block(text), "\n") {
		for first := true; first || rest != ""; first = false {
			end := breakPoint(rest, width)
			lines, rest = append(lines, Line{Text(tone, rest[:end])}), rest[end:]
		}
	}
	return lines
}

// breakPoint returns how many bytes of text go on a line. It always takes at least one character.
func breakPoint(text string, width int) int {
	afterSpace := 0
	for end, cells := 0, 0; end < len(text); {
		cluster, clusterWidth := ansi.FirstGraphemeCluster(text[end:], ansi.WcWidth)
		if cells += clusterWidth; cells > width && end > 0 {
			if afterSpace > end/3 {
				return afterSpace
			}
			return end
		}
		end += len(cluster)
		if cluster == " " {
			afterSpace = end
		}
	}
	return len(text)
}

// Indent moves lines to the right.
func Indent(lines []Line, cells int) []Line {
	for i, line := range lines {
		lines[i] = append(Line{Space(cells)}, line...)
	}
	return lines
}

// First is the first n lines, or all if there are fewer.
func First(lines []Line, n int) []Line { return lines[:max(min(len(lines), n), 0)] }

// Fill cuts or pads lines to exactly height.
func Fill(lines []Line, height int) []Line {
	height = max(height, 0)
	return append(lines, make([]Line, max(height-len(lines), 0))...)[:height]
}

// Centre places a few lines of text in the middle of an empty area.
func Centre(lines []Line, width, height int) []Line {
	widest := 0
	for _, line := range lines {
		widest = max(widest, line.Width())
	}
	return Fill(append(make([]Line, max(height-len(lines), 0)/2), Indent(lines, (width-widest)/2)...), height)
}
