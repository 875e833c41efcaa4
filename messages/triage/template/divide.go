package template

import "strings"

// divide appends the causes among rows that have the same marks and fixed words. It parts them by the place that most
// clearly tells causes apart, and each part again, until every place left is constant or varies freely.
//
// Any two causes were parted at some place, where one's template has a word that the other's texts lack, or <name>
// where the others have none. That is why no text matches two templates.
func divide(causes [][]row, rows []row) [][]row {
	if len(rows) == 1 {
		return append(causes, rows)
	}
	columns := make([]column, len(rows[0].units))
	for i, u := range rows[0].units {
		if u.isSlot() {
			columns[i] = survey(rows, i)
		}
	}
	text := backgroundOf(rows[0].units, columns)
	place, fewest, poolNames := -1, 0, false
	for i, c := range columns {
		if !c.varies() {
			continue
		}
		setting := settingOf(rows[0].units, columns, i)
		pool := c.namesVary(setting, text)
		if (pool || c.names <= 1) && c.restVaries(setting, text) {
			continue
		}
		parts := c.codes + c.terms + c.names
		if pool {
			parts = c.codes + c.terms + 1
		}
		if place < 0 || parts < fewest {
			place, fewest, poolNames = i, parts, pool
		}
	}
	if place < 0 {
		return append(causes, rows)
	}
	parts := map[value][]row{}
	for _, r := range rows {
		v := valueOf(r.units[place])
		if poolNames && v.kind == name {
			v.key = anyName
		}
		parts[v] = append(parts[v], r)
	}
	for _, part := range parts {
		causes = divide(causes, part)
	}
	return causes
}

type value struct {
	kind kind
	key  string
}

func valueOf(u unit) value { return value{u.kind, u.key()} }

// A column is what stands in one place of some rows.
type column struct {
	codes, terms, names int  // different values of each kind
	messages, singles   int  // all messages, and those whose value no other has
	plain               int  // the names that are only lower-case letters
	troubles            int  // the terms with a word of failure in them
	capitals            int  // the terms that are written as proper names or in capitals
	masked              bool // one of the names is a masked value or a Boolean
}

func survey(rows []row, place int) column {
	counts := map[value]int{}
	for _, r := range rows {
		counts[valueOf(r.units[place])] += r.count
	}
	var c column
	for v, count := range counts {
		c.messages += count
		if count == 1 {
			c.singles++
		}
		switch {
		case v.kind == code:
			c.codes++
		case v.kind == term:
			c.terms++
			if tellsOfTrouble(v.key) {
				c.troubles++
			}
			if isProper(v.key) {
				c.capitals++
			}
		case v.key == anyName:
			c.names += manyNames + 1
		default:
			c.names++
			c.masked = c.masked || v.key == anID || strings.EqualFold(v.key, "true")
			if span(v.key, isLower) == len(v.key) {
				c.plain++
			}
		}
	}
	return c
}

// isProper tells "Windows Update" and "DATA" from identifiers such as AccessDenied and NO_FUNDS, and from errno names.
func isProper(text string) bool {
	word := field(text)
	return isCapital(text) && (word != text || isEnglish(word))
}

func tellsOfTrouble(identifier string) bool {
	for part := range partsOf(identifier) {
		if roleOf(part)&trouble != 0 {
			return true
		}
	}
	return false
}

func (c column) distinct() int { return c.codes + c.terms + c.names }
func (c column) varies() bool  { return c.distinct() > 1 }

// scattered reports at least so many values, of which most were seen once: more messages would bring more values.
func (c column) scattered(least int) bool { return c.distinct() >= least && c.singles*2 > c.messages }

// A setting is what the words before a place say of it.
type setting struct {
	label    role // of the word before
	coded    bool // that word announces a code
	assigned bool // after "="
	quoted   bool
	closed   bool // a mark, a preposition or the end follows, so the place holds no adjective
	object   bool // the label follows a preposition, as in "for user"
}

func settingOf(units []unit, columns []column, place int) setting {
	next := place + 1
	s := setting{closed: next == len(units) || units[next].kind == mark || roleOf(units[next].text)&preposition != 0}
	for i := place - 1; i >= 0; i-- {
		switch u := units[i]; {
		case u.kind != mark:
			if !columns[i].varies() {
				s.label, s.coded = labelRole(u.text), isCodeCue(u.text)
				s.object = i > 0 && i == place-1 && roleOf(units[i-1].text)&preposition != 0
			}
			return s
		case u.text == "=":
			s.assigned = true
		case closers[u.text] != "":
			s.quoted = s.quoted || i == place-1
		case u.text != ":" && u.text != "#" && u.text != "<":
			return s
		}
	}
	return s
}

// labelRole reads a label such as "users" or "errorType" by its last word.
func labelRole(label string) role {
	if roles := roleOf(label); roles != 0 {
		return roles
	}
	if isException(label) {
		return verdict
	}
	last := label[max(0, strings.LastIndexFunc(label, func(r rune) bool { return r < 'a' })):]
	return roleOf(strings.TrimSuffix(strings.TrimLeft(last, "_.-"), "s")) &^ preposition
}

// A background is what the constant words of some rows say of them all.
type background struct {
	schema  bool // they speak of fields, columns or methods
	long    bool // they are too many for two causes to share by chance
	foreign bool // too few words are known for an unknown one to be suspect
}

func backgroundOf(units []unit, columns []column) background {
	var b background
	var familiar, strange int
	for i, u := range units {
		switch c := columns[i]; {
		case u.kind == mark, c.masked:
		case c.names > 0:
			strange++
		default:
			familiar++
			b.schema = b.schema || !c.varies() && roleOf(u.text)&schema != 0
		}
	}
	b.long, b.foreign = familiar >= 5, strange >= 4 && strange > 2*familiar
	return b
}

// namesVary reports whether the names in a column are all one cause.
func (c column) namesVary(s setting, b background) bool {
	switch {
	case c.names == 0:
		return false
	case c.names > manyNames, c.names == 1, s.label&owner != 0:
		return true
	case s.label&(schema|verdict) != 0, b.schema && !c.masked && s.label&preposition == 0:
		return c.distinct() >= 12 || c.scattered(6)
	case b.foreign && !s.assigned && !s.quoted:
		return c.masked || c.names >= 8 || c.scattered(4)
	}
	// Two plain words that keep coming, with nothing to introduce them, are more likely a program's jargon than names.
	introduced := s.assigned || s.quoted || s.label&preposition != 0
	return introduced || c.masked || c.distinct() > 2 || c.plain == 0 || c.messages < 6
}

// restVaries reports whether the ordinary words and codes in a column are more of the same as its names.
func (c column) restVaries(s setting, b background) bool {
	if c.codes > 0 {
		suspected := !s.coded && (c.masked || c.names > 2)
		if !suspected && c.codes <= manyNames && !c.scattered(16) {
			return false
		}
		if c.terms == 0 {
			return true
		}
	}
	switch {
	case c.terms == 0, c.distinct() >= 24 && c.troubles*2 < c.distinct(), c.scattered(10):
		return true
	case c.troubles*2 >= c.distinct():
		return false
	case s.label&owner != 0 && (s.assigned || s.quoted || s.object && s.closed):
		return true
	case s.label&owner != 0:
		return c.names >= min(c.terms, 2) || c.terms >= 6 || c.capitals == c.terms && s.closed
	case s.label&(schema|verdict) != 0, b.schema && s.label&preposition == 0:
		return c.names >= 12 && c.names > c.terms
	case s.assigned:
		return true
	case c.capitals == c.terms && (c.names > 0 || c.terms >= 4 || b.long && c.terms >= 3):
		return true
	case s.quoted:
		return c.names > 0 || c.terms >= 4
	case s.label&preposition != 0:
		return c.names >= max(2, c.terms/2) || s.closed && (c.terms >= 5 || b.long && c.names >= c.terms)
	case b.long:
		return c.names >= max(2, c.terms/2)
	}
	return c.names >= max(3, c.terms) || c.names == 2 && c.terms == 1
}
