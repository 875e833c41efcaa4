package template

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	fewestFreeTexts = 8  // different beginnings that it takes to call what follows a label free text
	maxOpenings     = 12 // labels of one text that are tried
)

// An opening is the start of some texts, up to a colon or the like, and what is known of the rest of them.
type opening struct {
	length   int             // in units
	causes   []int           // those whose texts all start so
	partial  bool            // some cause has texts that start so and others that do not
	firsts   map[string]bool // the units that follow, up to fewestFreeTexts
	messages int
	singles  int // causes of one message with no word of failure in the rest
}

// joinFreeText merges causes that start alike and go on as a user's own words do: nearly always differently, and
// without words of failure. It takes every text with that start, so no other can match the template.
func joinFreeText(causes [][]row) [][]row {
	openings := map[string]*opening{}
	for i, rows := range causes {
		noteOpenings(openings, i, rows)
	}
	maps.DeleteFunc(openings, func(_ string, o *opening) bool {
		return o.partial || len(o.firsts) < fewestFreeTexts || o.singles*5 < o.messages*3
	})
	var joined [][]row
	for _, id := range slices.SortedFunc(maps.Keys(openings), func(a, b string) int {
		return cmp.Or(openings[a].length-openings[b].length, strings.Compare(a, b))
	}) {
		o := openings[id]
		if slices.ContainsFunc(o.causes, func(i int) bool { return causes[i] == nil }) {
			continue // within a shorter opening
		}
		var heads []row
		for _, i := range o.causes {
			for _, r := range causes[i] {
				heads = append(heads, row{r.entry, r.units[:o.length], true})
			}
			causes[i] = nil
		}
		joined = divide(joined, heads)
	}
	return append(joined, slices.DeleteFunc(causes, func(rows []row) bool { return rows == nil })...)
}

func noteOpenings(openings map[string]*opening, cause int, rows []row) {
	shared := map[*opening]int{}
	for _, r := range rows {
		words, tried := 0, 0
		for i, u := range r.units {
			if u.kind != mark && u.kind != name {
				words++
			}
			if u.kind != mark || u.text != ":" && u.text != "=" || words < 2 || tried == maxOpenings {
				continue
			}
			tried++
			id := outline(r.units[:i+1], name)
			if openings[id] == nil {
				openings[id] = &opening{length: i + 1, firsts: map[string]bool{}}
			}
			openings[id].note(r, len(rows) == 1)
			shared[openings[id]]++
		}
	}
	for o, count := range shared {
		o.causes, o.partial = append(o.causes, cause), o.partial || count < len(rows)
	}
}

func (o *opening) note(r row, alone bool) {
	rest := r.units[o.length:]
	o.messages += r.count
	if first := slices.IndexFunc(rest, func(u unit) bool { return u.kind != mark }); first >= 0 &&
		len(o.firsts) < fewestFreeTexts {
		o.firsts[rest[first].key()] = true
	}
	if alone && r.count == 1 && !slices.ContainsFunc(rest, unit.isFailure) {
		o.singles++
	}
}
