// Package pattern chooses queues and topics by name, in the settings and on the command line.
package pattern

import (
	"strings"

	"qdesk/codec/subject"
)

// Pattern is a name in which * stands for any text. One that ends in .> also matches as a Rendezvous
// subject does. CONTEXT/PATTERN keeps to the contexts that the part before the slash matches.
type Pattern string

// Matches reports whether the pattern takes in a name of a context. Since a name of IBM MQ may hold
// a slash itself, the whole pattern is tried too.
func (p Pattern) Matches(context, name string) bool {
	contexts, names, limited := strings.Cut(string(p), "/")
	return matches(string(p), name) || limited && matches(contexts, context) && matches(names, name)
}

// Closeness is 0 if no pattern matches, and otherwise higher the more the best one spells out.
func Closeness(patterns []Pattern, context, name string) (best int) {
	for _, p := range patterns {
		if p.Matches(context, name) {
			best = max(best, 1+len(p)-strings.Count(string(p), "*"))
		}
	}
	return best
}

func matches(pattern, name string) bool {
	if strings.HasSuffix(pattern, ">") && subject.Match(pattern, name) {
		return true
	}
	first, rest, hasStar := strings.Cut(pattern, "*")
	name, starts := strings.CutPrefix(name, first)
	for starts && hasStar {
		var part string
		if part, rest, hasStar = strings.Cut(rest, "*"); !hasStar {
			return strings.HasSuffix(name, part)
		}
		_, name, starts = strings.Cut(name, part)
	}
	return starts && name == ""
}
