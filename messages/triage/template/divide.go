package template

import "hash/maphash"

// divide appends the causes among rows that have the same marks and fixed words. It parts them by the place that most
// clearly tells causes apart, and each part again, until every place left is constant or varies freely.
//
// Any two causes were parted at some place, where one's template has a word that the other's texts lack, or <name>
// where the others have none. That is why no text matches two templates.
func divide(causes []*cause, rows []row, turns alternations) []*cause {
	var columns []column
	if len(rows) > 1 {
		columns = surveyAll(rows)
	}
	place, fewest, poolNames := -1, 0, false
	for i, c := range columns {
		if !c.varies() {
			continue
		}
		setting := settingOf(rows[0].units, columns, i)
		setting.echoed, setting.tied = turns.echo(c.words), c.terms > 0 && isTied(rows, columns, i)
		pool := c.namesVary(setting)
		if (pool || c.names <= 1) && c.restVaries(setting) {
			continue
		}
		parts := c.distinct() - oneIf(pool)*(c.names-1)
		if place < 0 || parts < fewest {
			place, fewest, poolNames = i, parts, pool
		}
	}
	if place < 0 {
		return append(causes, (&cause{Group: Group{Template: templateOf(rows)}}).take(rows))
	}
	parts := map[unit][]row{}
	for _, r := range rows {
		v := r.units[place].value()
		if poolNames && v.kind == name {
			v.text = anyName
		}
		parts[v] = append(parts[v], r)
	}
	for _, part := range parts {
		causes = divide(causes, part, turns)
	}
	return causes
}

var hashSeed = maphash.MakeSeed()

// isTied reports whether most values of a place come with words of their own in other places. The values of a variable
// leave the rest of the statement as it is.
func isTied(rows []row, columns []column, place int) bool {
	latest, free := map[uint64]unit{}, map[unit]bool{}
	for _, r := range rows {
		var rest uint64
		for i, u := range r.units {
			if i != place && u.kind == term && columns[i].varies() {
				rest += maphash.String(hashSeed, u.text) * uint64(2*i+1)
			}
		}
		v := r.units[place].value()
		if other, seen := latest[rest]; seen && other != v {
			free[other], free[v] = true, true
		}
		latest[rest] = v
	}
	return len(free)*2 <= min(columns[place].distinct(), manyNames)
}

// alternations lists, for each word, the places where it takes turns with others.
type alternations map[string][]*column

func (a alternations) note(columns []column) {
	for i, c := range columns {
		for _, word := range c.words {
			a[word] = append(a[word], &columns[i])
		}
	}
}

// echo reports whether two of the words take turns in a second place, as the names of things do.
func (a alternations) echo(words []string) bool {
	const common = 16 // a word in more places than this meets any other by chance
	met, shared := map[*column]int{}, 0
	for _, word := range words {
		if len(a[word]) <= common {
			for _, place := range a[word] {
				met[place]++
				shared += oneIf(met[place] == 2)
			}
		}
	}
	return shared > 1
}
