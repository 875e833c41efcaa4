package template

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// kind says how readily a unit is taken for something that varies within a cause.
type kind uint8

const (
	mark  kind = iota // punctuation
	fixed             // grammar, a word of failure, an exception or a frame: never varies
	code              // a status or error code
	term              // an ordinary word, or an identifier made of such
	name              // any other word, and a masked value
)

// A unit is what one wildcard can stand for: a word, a name of several words, a list, or a short quotation.
type unit struct {
	text       string
	start, end int32 // where it stands in its text
	kind       kind
}

// key is what two units of one kind must share to be the same. All masked values are the same, since an id may be all
// digits by chance and a host may be an address.
func (u unit) key() string {
	if u.isPlaceholder() && !u.isWildcard() {
		return anID
	}
	return u.text
}

func (u unit) value() unit { return unit{text: u.key(), kind: u.kind} }

func (u unit) isPlaceholder() bool {
	return len(u.text) > 2 && u.text[0] == '<' && placeholderAt(u.text) == u.text
}

func (u unit) isMark(among string) bool { return u.kind == mark && strings.Contains(among, u.text) }

func (u unit) isPreposition() bool { return u.kind == fixed && roleOf(u.text)&preposition != 0 }

func (u unit) isFailure() bool {
	return u.kind == code || u.kind == fixed && (roleOf(u.text)&trouble != 0 || isException(u.text))
}

func (u unit) isWildcard() bool {
	return u.text == anyName || u.text == anyValue || u.text == anyWords || u.text == anyTail
}

func (u unit) isSlot() bool { return u.kind >= code }

// split cuts a masked text or a template into units. Putting a wildcard in the place of a slot must leave every other
// unit as it was, or a template would not match its texts. So no rule here looks at the spelling of a neighbouring
// slot, except to join it.
func split(text string) []unit {
	return joinQuotations(text, joinNames(text, tokens(text)))
}

func tokens(text string) []unit {
	units := make([]unit, 0, len(text)/4+2)
	for i := 0; i < len(text); {
		if text[i] == ' ' {
			i++
			continue
		}
		n, k := wordLen(text[i:]), name
		word := text[i : i+n]
		switch {
		case n > 0:
			if word[n-1] == 's' && roleOf(word[:n-1])&counted != 0 {
				word = word[:n-1] // one attempt or two: the cause is the same
			}
			if k = kindOf(word); k == fixed && i > 0 && text[i-1] == '=' && !isException(word) {
				k = term
			}
		case text[i] == '<' && placeholderAt(text[i:]) != "":
			n = len(placeholderAt(text[i:]))
		default:
			_, n = utf8.DecodeRuneInString(text[i:])
			k = mark
		}
		units = append(units, unit{cmp.Or(word, text[i:i+n]), int32(i), int32(i + n), k})
		i += n
	}
	return units
}

// joinNames makes one unit of "Mary Ann Lee", of "red, green, blue", and of a name and the value tied to it. Mask joins
// such values, so "zeus:<n>" has to be one unit as "<host>" is.
func joinNames(text string, units []unit) []unit {
	out := make([]unit, 0, len(units))
	for i := 0; i < len(units); i++ {
		u := units[i]
		isLabel := u.kind == term && (i == 0 || roleOf(u.text)&owner != 0) // User Alice
		for step := joinStep(units, i, isLabel); step > 0; step = joinStep(units, i, false) {
			i += step
			u.end, u.kind = units[i].end, max(u.kind, units[i].kind)
		}
		isLong := u.start != units[i].start && isTitle(units[i].text)
		if isLong && u.kind == name && i+1 < len(units) && units[i+1].text == aNumber { // Pro Max 15
			i++
			u.end = units[i].end
		}
		if u.start != units[i].start {
			u.text = text[u.start:u.end]
		}
		out = append(out, u)
	}
	return out
}

// joinStep is the distance from units[i] to the next word of the same name or list, or 0.
func joinStep(units []unit, i int, isLabel bool) int {
	joinable := func(i int) bool { return i < len(units) && units[i].kind >= term && !units[i].isWildcard() }
	if !joinable(i) || i+1 == len(units) {
		return 0
	}
	u, next := units[i], units[i+1]
	if !isLabel && joinable(i+1) && isCapital(u.text) && isTitle(next.text) {
		return 1
	}
	if !joinable(i + 2) {
		return 0
	}
	after := units[i+2]
	endsItem := i+3 == len(units) || !units[i+3].isSlot() && units[i+3].text != "=" && units[i+3].text != ":"
	tied := u.end+1 == after.start && next.isMark(":/#|") && u.kind == name && after.kind == name
	if next.text == "," && endsItem || tied {
		return 2
	}
	return 0
}

func isCapital(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

func isTitle(word string) bool {
	return isCapital(word) && (len(word) == 1 || span(word, isUpper) < len(word))
}

var closers = map[string]string{
	`"`: `"`, "'": "'", "`": "`'", "[": "]", "(": ")", "“": "”", "‘": "’", "«": "»",
}

// joinQuotations makes one unit of what stands in quotes or brackets, unless that is a sentence worth reading.
func joinQuotations(text string, units []unit) []unit {
	out := make([]unit, 0, len(units)+1)
	for i := 0; i < len(units); i++ {
		open := units[i]
		out = append(out, open)
		if open.kind != mark || closers[open.text] == "" {
			continue
		}
		isBracket := open.text == "[" || open.text == "("
		if i > 0 && !isBracket && units[i-1].kind != mark && units[i-1].end == open.start {
			continue // an apostrophe, or the end of a long quotation
		}
		// Only the innermost quotation is a unit, though it may hold parentheses.
		stops := "\"'`[]“”‘’«»"
		if open.text == "(" {
			stops += "()"
		}
		end := i + 1
		for end < len(units) && !units[end].isMark(stops) {
			end++
		}
		if end == len(units) || !strings.Contains(closers[open.text], units[end].text) {
			continue
		}
		inside := units[i+1 : end]
		if k, ok := quotationKind(units[:i+1], inside, units[end+1:]); ok {
			out = append(out, unit{text[open.end:units[end].start], open.end, units[end].start, k})
		} else {
			out = append(out, inside...)
		}
		out, i = append(out, units[end]), end
	}
	return out
}

// quotationKind gives the kind of a quotation as one unit, or false if its words count each by itself.
func quotationKind(before, inside, after []unit) (kind, bool) {
	open := before[len(before)-1].text
	if open == "[" && len(inside) > 1 && inside[0].text == "at" {
		return fixed, true
	}
	if len(before) > 1 && len(after) > 0 && after[0].text == ":" && before[len(before)-2].isMark("{,") {
		return 0, false // a key in JSON
	}
	label := len(before) - 1
	for label > 0 && before[label].kind == mark {
		label--
	}
	if before[label].kind == fixed && roleOf(before[label].text)&prose != 0 {
		return 0, false
	}
	k := term + kind(oneIf(len(inside) == 0)) // nothing counts as a name
	for _, u := range inside {
		if u.text == "=" || u.text == ":" || u.isFailure() || open == "(" && u.kind == fixed {
			return 0, false
		}
		k = max(k, u.kind)
	}
	return k, true
}

// rewrite returns the text of the units with the given wildcards, by position, in the place of some.
func rewrite(text string, units []unit, wildcards []string) string {
	var out strings.Builder
	var from int32
	for i, wildcard := range wildcards {
		if wildcard != "" {
			out.WriteString(text[from:units[i].start])
			out.WriteString(wildcard)
			from = units[i].end
		}
	}
	out.WriteString(text[from:])
	return out.String()
}

// outline is the same for texts whose units below the given kind are the same, and stand in the same places.
func outline(units []unit, open kind) string {
	out := make([]byte, 0, 256)
	for _, u := range units {
		if u.kind < open {
			out = append(append(out, byte(u.kind)+1), u.text...)
		}
		out = append(out, 0)
	}
	return string(out)
}
