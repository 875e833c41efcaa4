// Package safetext makes outside text harmless to a terminal. Bodies, names,
// subjects and server errors all pass through it before they are shown.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns text on one line, with control characters, bidirectional
// controls and invalid UTF-8 written out as escapes such as \x1b.
func Line(text string) string { return escape(text, false) }

// Block is Line for text of several lines: it keeps line feeds and turns tabs into spaces.
func Block(text string) string { return escape(text, true) }

func escape(text string, keepLayout bool) string {
	if isPlainASCII(text) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n' && keepLayout:
			out.WriteByte('\n')
		case r == '\t' && keepLayout:
			out.WriteString("    ")
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case isUnsafe(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// JSON escapes what encoding/json leaves in strings for a terminal to act on.
// The document's value does not change.
func JSON(document []byte) []byte {
	var out []byte
	copied := 0
	for i := 0; i < len(document); i++ {
		if document[i] <= '~' {
			continue
		}
		r, size := utf8.DecodeRune(document[i:])
		if isUnsafe(r) {
			out, copied = fmt.Appendf(append(out, document[copied:i]...), `\u%04x`, r), i+size
		}
		i += size - 1
	}
	if copied == 0 {
		return document
	}
	return append(out, document[copied:]...)
}

// Cell keeps a spreadsheet from running text as a formula.
func Cell(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return "'" + text
	}
	return text
}

func isUnsafe(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
