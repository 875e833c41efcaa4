package template

import (
	"cmp"
	"maps"
	"slices"
)

const (
	maxComparisons  = 1 << 18 // of a wider template with a text, give or take the places in each: this bounds the time
	fewestFreeTexts = 8       // different beginnings that it takes to call what follows a label free text
)

// joinPhrases lets each of the largest causes take those that differ from it in one place, where it has a value: by
// a value that is empty, has several words, or happens to be a word of grammar.
func joinPhrases(causes []*cause, tries int) {
	for _, host := range causes[:min(len(causes), tries)] {
		p := patternOf(host.Template)
		if host.Count == 0 || p.gap >= 0 {
			continue
		}
		columns := surveyAll(host.rows)
		for i, u := range p.units {
			var s setting
			s.readLabel(p.units, columns, i)
			if !u.isPlaceholder() && (!u.isSlot() || !s.enclosed) {
				continue
			}
			s, wider := settingOf(p.units, columns, i), host.Template[:u.start]+anyWords+host.Template[u.end:]
			found := gather(causes, wider, func(phrase []unit) bool {
				return len(phrase) == 1 && u.admits(phrase[0]) ||
					(len(phrase) != 1 || u.isPlaceholder()) && columns[i].couldHold(phrase, s)
			})
			if len(found) > 1 && slices.Contains(found, host) {
				join(found, wider)
				break
			}
		}
	}
}

// joinFreeText merges causes that start alike, up to a colon or the like, and go on as a user's own words do: nearly
// always differently, and without words of failure.
func joinFreeText(causes []*cause, tries int) {
	heads, firsts := map[string][]row{}, map[string][]string{}
	for _, c := range causes {
		if c.Count != 1 {
			continue
		}
		r, words := c.rows[0], 0
		for i, u := range r.units[:min(len(r.units), maxWords)] {
			words += oneIf(u.kind != mark && u.kind != name)
			if !u.isMark(":=") || words < 2 || slices.ContainsFunc(r.units[i:], unit.isFailure) {
				continue
			}
			id := outline(r.units[:i+1], name)
			heads[id] = append(heads[id], row{&entry{text: r.text[:u.end]}, r.units[:i+1]})
			if first := firstWord(r.text[u.end:], ` "'([`); !slices.Contains(firsts[id], first) {
				firsts[id] = append(firsts[id][:min(len(firsts[id]), fewestFreeTexts)], first)
			}
		}
	}
	maps.DeleteFunc(heads, func(id string, _ []row) bool { return len(firsts[id]) < fewestFreeTexts })
	commonestFirst := func(a, b string) int { return cmp.Or(len(heads[b])-len(heads[a]), cmp.Compare(a, b)) }
	for _, id := range slices.SortedFunc(maps.Keys(heads), commonestFirst)[:min(len(heads), tries)] {
		wider, messages := templateOf(heads[id])+" "+anyTail, 0
		found := gather(causes, wider, func([]unit) bool { return true })
		for _, c := range found {
			messages += c.Count
		}
		if len(found) > 1 && len(heads[id])*5 >= messages*3 {
			join(found, wider)
		}
	}
}

// gather gives the causes that a template matches. It gives none if the template matches only part of one, or if what
// stands in its gap is ever implausible. So joining them keeps each template to its own texts.
func gather(causes []*cause, template string, plausible func(gap []unit) bool) (found []*cause) {
	pattern := patternOf(template)
	for _, c := range causes {
		matched := 0
		for _, r := range c.rows {
			gap, ok := pattern.match(r.units)
			matched += oneIf(ok)
			if ok && !plausible(gap) {
				return nil
			}
		}
		if matched > 0 && matched < len(c.rows) {
			return nil
		}
		if matched > 0 {
			found = append(found, c)
		}
	}
	return found
}

// join puts the texts of all the causes in the first, and leaves the others empty.
func join(causes []*cause, template string) {
	all := cause{Group: Group{Template: template}}
	for _, c := range causes {
		all.take(c.rows)
		*c = cause{}
	}
	*causes[0] = all
}
