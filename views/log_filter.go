package views

import (
	"slices"
	"strings"

	"qdesk/ui"
)

// setTerm replaces the filter's term for one column. An empty value removes it.
func (l *logScreen) setTerm(prefix, value string) {
	terms := slices.DeleteFunc(strings.Fields(l.Filter()), func(term string) bool {
		return strings.HasPrefix(term, prefix)
	})
	if value != "" {
		terms = append(terms, prefix+value)
	}
	l.SetFilter(strings.Join(terms, " "))
}

func (l *logScreen) hasTerm(term string) bool {
	return slices.Contains(strings.Fields(l.Filter()), term)
}

func (l *logScreen) toggle(key, what, prefix, value string) ui.Binding {
	return ui.Binding{Keys: []string{key}, Hint: what, Help: "Show only " + what + ", or all again", Do: func() {
		if l.hasTerm(prefix + value) {
			l.setTerm(prefix, "")
		} else {
			l.setTerm(prefix, value)
		}
	}}
}

func (l *logScreen) nextClass() {
	switch {
	case l.hasTerm("class:warn|error"):
		l.setTerm("class:", "error")
	case l.hasTerm("class:error"):
		l.setTerm("class:", "")
	default:
		l.setTerm("class:", "warn|error")
	}
}
