package ui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"qdesk/themes"
)

// editor is a line of text being typed. Unlike the stock text input it keeps
// pasted tabs and newlines, which matter in a message body, and it never reads
// the clipboard of the machine that runs the program.
type editor struct {
	text   []rune
	cursor int
	// exact keeps a paste as it is. Otherwise it is made one trimmed line.
	exact bool
	// masked shows dots in place of the text.
	masked bool
	// selected text is replaced by what is typed or pasted. A key that moves or deletes leaves it to be edited.
	selected bool
}

func (e *editor) value() string { return string(e.text) }

func (e *editor) set(text string) {
	e.text = []rune(text)
	e.cursor = len(e.text)
}

func (e *editor) insert(text string) {
	if e.selected && text != "" {
		e.text, e.cursor, e.selected = nil, 0, false
	}
	runes := []rune(text)
	e.text = slices.Insert(e.text, e.cursor, runes...)
	e.cursor += len(runes)
}

func (e *editor) paste(text string) {
	// Terminals send a pasted newline as a carriage return.
	text = strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
	if !e.exact {
		text = strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
	}
	e.insert(text)
}

func (e *editor) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "left":
		e.cursor = max(e.cursor-1, 0)
	case "right":
		e.cursor = min(e.cursor+1, len(e.text))
	case "home", "ctrl+a":
		e.cursor = 0
	case "end", "ctrl+e":
		e.cursor = len(e.text)
	case "backspace", "ctrl+h":
		e.remove(e.cursor-1, e.cursor)
	case "delete":
		e.remove(e.cursor, e.cursor+1)
	case "ctrl+u":
		e.remove(0, e.cursor)
	case "ctrl+k":
		e.remove(e.cursor, len(e.text))
	case "ctrl+w", "alt+backspace":
		before := strings.TrimRight(string(e.text[:e.cursor]), " ")
		e.remove(len([]rune(before[:strings.LastIndex(before, " ")+1])), e.cursor)
	default:
		e.insert(key.Text)
		return
	}
	e.selected = false
}

func (e *editor) remove(from, to int) {
	if from >= 0 && to <= len(e.text) {
		e.text, e.cursor = slices.Delete(e.text, from, to), from
	}
}

// draw shows the part of the text around the cursor.
func (e *editor) draw(width int, focused bool) Line {
	part := func(from, to int) string {
		from, to = max(from, 0), min(to, len(e.text))
		if e.masked {
			return strings.Repeat("•", max(to-from, 0))
		}
		return string(e.text[min(from, to):to])
	}
	if !focused {
		return Line{Plain(part(0, width+1))}.Clip(width)
	}
	if e.selected {
		return Line{Text(themes.Inverse, part(0, width+1))}.Clip(width)
	}
	under := part(e.cursor, e.cursor+1)
	if under == "" {
		under = " "
	}
	line := Line{Plain(part(e.cursor-width, e.cursor)), Text(themes.Inverse, under)}
	start := max(line.Width()-width, 0)
	return append(line, Plain(part(e.cursor+1, e.cursor+width))).cut(start, start+width)
}
