package triage

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Systems and frameworks name their error fields from a small stock of words, as ErrorMessage, x-exception-stacktrace,
// NServiceBus.ExceptionInfo.ExceptionType and failedReason do. So fields are known by their words, and not from a list.

// part is what a field tells of a failure.
type part int

const (
	kindPart part = iota
	codePart
	messagePart
	tracePart
	parts
)

var (
	// errorWords tell of a failure for certain, and hintWords may.
	errorWords = strings.Fields(
		"error errors err exception exceptions exc fault faults failure failures stacktrace traceback backtrace")
	hintWords = strings.Fields("reason cause failed fail stack dlq dlt letter deadletter poisoned")

	partOfLastWord = map[string]part{
		"type": kindPart, "class": kindPart, "fqcn": kindPart, "name": kindPart, "kind": kindPart,
		"code": codePart, "status": codePart,
		"message": messagePart, "msg": messagePart, "description": messagePart, "detail": messagePart, "details": messagePart,
		"text": messagePart, "title": messagePart, "info": messagePart, "reason": messagePart, "cause": messagePart,
		"caught": messagePart, "poisoned": messagePart,
		"stack": tracePart, "trace": tracePart, "stacktrace": tracePart, "traceback": tracePart, "backtrace": tracePart,
	}
	// joiningWords may stand between an error word and "type" or "code". Others make it the type of something else.
	joiningWords = strings.Fields("class cause status http info")
)

// mayTellOfFailure is a quick test for a piece of one of those words, which most other names fail.
func mayTellOfFailure(name string) bool {
	for i := 0; i+3 <= len(name); i++ {
		switch string([]byte{name[i] | 0x20, name[i+1] | 0x20, name[i+2] | 0x20}) {
		case "err", "exc", "fau", "fai", "eas", "cau", "ack", "dlq", "dlt", "dea":
			return true
		}
	}
	return false
}

// clue is a field that tells one part.
type clue struct {
	// doubt is lowest for the most telling: an attribute before the body, and a certain word before a hint.
	doubt       int
	path, value string
}

// failure is the best clue for each part.
type failure [parts]clue

const (
	inBodyDoubt = 1
	vagueDoubt  = 2
	hintDoubt   = 4
)

// consider reports whether a field is about the failure, and so is no trait.
func (f *failure) consider(path string, value []byte, inBody bool) bool {
	words := wordsOf(path)
	isError := func(word string) bool { return slices.Contains(errorWords, word) }
	isHint := func(word string) bool { return slices.Contains(hintWords, word) }
	certain := slices.ContainsFunc(words, isError)
	if !certain && !slices.ContainsFunc(words, isHint) {
		return false
	}
	found := clue{path: path, value: strings.TrimSpace(string(value))}
	last, before := words[len(words)-1], words[max(0, len(words)-2)]
	role, named := partOfLastWord[last]
	switch {
	case role == kindPart && named && !certain:
		return false // as in stack_name
	case role <= codePart && named && !isError(before) && !isHint(before) && !slices.Contains(joiningWords, before):
		return false
	case role == tracePart && (strings.HasSuffix(path, "]") || !strings.ContainsAny(found.value, " \n")):
		return certain // a trace in pieces has its top at either end
	case !named && isError(last):
		role = messagePart
	case !named && certain && strings.Count(found.value, " ") >= 2 &&
		!slices.Contains([]string{"time", "at", "date", "timestamp"}, last):
		role, found.doubt = messagePart, vagueDoubt
	case !named:
		return false
	}
	if slices.Contains([]string{"", "null", "false", "true", "0"}, found.value) {
		return true
	}
	found.weigh(role, certain, inBody)
	if best := f[role]; best.value == "" || cmp.Or(found.doubt-best.doubt, strings.Compare(found.path, best.path)) < 0 {
		f[role] = found
	}
	return true
}

func (c *clue) weigh(role part, certain, inBody bool) {
	if inBody {
		c.doubt += inBodyDoubt
	}
	if !certain {
		c.doubt += hintDoubt
	}
	// A document has its own fields, and a single word says less than a sentence.
	if role == messagePart && (c.value[0] == '{' || !strings.Contains(c.value, " ")) {
		c.doubt += vagueDoubt
	}
}

// wordsOf splits a path at its marks and capitals, and leaves out its numbers.
func wordsOf(path string) (words []string) {
	start := -1
	for i, r := range path + "." {
		startsWord := unicode.IsUpper(r) && i > 0 && unicode.IsLower(rune(path[i-1]))
		if start >= 0 && (startsWord || !unicode.IsLetter(r)) {
			words, start = append(words, strings.ToLower(path[start:i])), -1
		}
		if start < 0 && unicode.IsLetter(r) {
			start = i
		}
	}
	return words
}

// text puts the parts together as a stack trace has them, or is "". A hint counts only where nothing is certain.
func (f *failure) text() string {
	certain := slices.ContainsFunc(f[:], func(c clue) bool { return c.value != "" && c.doubt < hintDoubt })
	said := func(role part) string {
		if certain && f[role].doubt >= hintDoubt && role <= codePart {
			return ""
		}
		return f[role].value
	}
	text, trace := said(messagePart), said(tracePart)
	if isNumber(text) {
		text = "code " + text
	}
	if strings.Contains(trace, text) {
		text = trace
	} else if trace != "" {
		text += "\n" + trace
	}
	for _, role := range []part{kindPart, codePart} {
		switch word := said(role); {
		case isNumber(word):
			text = strings.TrimSuffix("code "+word+": "+text, ": ")
		case !strings.Contains(text, word):
			text = strings.TrimSuffix(word+": "+text, ": ")
		}
	}
	return text
}

func isNumber(text string) bool {
	return text != "" && strings.Trim(text, "-0123456789") == ""
}
