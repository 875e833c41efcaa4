package template

import (
	"cmp"
	_ "embed"
	"iter"
	"strings"
	"sync"
)

// role is a set of things known about a word. vocabulary.txt has a section for each, in this order.
type role uint32

const (
	grammar role = 1 << iota
	preposition
	trouble
	prose
	assertion
	owner
	schema
	verdict
	codeCue
	notFailure
	vendor
	httpStatus
	reply
	measure
	counted
	calendar
	domain
	extension
	popular
	event
	ordinary

	// known are the roles that make a word ordinary vocabulary.
	known = ordinary | event | grammar | trouble | preposition | owner | schema | verdict | prose | codeCue | counted
)

//go:embed vocabulary.txt
var vocabularyText string

var vocabulary = sync.OnceValue(readVocabulary)

func readVocabulary() map[string]role {
	words := map[string]role{}
	for i, section := range strings.Split(vocabularyText, "\n[") {
		_, list, _ := strings.Cut(section, "\n")
		for word := range strings.FieldsSeq(list) {
			words[word] |= 1 << i
		}
	}
	return words
}

// roleOf looks a word up in any case.
func roleOf(word string) role {
	var lower [20]byte
	if len(word) > len(lower) {
		return 0
	}
	for i := range len(word) {
		lower[i] = word[i]
		if isUpper(word[i]) {
			lower[i] |= 0x20
		}
	}
	return vocabulary()[string(lower[:len(word)])]
}

// kindOf classes a word of a masked text by itself, whatever stands around it.
func kindOf(word string) kind {
	roles := roleOf(word)
	isConstant := strings.Contains(word, "_") && word == strings.ToUpper(word)
	switch {
	case roles&popular != 0 && span(word, isUpper) < len(word):
		return name
	case roles&grammar != 0 && len(word) > 1 && span(word, isUpper) == len(word):
		return term
	case roles&(grammar|trouble|preposition|prose) != 0, isException(word):
		return fixed
	case roles&known != 0, word[0] >= 0xe3: // the second: scripts without spaces, whose words are whole phrases
		return term
	case strings.ContainsAny(word, "0123456789"):
		if prefix := codePrefix(word); prefix != "" && roleOf(prefix)&vendor == 0 {
			return term
		}
		return code
	case isEnglish(word), isIdentifier(word), strings.HasPrefix(word, "SIG"), isConstant:
		return term
	}
	return name
}

// isEnglish reports a known word, an inflection of one, or a word with an ending that names seldom have.
func isEnglish(word string) bool {
	if roleOf(word)&known != 0 {
		return true
	}
	word = strings.ToLower(word)
	for _, ending := range [...]string{"s", "es", "ed", "ing", "er", "ers", "or", "ly", "al", "ied", "ies"} {
		stem, ok := strings.CutSuffix(word, ending)
		if n := len(stem); ok && n >= 3 {
			roles := roleOf(stem) | roleOf(stem+"e") | roleOf(stem+"y")
			if roles&known != 0 || stem[n-1] == stem[n-2] && roleOf(stem[:n-1])&known != 0 {
				return true
			}
		}
	}
	if len(word) < 7 || span(word, isLower) < len(word) {
		return false
	}
	for _, ending := range [...]string{"ed", "ing", "ion", "ions", "ment", "ness", "ity", "ble", "ive", "ous", "ize"} {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// isIdentifier reports a word of a program, such as readTimeout or rate_limited, by its several English parts.
func isIdentifier(word string) bool {
	last := word[strings.LastIndexByte(word, '.')+1:]
	isLowerCase := word == strings.ToLower(word)
	switch {
	case strings.Contains(word, `\`), last != word && (isLowerCase || last == strings.ToUpper(last)):
		return false // a Windows path, a host, a package or a queue
	case isLowerCase && !strings.Contains(word, "_"):
		return tellsOfTrouble(word) // rate-exceeded, but not order-service
	}
	parts, english := 0, 0
	for part := range partsOf(word) {
		parts, english = parts+1, english+oneIf(isEnglish(part))
	}
	return parts > 1 && english*2 >= parts+oneIf(isLowerCase) || tellsOfTrouble(word)
}

// tellsOfEvent reports a verb, a participle or an outcome, or an identifier that starts or ends with one.
func tellsOfEvent(identifier string) bool {
	var first, last string
	for last = range partsOf(identifier) {
		first = cmp.Or(first, last)
	}
	return isEvent(first) || isEvent(last) && roleOf(last)&event == 0 // ShareLock is a noun
}

func isEvent(word string) bool {
	roles, word := roleOf(word), strings.ToLower(word)
	return roles&(event|grammar|preposition) != 0 ||
		roles == 0 && (strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing"))
}

func tellsOfTrouble(identifier string) bool {
	for part := range partsOf(identifier) {
		if len(part) > 2 && roleOf(part)&trouble != 0 {
			return true
		}
	}
	return false
}

// partsOf yields the runs of letters in an identifier, parted also where a capital starts a word.
func partsOf(identifier string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := identifier; rest != ""; {
			n := span(rest, isUpper)
			if n <= 1 {
				n += span(rest[n:], isLower)
			}
			if n > 0 && !yield(rest[:n]) {
				return
			}
			rest = rest[max(n, 1):]
		}
	}
}
