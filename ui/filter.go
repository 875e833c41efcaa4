package ui

import (
	"regexp"
	"slices"
	"strings"
)

// term is one word of a filter. A row must pass every term.
type term struct {
	// column is the index of the one column to look in, or -1 for all.
	column  int
	negated bool
	text    string
	// pattern is nil when the word is only text.
	pattern *regexp.Regexp
}

// parseFilter reads words of the form [!][column:]text. Text matches in any
// case, as it stands or as a regular expression, so that neither `ORDERS.*` nor
// a half-typed `(` needs escaping.
func parseFilter(filter string, titles []string) []term {
	var terms []term
	for word := range strings.FieldsSeq(filter) {
		t := term{column: -1}
		word, t.negated = strings.CutPrefix(word, "!")
		if name, rest, found := strings.Cut(word, ":"); found && name != "" {
			t.column = slices.IndexFunc(titles, func(title string) bool { return strings.EqualFold(title, name) })
			if t.column >= 0 {
				word = rest
			}
		}
		if word == "" {
			continue
		}
		t.text = strings.ToLower(word)
		if regexp.QuoteMeta(word) != word {
			t.pattern, _ = regexp.Compile("(?i)" + word) // what does not compile is only text
		}
		terms = append(terms, t)
	}
	return terms
}

func (t *term) matches(text string) bool {
	return strings.Contains(strings.ToLower(text), t.text) || t.pattern != nil && t.pattern.MatchString(text)
}
