package diff

import (
	"maps"
	"slices"

	"qdesk/backend"
)

// Status is how an object or a setting stands between the two contexts.
type Status string

// The statuses.
const (
	OnlyInA Status = "only_in_a"
	OnlyInB Status = "only_in_b"
	Differs Status = "differs"
	Unread  Status = "unread"
)

// Difference is one row of the result. One with no Name is about a whole listing.
type Difference struct {
	Kind    backend.DefinedKind  `json:"kind"`
	Name    backend.OptionalText `json:"name"`
	Status  Status               `json:"status"`
	Setting backend.OptionalText `json:"setting"`
	// A and B are null where the setting is not set.
	A     backend.Value        `json:"a"`
	B     backend.Value        `json:"b"`
	Error backend.OptionalText `json:"error"`
}

// side is one context's objects of one kind. With an err, it may have others too.
type side struct {
	context     string
	definitions []backend.Definition
	err         error
}

func (s side) lacksKind() bool { return backend.KindOf(s.err) == backend.Unsupported }

func (s side) unread(setting string, err error) Difference {
	why := backend.OptionalText(s.context + ": " + err.Error())
	return Difference{Status: Unread, Setting: backend.OptionalText(setting), Error: why}
}

func compare(kind backend.DefinedKind, a, b side) (rows []Difference) {
	add := func(name string, found ...Difference) {
		for _, row := range found {
			row.Kind, row.Name = kind, backend.OptionalText(name)
			rows = append(rows, row)
		}
	}
	// Several subscriptions may join the same topic and queue.
	byName := map[string][2][]backend.Definition{}
	for i, s := range []side{a, b} {
		if s.err != nil {
			add("", s.unread("", s.err))
		}
		for _, definition := range s.definitions {
			both := byName[definition.Name]
			both[i] = append(both[i], definition)
			byName[definition.Name] = both
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		inA, inB := withoutEqualPairs(a, b, byName[name][0], byName[name][1])
		for i := range max(len(inA), len(inB)) {
			switch {
			case i < len(inA) && i < len(inB):
				add(name, compareSettings(a, b, inA[i], inB[i])...)
			case i < len(inA):
				add(name, b.lacks(OnlyInA)...)
			default:
				add(name, a.lacks(OnlyInB)...)
			}
		}
	}
	return rows
}

// lacks is the row of an object that is not in this side's list.
// Where nothing was listed, the listing's row says it all.
func (s side) lacks(status Status) []Difference {
	switch {
	case s.err == nil:
		return []Difference{{Status: status}}
	case len(s.definitions) == 0:
		return nil
	}
	return []Difference{{
		Status: Unread, Error: backend.OptionalText(s.context + ": not in the part that could be listed"),
	}}
}

func withoutEqualPairs(a, b side, inA, inB []backend.Definition) (restA, restB []backend.Definition) {
	for _, x := range inA {
		i := slices.IndexFunc(inB, func(y backend.Definition) bool { return len(compareSettings(a, b, x, y)) == 0 })
		if i < 0 {
			restA = append(restA, x)
		} else {
			inB = slices.Delete(inB, i, i+1)
		}
	}
	return restA, inB
}

func compareSettings(a, b side, x, y backend.Definition) (rows []Difference) {
	if x.Err != nil {
		rows = append(rows, a.unread("", x.Err))
	}
	if y.Err != nil {
		rows = append(rows, b.unread("", y.Err))
	}
	if len(rows) > 0 {
		return rows
	}
	ofX, ofY := x.Settings, y.Settings
	if x.System != y.System {
		ofX, ofY = alsoIn(x.Shared, y.Shared), alsoIn(y.Shared, x.Shared)
	}
	for _, name := range namesIn(ofX, ofY) {
		switch {
		case x.Unread[name] != nil:
			rows = append(rows, a.unread(name, x.Unread[name]))
		case y.Unread[name] != nil:
			rows = append(rows, b.unread(name, y.Unread[name]))
		default:
			rows = append(rows, compareValues(name, ofX.Get(name), ofY.Get(name))...)
		}
	}
	return rows
}

// compareValues goes into objects, so that a long document shows only the parts that differ.
func compareValues(setting string, a, b backend.Value) (rows []Difference) {
	if a.Known() == b.Known() && a.String() == b.String() { // one transport gives a number as text, and another as a number
		return nil
	}
	var ofA, ofB backend.Fields
	if !a.IsDocument() || !b.IsDocument() ||
		ofA.UnmarshalJSON([]byte(a.String())) != nil || ofB.UnmarshalJSON([]byte(b.String())) != nil {
		return []Difference{{Status: Differs, Setting: backend.OptionalText(setting), A: a, B: b}}
	}
	for _, name := range namesIn(ofA, ofB) {
		rows = append(rows, compareValues(setting+"."+name, ofA.Get(name), ofB.Get(name))...)
	}
	return rows
}

func namesIn(a, b backend.Fields) (names []string) {
	for _, field := range slices.Concat(a, b) {
		names = append(names, field.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func alsoIn(fields, others backend.Fields) backend.Fields {
	return slices.DeleteFunc(slices.Clone(fields), func(field backend.Field) bool {
		return !slices.ContainsFunc(others, func(other backend.Field) bool { return other.Name == field.Name })
	})
}
