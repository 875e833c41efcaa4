package message

import (
	"fmt"

	"qdesk/codec/mq"
	"qdesk/themes"
	"qdesk/ui"
)

// dump is bytes to be shown in hex.
type dump struct {
	data []byte
	// characters gives the text beside the first bytes, one character for each.
	characters func(limit int) []rune
}

// dumpOf reads the text as the content says, which for the zero Content is ASCII.
func dumpOf(data []byte, content mq.Content) dump {
	return dump{data, func(limit int) []rune { return content.Characters(data[:min(len(data), limit)]) }}
}

// lines puts bytes beside their text, as many to a line as the width allows.
func (d dump) lines(width, limit int) []ui.Line {
	const margins = len("000000  ") + len(" ")
	perLine := 16
	for margins+4*perLine > width && perLine > 4 {
		perLine /= 2
	}
	text := d.characters(limit)
	var lines []ui.Line
	for at := 0; at < len(text); at += perLine {
		end := min(at+perLine, len(text))
		lines = append(lines, ui.Line{
			ui.Muted(fmt.Sprintf("%06x  ", at)), ui.Plain(fmt.Sprintf("% -*x ", 3*perLine, d.data[at:end])),
			ui.Text(themes.Quoted, string(text[at:end])),
		})
	}
	return append(lines, cutNotice(len(d.data), width, limit)...)
}
