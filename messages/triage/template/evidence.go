package template

import "strings"

// A column is what stands in one place of some rows.
type column struct {
	codes, terms, names int  // different values of each kind
	plain               int  // the names that are only lower-case letters
	troubles            int  // the terms with a word of failure in them
	capitals            int  // the terms written as "Windows Update" or "DATA", not as AccessDenied or NO_FUNDS
	messages, singles   int  // all messages, and those whose value no other has
	masked              bool // one of the names holds a masked value or is a Boolean: a sign that the place varies
}

func survey(rows []row, place int) column {
	counts := map[value]int{}
	for _, r := range rows {
		counts[valueOf(r.units[place])] += r.count
	}
	var c column
	for v, count := range counts {
		c.messages += count
		c.singles += oneIf(count == 1)
		switch {
		case v.kind == code:
			c.codes++
		case v.kind == term:
			c.terms++
			c.troubles += oneIf(tellsOfTrouble(v.key))
			c.capitals += oneIf(isCapital(v.key) && (strings.Contains(v.key, " ") || isEnglish(v.key)))
		case v.key == anyName:
			c.names += manyNames + 1
		default:
			c.names++
			c.plain += oneIf(span(v.key, isLower) == len(v.key))
			c.masked = c.masked || strings.Contains(v.key, "<") || strings.EqualFold(v.key, "true")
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

// A setting is what the constant words around a place say of it.
type setting struct {
	label    role // of the word before
	coded    bool // the label announces a code
	object   bool // the label is a noun after a preposition: "in fleet X"
	assigned bool // after "=", or in a delimited record
	quoted   bool // in quotes or brackets
	closed   bool // a mark, a preposition or the end follows, so the place holds no adjective
	schema   bool // words nearby speak of fields, columns or methods
	long     bool // the text has too many words for two causes to share by chance
	foreign  bool // too few of its words are known for an unknown one to be suspect
}

func settingOf(units []unit, columns []column, place int) setting {
	next := place + 1
	s := setting{closed: next == len(units) || units[next].kind == mark || units[next].isPreposition()}
	s.readLabel(units, columns, place)
	var familiar, strange int
	for i, u := range units {
		if c := columns[i]; u.kind != mark && c.names == 0 {
			familiar++
			s.schema = s.schema || max(i-place, place-i) <= 5 && !c.varies() && roleOf(u.text)&schema != 0
		} else {
			strange += oneIf(c.names > 0 && !c.masked)
		}
	}
	s.schema = s.schema && s.label&preposition == 0
	s.long, s.foreign = familiar >= 5, strange >= 4 && strange > 2*familiar
	return s
}

func (s *setting) readLabel(units []unit, columns []column, place int) {
	for i := place - 1; i >= 0; i-- {
		switch u := units[i]; {
		case u.kind != mark:
			if !columns[i].varies() {
				s.label, s.coded = labelRole(u.key()), isCodeCue(u.key())
				s.object = i > 0 && i == place-1 && u.isSlot() && units[i-1].isPreposition() &&
					units[i-1].text != "to" // which may be before a verb
			}
			return
		case u.text == "=":
			s.assigned = true
		case u.isMark(";|") && place+1 < len(units) && units[place+1].isMark(u.text):
			s.assigned = true
			return
		case closers[u.text] != "":
			s.quoted = s.quoted || i == place-1
		case u.text != ":" && u.text != "#" && u.text != "<":
			return
		}
	}
}

// labelRole reads a label such as "users" or "tenantName" by its last word.
func labelRole(label string) role {
	if roles := roleOf(label); roles != 0 {
		return roles
	}
	if isException(label) {
		return verdict
	}
	var last string
	for part := range partsOf(label) {
		last = part
	}
	return roleOf(strings.TrimSuffix(last, "s")) &^ preposition
}

// namesVary reports whether the names in a column are all one cause.
func (c column) namesVary(s setting) bool {
	switch {
	case c.names == 0:
		return false
	case c.names > manyNames, c.names == 1, s.label&owner != 0, c.masked && s.label&schema == 0:
		return true
	case s.label&(schema|verdict) != 0, s.schema:
		return c.distinct() >= 12 || c.scattered(6)
	case s.assigned, s.quoted, s.object, s.label&preposition != 0:
		return true
	case s.foreign:
		return c.names >= 8 || c.scattered(4)
	}
	// Two plain words that keep coming, with nothing to introduce them, are more likely a program's jargon than names.
	return c.distinct() > 2 || c.plain < 2 || c.messages < 6
}

// restVaries reports whether the ordinary words and codes in a column are more of the same as its names.
func (c column) restVaries(s setting) bool {
	mereNumbers := !s.coded && (c.masked || c.names > 2) || c.codes > manyNames || c.scattered(16)
	switch {
	case c.codes > 0 && !mereNumbers:
		return false
	case c.terms == 0, c.distinct() >= 24 && c.troubles*2 < c.distinct(), c.scattered(10):
		return true
	case c.troubles*2 >= c.distinct():
		return false
	case s.label&owner != 0:
		return s.assigned || s.quoted || s.closed && (s.object || c.capitals == c.terms) ||
			c.names >= min(c.terms, 2) || c.terms >= 6
	case s.label&(schema|verdict) != 0, s.schema:
		return c.names >= 12 && c.names > c.terms
	case s.assigned, c.masked && s.long, c.names > 0 && (s.quoted || s.object || c.capitals == c.terms):
		return true
	case s.quoted, c.capitals == c.terms:
		return c.terms >= 4 || s.long && c.terms >= 3
	case s.label&preposition != 0:
		return c.names >= max(2, c.terms/2) || s.closed && (c.terms >= 5 || s.long && c.names > 0)
	case s.long:
		return c.names >= max(2, c.terms/2)
	}
	return c.names >= max(3, c.terms) || c.names == 2 && c.terms == 1
}
