package copybook

import (
	"iter"
	"strings"
	"unicode"
)

// Columns of fixed format, from 0.
const (
	indicatorColumn = 6
	marginColumn    = 72
)

type sourceFormat int

const (
	fixedFormat sourceFormat = iota
	wideFormat               // fixed, with code past the margin
	freeFormat
)

// readItems finds the format by trying each: nothing in a copybook states it, and a wrong one
// breaks the entries. If none fits, the one that got furthest gives the error.
func readItems(text string) ([]*item, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\x1a", "").Replace(text)
	var furthest *lineError
	for _, try := range []struct {
		format      sourceFormat
		needsPeriod bool // the last is often missing, but the margin may also have cut it off
	}{{fixedFormat, true}, {wideFormat, false}, {freeFormat, false}, {fixedFormat, false}} {
		lines, err := codeLines(text, try.format)
		var items []*item
		if err == nil {
			items, err = parseEntries(lines, try.needsPeriod)
		}
		if err == nil {
			return items, nil
		}
		if furthest == nil || err.line > furthest.line {
			furthest = err
		}
	}
	return nil, furthest
}

// token is a word or a literal; before [entries], a whole line.
type token struct {
	text string
	line int
}

var (
	entryStart = pattern(`^\s*(\d\d?\s+\pL|\*)`)
	noCode     = pattern(`(?i)^\s*($|\*|>>|\$SET\b|(EJECT|SKIP[123])\s*\.?\s*$)`)
	tokenForm  = pattern(`\*>.*|(?:'[^']*'|"[^"]*"|[^\s'"])+|['"]`)
)

// codeLines drops comments and sequence numbers, and joins continued lines. An error
// that says only that the format is another has no line.
func codeLines(text string, format sourceFormat) ([]token, *lineError) {
	var lines []token
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		columns := expandTabs(line)
		indicator := ' '
		if format != freeFormat {
			if format == fixedFormat {
				columns = columns[:min(len(columns), marginColumn)]
			}
			sequence := string(columns[:min(len(columns), indicatorColumn)])
			columns = columns[min(len(columns), indicatorColumn):]
			switch {
			case len(columns) > 0 && (columns[0] == '*' || columns[0] == '/'),
				strings.HasPrefix(strings.TrimSpace(sequence), "*"):
				continue
			case entryStart().MatchString(sequence):
				return nil, errorAt(0, "not fixed format")
			case len(columns) == 0, len(columns) > 1 && unicode.ToUpper(columns[0]) == 'D' && columns[1] == ' ':
				continue
			case columns[0] == ' ' || columns[0] == '-':
				indicator, columns = columns[0], columns[1:]
			case strings.TrimSpace(sequence) != "":
				return nil, errorAt(0, "not fixed format")
			}
		}
		switch code := string(columns); {
		case noCode().MatchString(code):
			continue
		case indicator == '-' && len(lines) > 0:
			last := &lines[len(lines)-1]
			last.text = continued(last.text, strings.TrimSpace(code))
		default:
			lines = append(lines, token{code, number})
		}
		if len(lines[len(lines)-1].text) > maxLineBytes || len(lines) > maxLines {
			return nil, errorAt(number, "a copybook may have %d lines of code, of %d bytes each", maxLines, maxLineBytes)
		}
	}
	return lines, nil
}

// continued joins a word, or a literal, which runs to the margin and resumes after a quote.
func continued(line, rest string) string {
	if (rest[0] == '\'' || rest[0] == '"') && strings.Count(line, rest[:1])%2 == 1 {
		short := max(0, marginColumn-indicatorColumn-1-len([]rune(line)))
		return line + strings.Repeat(" ", short) + rest[1:]
	}
	return strings.TrimRight(line, " ") + rest
}

func expandTabs(line string) []rune {
	columns := make([]rune, 0, len(line))
	for _, r := range line {
		if !unicode.IsSpace(r) {
			columns = append(columns, r)
			continue
		}
		columns = append(columns, ' ')
		for r == '\t' && len(columns)%8 != 0 {
			columns = append(columns, ' ')
		}
	}
	return columns
}

// entries yields the tokens of each entry, and whether a period ends it.
func entries(lines []token) iter.Seq2[[]token, bool] {
	return func(yield func([]token, bool) bool) {
		var entry []token
		for _, line := range lines {
			for _, text := range tokenForm().FindAllString(line.text, -1) {
				if strings.HasPrefix(text, "*>") {
					break
				}
				text, ends := strings.CutSuffix(strings.TrimRight(text, ",;"), ".")
				if text != "" {
					entry = append(entry, token{text, line.line})
				}
				if ends && len(entry) > 0 {
					if !yield(entry, true) {
						return
					}
					entry = entry[:0]
				}
			}
		}
		if len(entry) > 0 {
			yield(entry, false)
		}
	}
}
