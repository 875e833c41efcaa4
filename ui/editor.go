package ui

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"qdesk/themes"
)

// editor is text being typed. Bubbles' input says what a key moves over or deletes, but the text stays here:
// that input drops or replaces control characters and invalid UTF-8, and draws bidirectional controls as they are.
type editor struct {
	text   string
	cursor int // in bytes
	// exact keeps a paste as it is. Otherwise it is made one trimmed line.
	exact bool
	// masked shows dots in place of the text.
	masked bool
	// selected text is replaced by what is typed or pasted. A key that moves or deletes leaves it to be edited.
	selected bool
}

func (e *editor) set(text string) { e.text, e.cursor = text, len(text) }

func (e *editor) insert(text string) {
	if e.selected && text != "" {
		e.text, e.cursor, e.selected = "", 0, false
	}
	e.text, e.cursor = e.text[:e.cursor]+text+e.text[e.cursor:], e.cursor+len(text)
}

func (e *editor) paste(text string) {
	// Terminals send a pasted newline as a carriage return.
	text = strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
	if !e.exact {
		text = strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
	}
	e.insert(text)
}

// reach is how many characters Bubbles sees on each side of the cursor, so that a key is quick in a long text.
const reach = 2000

func (e *editor) press(pressed tea.KeyPressMsg) {
	if pressed.Text != "" {
		e.insert(pressed.Text)
		return
	}
	input := textinput.New()
	input.KeyMap.Paste.Unbind() // it reads the clipboard of the machine that runs the program, not the user's
	input.Focus()
	keys, from, to := input.KeyMap, e.step(e.cursor, -reach), e.step(e.cursor, reach)
	if key.Matches(pressed, keys.LineStart, keys.LineEnd, keys.DeleteBeforeCursor, keys.DeleteAfterCursor) {
		from, to = e.lineAt(e.cursor)
	}
	input.SetValue(strings.Map(standIn, e.text[from:to]))
	input.SetCursor(utf8.RuneCountInString(e.text[from:e.cursor]))
	input, _ = input.Update(pressed)
	// A deletion leaves the cursor where it began.
	deleted := utf8.RuneCountInString(e.text[from:to]) - utf8.RuneCountInString(input.Value())
	e.cursor, e.selected = e.step(from, input.Position()), false
	e.text = e.text[:e.cursor] + e.text[e.step(e.cursor, deleted):]
}

// standIn gives Bubbles one character for each of ours, and none that it would drop.
func standIn(char rune) rune {
	if unicode.IsSpace(char) {
		return ' '
	}
	return 'x'
}

// step returns the offset that lies a number of characters on, or back.
func (e *editor) step(at, by int) int {
	for ; by > 0 && at < len(e.text); by-- {
		_, size := utf8.DecodeRuneInString(e.text[at:])
		at += size
	}
	for ; by < 0 && at > 0; by++ {
		_, size := utf8.DecodeLastRuneInString(e.text[:at])
		at -= size
	}
	return at
}

// lineAt returns the bounds of the line around an offset, without its LF or CRLF.
func (e *editor) lineAt(at int) (from, to int) {
	rest, _, _ := strings.Cut(e.text[at:], "\n")
	return strings.LastIndexByte(e.text[:at], '\n') + 1, at + len(strings.TrimSuffix(rest, "\r"))
}

// draw shows the part of the text around the cursor, on one row.
func (e *editor) draw(width int, focused bool) Line {
	part := func(from, to int) string {
		if e.masked {
			return strings.Repeat("•", utf8.RuneCountInString(e.text[from:to]))
		}
		return e.text[from:to]
	}
	if !focused {
		return Line{Plain(part(0, e.step(0, width+1)))}.Clip(width)
	}
	if e.selected {
		return Line{Text(themes.Inverse, part(0, e.step(0, width+1)))}.Clip(width)
	}
	next := e.step(e.cursor, 1)
	line := Line{Plain(part(e.step(e.cursor, -width), e.cursor)), Text(themes.Inverse, cmp.Or(part(e.cursor, next), " "))}
	start := max(line.Width()-width, 0)
	return append(line, Plain(part(next, e.step(next, width)))).cut(start, start+width)
}

// editorRows is the most rows that a body takes in a form, and so the length of a page.
const editorRows = 10

// lineMoves are the keys that go from line to line.
var lineMoves = map[string]int{"up": -1, "down": 1, "pgup": -editorRows, "pgdown": editorRows}

// place returns the cursor's line and column, and the last line, all counted from 0.
func (e *editor) place() (line, column, last int) {
	from, _ := e.lineAt(e.cursor)
	return strings.Count(e.text[:from], "\n"), utf8.RuneCountInString(e.text[from:e.cursor]), strings.Count(e.text, "\n")
}

// lineStart returns the offset at which a line begins.
func (e *editor) lineStart(line int) (at int) {
	for range line {
		at += strings.IndexByte(e.text[at:], '\n') + 1
	}
	return at
}

// moveLines keeps the column where it can, and reports whether there was a line to go to.
func (e *editor) moveLines(by int) bool {
	line, column, last := e.place()
	target := max(min(line+by, last), 0)
	if target != line {
		from, to := e.lineAt(e.lineStart(target))
		e.cursor = min(e.step(from, column), to)
	}
	return target != line
}

// drawLines shows the lines around the cursor, one to a row. The cursor's own scrolls sideways.
func (e *editor) drawLines(width, rows int, focused bool) (lines []Line) {
	line, _, last := e.place()
	top := max(min(line-rows/2, last+1-rows), 0)
	for i, from := top, e.lineStart(top); i < top+rows && i <= last; i++ {
		text, _, _ := strings.Cut(e.text[from:], "\n")
		row := editor{text: text, cursor: e.cursor - from}
		lines, from = append(lines, row.draw(width, focused && i == line)), from+len(text)+1
	}
	return lines
}
