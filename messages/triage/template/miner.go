package template

import (
	"cmp"
	"slices"
	"strings"
)

// manyNames is how many different names in one place settle that it varies. Beyond it they are not remembered.
const manyNames = 32

// A Miner sorts masked texts into causes. Its zero value is ready; it is not safe for concurrent use.
//
// It holds each different text once, and forgets the names in any place that has shown more than 32. So its memory, and
// the number of keys, grow with the messages only where texts differ in ordinary words, as free text does, or in the
// combination of several names that each have few values. Such a text costs about twice its length and 200 bytes, and
// while Groups runs about 50 bytes more for each word.
type Miner struct {
	entries map[string]*entry // by text
	shapes  map[string]*shape // by outline without names
	keys    int
}

// A Group is one cause.
type Group struct {
	Template string // one printable line, for the operator and for Parse
	Count    int    // how many texts were added
	Keys     []int  // what Add returned for them, ascending
}

// An entry is a text, with a wildcard for each name that is forgotten.
type entry struct {
	text  string
	count int
	keys  []int
}

// A shape holds the entries that differ only in names.
type shape struct {
	entries   []*entry
	forgotten []string // the wildcards, by position
	reviewed  int      // how many entries there were after the last review
}

// Add counts one result of [Mask], and returns a key under which the caller can keep its own figures. Keys count up
// from 0. All texts with one key end in one group; a group has many keys, and equal texts may get different ones.
func (m *Miner) Add(masked string) (key int) {
	e := m.entries[masked]
	if e == nil {
		e = m.enter(masked)
	}
	e.count++
	return e.keys[0]
}

func (m *Miner) enter(masked string) *entry {
	if m.entries == nil {
		m.entries, m.shapes = map[string]*entry{}, map[string]*shape{}
	}
	units := split(masked)
	id := outline(units, name)
	s := m.shapes[id]
	if s == nil {
		s = &shape{}
		m.shapes[id] = s
	}
	if len(s.entries) > 2*max(manyNames, s.reviewed) {
		m.review(s)
	}
	text := rewrite(masked, units, s.forgotten)
	if m.entries[text] == nil {
		m.entries[text] = &entry{text: text, keys: []int{m.keys}}
		m.keys++
		s.entries = append(s.entries, m.entries[text])
	}
	return m.entries[text]
}

// review forgets the names in each place that has many. More texts can only add to the names in a place, so what is
// forgotten in the end does not depend on when the reviews took place.
func (m *Miner) review(s *shape) {
	rows := rowsOf(s.entries)
	if s.forgotten == nil {
		s.forgotten = make([]string, len(rows[0].units))
	}
	for i := range s.forgotten {
		if rows[0].units[i].kind == name && survey(rows, i).names > manyNames {
			s.forgotten[i] = anyName
		}
	}
	s.entries = nil
	for _, r := range rows {
		delete(m.entries, r.text)
	}
	for _, r := range rows {
		r.text = rewrite(r.text, r.units, s.forgotten)
		if same := m.entries[r.text]; same != nil {
			same.count, same.keys = same.count+r.count, append(same.keys, r.keys...)
			continue
		}
		m.entries[r.text], s.entries = r.entry, append(s.entries, r.entry)
	}
	s.reviewed = len(s.entries)
}

// Groups gives the causes, largest first. Templates, counts and which texts share a group do not depend on the order
// in which the texts were added.
func (m *Miner) Groups() []Group {
	skeletons := map[string][]row{}
	for _, s := range m.shapes {
		if len(s.entries) > manyNames {
			m.review(s)
		}
		rows := rowsOf(s.entries)
		id := outline(rows[0].units, code)
		skeletons[id] = append(skeletons[id], rows...)
	}
	turns := alternations{}
	for _, rows := range skeletons {
		if len(rows) > 1 {
			turns.note(surveyAll(rows))
		}
	}
	var causes []*cause
	for _, rows := range skeletons {
		causes = divide(causes, rows, turns)
	}
	slices.SortFunc(causes, largestFirst)
	tries := 4 + maxComparisons/(1+len(m.entries))
	joinPhrases(causes, tries)
	joinFreeText(causes, tries)
	slices.SortFunc(causes, largestFirst)
	var groups []Group
	for _, c := range causes {
		if c.Count > 0 {
			slices.Sort(c.Keys)
			groups = append(groups, c.Group)
		}
	}
	return groups
}

// A cause is a group in the making. One that another has taken is empty.
type cause struct {
	Group
	rows []row
}

func (c *cause) take(rows []row) *cause {
	c.rows = append(c.rows, rows...)
	for _, r := range rows {
		c.Count, c.Keys = c.Count+r.count, append(c.Keys, r.keys...)
	}
	return c
}

func largestFirst(a, b *cause) int {
	return cmp.Or(b.Count-a.Count, strings.Compare(a.Template, b.Template))
}

// A row is an entry with its units.
type row struct {
	*entry
	units []unit
}

func rowsOf(entries []*entry) []row {
	rows := make([]row, len(entries))
	for i, e := range entries {
		rows[i] = row{entry: e, units: slices.Clone(split(e.text))}
	}
	return rows
}

// templateOf spells a cause as its commonest text, with the narrowest wildcard in each place that varies.
func templateOf(rows []row) string {
	model := slices.MinFunc(rows, func(a, b row) int {
		return cmp.Or(b.count-a.count, strings.Compare(a.text, b.text))
	})
	wildcards := make([]string, len(model.units))
	for _, r := range rows {
		for i, u := range r.units {
			switch want := model.units[i]; {
			case u.value() == want.value():
			case u.kind != name || want.kind != name:
				wildcards[i] = anyValue
			case wildcards[i] == "":
				wildcards[i] = anyName
			}
		}
	}
	return rewrite(model.text, model.units, wildcards)
}
