package template

import (
	_ "embed"
	"iter"
	"strings"
)

// role is a set of things known about a word. vocabulary.txt explains each.
type role uint32

const (
	ordinary role = 1 << iota
	popular
	particle
	grammar
	trouble
	preposition
	owner
	schema
	verdict
	prose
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

	// known are the roles that make a word ordinary vocabulary.
	known = ordinary | grammar | trouble | preposition | owner | schema | verdict | prose | codeCue | counted
)

//go:embed vocabulary.txt
var vocabularyText string

var vocabulary = readVocabulary()

func readVocabulary() map[string]role {
	sections := map[string]role{
		"ordinary": ordinary, "grammar": grammar, "trouble": trouble, "preposition": preposition, "owner": owner,
		"schema": schema, "verdict": verdict, "prose": prose, "codeCue": codeCue, "notFailure": notFailure,
		"vendor": vendor, "httpStatus": httpStatus, "measure": measure, "counted": counted, "calendar": calendar,
		"domain": domain, "extension": extension, "popular": popular, "reply": reply,
		"particle": particle,
	}
	words := map[string]role{}
	var section role
	for line := range strings.Lines(vocabularyText) {
		if heading, ok := strings.CutPrefix(line, "["); ok {
			section = sections[firstWord(heading, "")]
			continue
		}
		for word := range strings.FieldsSeq(line) {
			words[word] |= section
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
		if lower[i] = word[i]; isUpper(word[i]) {
			lower[i] |= 0x20
		}
	}
	return vocabulary[string(lower[:len(word)])]
}

// kindOf classes a word of a masked text by itself, whatever stands around it.
func kindOf(word string) kind {
	roles := roleOf(word)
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
	case strings.HasPrefix(word, "SIG"):
		return term
	case span(word, func(c byte) bool { return isUpper(c) || c == '_' }) == len(word) && strings.Contains(word, "_"):
		return term
	case isEnglish(word), isIdentifier(word):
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
	for _, prefix := range [...]string{"un", "re", "de", "dis", "pre", "non", "sub"} {
		if stem, ok := strings.CutPrefix(word, prefix); ok && len(stem) >= 3 && roleOf(stem)&known != 0 {
			return true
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
