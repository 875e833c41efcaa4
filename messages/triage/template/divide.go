package template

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
	place, fewest, poolNames := -1, 0, false
	for i, c := range columns {
		if !c.varies() {
			continue
		}
		setting := settingOf(rows[0].units, columns, i)
		pool := c.namesVary(setting)
		if (pool || c.names <= 1) && c.restVaries(setting) {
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
