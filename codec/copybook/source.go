package copybook

import (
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
		format sourceFormat
		ending string // the last period is often missing, but the margin may also have cut it off
	}{{fixedFormat, ""}, {wideFormat, "."}, {freeFormat, "."}, {fixedFormat, "."}} {
		lines, err := codeLines(text, try.format)
		var items []*item
		if err == nil {
			items, err = parseEntries(tokenize(lines), try.ending)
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

// token is a word, a literal or a period; before [tokenize], a whole line.
type token struct {
	text string
	line int
}

var (
	entryStart = pattern(`^\s*(\d\d?\s+\pL|\*)`)
	noCode     = pattern(`(?i)^\s*($|\*|>>|\$SET\b|(EJECT|SKIP[123])\s*\.?\s*$)`)
	tokenForm  = pattern(`\*>.*|(?:'[^']*'|"[^"]*"|[^\s'"])+|['"]`)
)

// codeLines drops comments and sequence numbers, and joins continued lines. Its error
// says only that the format is another, and so has no line.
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
			case len(columns) > 0 && (columns[0] == '*' || columns[0] == '/'), strings.HasPrefix(strings.TrimSpace(sequence), "*"):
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
		case indicator == '-' && len(lines) > 0:
			last := &lines[len(lines)-1]
			if last.text = continued(last.text, strings.TrimSpace(code)); len(last.text) > maxContinuedBytes {
				return nil, errorAt(number, "a continued line is longer than %d bytes", maxContinuedBytes)
			}
		default:
			lines = append(lines, token{code, number})
		}
	}
	return lines, nil
}

const maxContinuedBytes = 16 << 10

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

func tokenize(lines []token) []token {
	var tokens []token
	for _, line := range lines {
		for _, text := range tokenForm().FindAllString(line.text, -1) {
			if strings.HasPrefix(text, "*>") {
				break
			}
			text, ends := strings.CutSuffix(strings.TrimRight(text, ",;"), ".")
			if text != "" {
				tokens = append(tokens, token{text, line.line})
			}
			if ends {
				tokens = append(tokens, token{".", line.line})
			}
		}
	}
	return tokens
}
