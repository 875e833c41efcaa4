package admin

import (
	"regexp"
	"strings"
	"unicode"

	"qdesk/backend"
)

// SplitWords splits a typed command line at its spaces. A word that starts with
// a quote is read as a shell would read it. Any other word stands as typed, so
// that {"id":7} keeps its quotes. Nothing is expanded.
func SplitWords(line string) ([]string, error) {
	var words []string
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		var word string
		end := strings.IndexFunc(line+" ", unicode.IsSpace)
		if line[0] != '\'' && line[0] != '"' {
			word = line[:end]
		} else if word, end = unquoteWord(line); end < 0 {
			return nil, backend.Errorf(backend.Invalid, "a quote is not closed in %s", line)
		}
		words, line = append(words, word), line[end:]
	}
	return words, nil
}

// unquoteWord reads the first word of line, and returns where it ends: -1 if inside quotes.
func unquoteWord(line string) (word string, end int) {
	var out strings.Builder
	var quote byte
	for ; end < len(line) && (quote != 0 || strings.IndexByte(" \t\r\n", line[end]) < 0); end++ {
		switch char := line[end]; {
		case char == '\\' && quote != '\'' && end+1 < len(line) && strings.IndexByte(`\"'`, line[end+1]) >= 0:
			end++
			out.WriteByte(line[end])
		case quote == 0 && (char == '\'' || char == '"'):
			quote = char
		case quote != 0 && char == quote:
			quote = 0
		default:
			out.WriteByte(char)
		}
	}
	if quote != 0 {
		return "", -1
	}
	return out.String(), end
}

// JoinWords is the reverse of [SplitWords].
func JoinWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellQuote(word)
	}
	return strings.Join(quoted, " ")
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_.,:/=@%+…-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
