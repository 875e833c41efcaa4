package ui

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"qdesk/themes"
)

func (f *Form) draw(width, height int) box {
	note := Wrap(themes.Muted, f.fields[f.focus].Help, width)
	if f.problem != "" {
		note = Wrap(themes.Bad, f.problem, width)
	}
	note = Fill(note, min(max(len(note), 2), height/2))
	words := f.completing()
	keys, place := f.footer(words)

	if f.focus >= f.shown {
		f.shown = len(f.fields)
	}
	asked := f.asked()
	revealed, _ := slices.BinarySearch(asked, f.shown)
	free := max(height-len(note)-2, 1)
	var under []Line
	if f.Below != nil {
		needed := revealed
		if words != nil {
			needed += completionRows
		}
		under = f.Below(width, max(free-needed, free/2))
		free -= len(under)
	}
	labelWidth := 0
	for _, field := range f.fields {
		labelWidth = min(max(labelWidth, len(field.Name)+5), width/2)
	}
	offered := f.drawOffered(words, labelWidth, width, max(free-revealed, free/2))
	free -= len(offered)
	rows := 1
	if body := slices.IndexFunc(f.fields, func(field Field) bool { return field.Exact }); body >= 0 {
		_, _, last := f.editors[body].place()
		rows = min(last+1, editorRows, max(free/2+1, free-revealed+1))
	}
	at, room := slices.Index(asked, f.focus), min(free-rows+1, revealed)
	f.top = max(min(f.top, at, revealed-room), at-room+1)
	var lines []Line
	for _, i := range asked[f.top : f.top+room] {
		lines = append(lines, f.drawField(i, labelWidth, width, rows)...)
		if i == f.focus {
			lines = append(lines, offered...)
		}
	}
	var more Line
	if below := len(asked) - f.top - room; below > 0 {
		more = Line{Muted("  ↓ " + english.Plural(below, "more field", ""))}
	}
	return box{f.title, themes.Accent, slices.Concat(lines, []Line{Spread(more, place, width)}, under, note, []Line{keys})}
}

// footer gives the keys for the focused field, and the cursor's place in its words or its lines.
func (f *Form) footer(words *completer) (keys, place Line) {
	field, editor := f.fields[f.focus], &f.editors[f.focus]
	keys = hints("enter", "go on", "tab", "next field", "esc", "cancel")
	switch {
	case words != nil && len(words.Words) > 0:
		return f.completionHints(words), words.count()
	case field.Exact:
		line, column, last := editor.place()
		place = Line{Muted(fmt.Sprintf("line %d of %d, column %d", line+1, last+1, column+1))}
		if field.Elsewhere != nil {
			return hints("enter", "go on", "tab", "next", "esc", "cancel", "ctrl+j", "new line", elsewhereKey, "$EDITOR"), place
		}
		keys = append(keys, hints("ctrl+j", "new line")...)
	case len(field.Choices) > 0:
		keys = append(keys, hints("space", "change")...)
	case editor.selected:
		keys = append(keys, hints("→", "edit")...)
	}
	return keys, place
}

func (f *Form) drawField(i, labelWidth, width, rows int) []Line {
	field, editor, focused := f.fields[i], &f.editors[i], i == f.focus
	label := Line{Muted("  " + field.Name)}
	if focused {
		label = Line{Text(themes.Accent, "› "+field.Name)}
	}
	if field.Required {
		label = append(label, Muted("*"))
	}
	line := label.Fit(labelWidth)
	if len(field.Choices) > 0 {
		value := Plain(editor.text)
		if editor.text == "" {
			value = Muted(field.Placeholder)
		}
		return []Line{append(line, Muted("‹ "), value, Muted(" ›"))}
	}
	lines := []Line{editor.draw(width-labelWidth, focused)}
	if field.Exact {
		lines = editor.drawLines(width-labelWidth, rows, focused)
	}
	if editor.text == "" {
		lines[0] = append(lines[0], Muted(field.Placeholder))
	}
	return append([]Line{append(line, lines[0]...)}, Indent(lines[1:], labelWidth)...)
}
