package template

import (
	"math/bits"
	"slices"
	"strings"
)

// A column is what stands in one place of some rows.
type column struct {
	codes, terms, names int      // different values of each kind
	plain               int      // the names that are only lower-case letters
	troubles, events    int      // the terms with a word of failure in them, and those that are verbs or outcomes
	capitals            int      // the terms written as "Windows Update" or "DATA", not as AccessDenied or NO_FUNDS
	messages, singles   int      // all messages, and those whose value no other has
	masked              bool     // one of the names holds a masked value or is a Boolean: a sign that the place varies
	words               []string // the values that are not masked, if the place varies
}

func surveyAll(rows []row) []column {
	columns := make([]column, len(rows[0].units))
	for i, u := range rows[0].units {
		if u.isSlot() {
			columns[i] = survey(rows, i)
		}
	}
	return columns
}

func survey(rows []row, place int) (c column) {
	counts := map[unit]int{}
	for _, r := range rows {
		counts[r.units[place].value()] += r.count
	}
	for v, count := range counts {
		c.messages, c.singles = c.messages+count, c.singles+oneIf(count == 1)
		if len(counts) > 1 && v.kind != code && !strings.Contains(v.text, "<") {
			c.words = append(c.words, v.text)
		}
		switch {
		case v.kind == code:
			c.codes++
		case v.kind == term:
			c.terms++
			c.troubles, c.events = c.troubles+oneIf(tellsOfTrouble(v.text)), c.events+oneIf(tellsOfEvent(v.text))
			c.capitals += oneIf(isCapital(v.text) && (strings.Contains(v.text, " ") || isEnglish(v.text)))
		case v.text == anyName:
			c.names += manyNames + 1
		default:
			c.names++
			c.plain += oneIf(span(v.text, isLower) == len(v.text))
			c.masked = c.masked || strings.Contains(v.text, "<") || strings.EqualFold(v.text, "true")
		}
	}
	return c
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (c column) distinct() int { return c.codes + c.terms + c.names }
func (c column) varies() bool  { return c.distinct() > 1 }

// scattered reports at least so many values, of which most were seen once: more messages would bring more values.
func (c column) scattered(least int) bool { return c.distinct() >= least && c.singles*2 > c.messages }

// A setting is what the rest of the texts say of a place.
type setting struct {
	label     role // of the word before
	constants int  // words that all the texts share
	coded     bool // the label announces a code
	apposed   bool // the label is a noun: "fleet X"
	object    bool // the label is a noun after a preposition: "in fleet X"
	enclosed  bool // after "=", or alone in quotes, brackets or a field of a delimited record
	closed    bool // a mark, a verb, a word of grammar or the end follows, so the place holds no adjective
	key       bool // a value follows, as in "X: 7"
	schema    bool // the text is a complaint, and words nearby speak of fields, columns or methods
	verdict   bool // the text is a complaint, and the label announces what happened
	foreign   bool // too few of its words are known for an unknown one to be suspect
	tied      bool // see isTied
	echoed    bool // see alternations.echo
}

func settingOf(units []unit, columns []column, place int) (s setting) {
	after := units[place+1:]
	s.closed = len(after) == 0 || after[0].kind <= fixed ||
		after[0].kind == term && !columns[place+1].varies() && isEvent(after[0].text)
	s.key = len(after) > 1 && after[0].isMark(":=") && columns[place+2].names > 0
	s.readLabel(units, columns, place)
	familiar, strange, complains := 0, 0, false
	for i, u := range units {
		if c := columns[i]; u.kind != mark && c.names == 0 {
			familiar, s.constants = familiar+1, s.constants+oneIf(!c.varies())
			complains = complains || !c.varies() && (u.isFailure() || roleOf(u.text)&assertion != 0)
			s.schema = s.schema || max(i-place, place-i) <= 5 && !c.varies() && roleOf(u.text)&schema != 0
		} else {
			strange += oneIf(c.names > 0 && !c.masked)
		}
	}
	s.schema = complains && s.label&owner == 0 && (s.label&schema != 0 || s.schema && s.label&preposition == 0)
	s.verdict = complains && s.label&(owner|verdict) == verdict
	s.foreign = strange >= 4 && strange > 2*familiar
	return s
}

func (s *setting) readLabel(units []unit, columns []column, place int) {
	for i := place - 1; i >= 0; i-- {
		switch u := units[i]; {
		case u.kind != mark:
			if !columns[i].varies() {
				s.label, s.coded = labelRole(u.key(), s.closed && !s.enclosed), isCodeCue(u.key())
				s.apposed = i == place-1 && u.kind == term && !isEvent(u.text)
				s.object = i > 0 && i == place-1 && u.isSlot() && units[i-1].isPreposition() &&
					units[i-1].text != "to" // which may be before a verb
			}
			return
		case i == place-1 && closers[u.text] != "" && place+1 < len(units) && units[place+1].kind != mark:
			return // the first word of a quoted sentence
		case u.isMark(";|") && place+1 < len(units) && units[place+1].text == u.text:
			s.enclosed = true
			return
		case u.text == "=", i == place-1 && closers[u.text] != "":
			s.enclosed = true
		case !u.isMark(":#<") && closers[u.text] == "":
			return
		}
	}
}

// labelRole reads a label such as "users" or "tenantName" by its last word. An exception announces a verdict if the
// place is alone after it.
func labelRole(label string, alone bool) role {
	var last string
	var all role
	for last = range partsOf(label) {
		all |= roleOf(last)
	}
	switch {
	case roleOf(label) != 0:
		return roleOf(label)
	case !isException(label):
		return roleOf(strings.TrimSuffix(last, "s")) &^ preposition
	case all&(owner|schema) == owner && tellsOfTrouble(strings.TrimSuffix(label, last)): // UnknownHostException
		return owner
	}
	return verdict * role(oneIf(alone))
}

// namesVary reports whether the names in a column are all one cause.
func (c column) namesVary(s setting) bool {
	switch {
	case c.names == 0:
		return false
	case c.names > manyNames, c.names == 1, s.label&owner != 0, c.masked && (s.label&schema == 0 || !s.schema):
		return true
	case s.label&verdict != 0, s.schema:
		return c.distinct() >= 12 || c.scattered(6)
	case s.enclosed, s.object, s.label&preposition != 0:
		return true
	case s.foreign:
		return c.names >= 8 || c.scattered(4)
	}
	// Two plain words that keep coming, with nothing to introduce them, are more likely a program's jargon than names.
	return c.distinct() > 2 || c.plain < 2 || c.messages < 6 || s.constants >= 5
}

// restVaries reports whether the ordinary words and codes in a column are more of the same as its names.
func (c column) restVaries(s setting) bool {
	mereNumbers := !s.coded && (c.masked || c.names > 2) || c.codes > manyNames || c.scattered(16)
	switch {
	case c.codes > 0 && !mereNumbers:
		return false
	case c.terms == 0:
		return true
	}
	return c.troubles*2 < c.distinct() && c.odds(s) > 0
}

// odds adds up the signs that ordinary words are the values of a variable, and takes off those that they are the
// wording of different statements. The weights were fitted to the texts in testdata, and rounded.
func (c column) odds(s setting) int {
	introduced := s.enclosed || s.label&owner != 0
	// Programmers often write two statements alike but for a noun, and seldom three. They write any number of verbs.
	things := c.distinct() - c.events*oneIf(!introduced)
	values := 7*oneIf(things > 2) + 2*bits.Len(uint(things/5)) + 2*oneIf(c.names > 0) + oneIf(c.names >= c.terms) +
		2*oneIf(c.capitals == c.terms) + oneIf(c.scattered(2)) + 4*oneIf(s.echoed)
	syntax := 6*oneIf(s.enclosed) + 5*oneIf(s.label&owner != 0) + 3*oneIf(s.label&preposition != 0) +
		3*oneIf(s.object) + oneIf(s.apposed) + 2*oneIf(s.constants >= 5)
	wording := oneIf(!s.closed) + 2*oneIf(s.constants < 2) + 4*oneIf(s.key) + 7*oneIf(s.verdict) + 12*oneIf(s.schema) +
		4*oneIf(things*2 < c.distinct()) + 9*oneIf(s.tied && !introduced)
	return values + syntax - wording - 4
}

// couldHold reports whether a phrase is likelier one more value of a column than the wording of another statement.
func (c column) couldHold(phrase []unit, s setting) bool {
	switch {
	case len(phrase) == 0:
		return s.enclosed
	case s.coded, s.label&verdict != 0, s.schema, phrase[0].kind == code, isException(phrase[0].text):
		return false
	case len(phrase) == 1 && phrase[0].kind == fixed:
		return s.enclosed || s.constants >= 3 && (s.label&(owner|preposition) != 0 || len(c.words) > 1 && s.apposed)
	case len(phrase) > 1 && phrase[1].text == ",":
		return len(c.words) > 0
	}
	needed := 4 - 2*oneIf(len(c.words) > 0 || s.enclosed)
	if !slices.ContainsFunc(phrase, func(u unit) bool { return !isTitle(u.text) && u.text != aPath }) {
		needed = 1 // a proper name, or a path with spaces
	}
	last := phrase[len(phrase)-1].text
	return s.constants >= needed && (isTitle(last) || !isEvent(last)) && !slices.ContainsFunc(phrase, func(u unit) bool {
		return u.kind == fixed && !isTitle(u.text) && !s.enclosed || tellsOfTrouble(u.text) ||
			strings.Contains(u.text, "<") && u.text != aPath && u.text != anID || slices.Contains(c.words, u.text)
	})
}
