package topics

import (
	"cmp"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/subject"
)

// route says on which subject a recorded message is sent again.
type route struct {
	// only, if set, takes every message.
	only string
	// mappings have the longest prefix first.
	mappings []mapping
	reserved bool
}

// mapping has prefixes of whole elements, each with a final dot. The empty one starts every subject.
type mapping struct{ from, to string }

func newRoute(args admin.Args) (route, error) {
	r := route{only: args.Text("subject"), reserved: args.Bool("reserved")}
	if args.Has("subject") {
		if args.Has("map") {
			return r, backend.Errorf(backend.Invalid, "give --subject or --map, not both")
		}
		return r, backend.AsInvalid(subject.ValidateLiteral(r.only))
	}
	for _, text := range args["map"] {
		from, to, _ := strings.Cut(text, "=")
		m := mapping{prefixOf(from), prefixOf(to)}
		if subject.ValidateLiteral(m.from+"x") != nil || subject.ValidateLiteral(m.to+"x") != nil || m.to == "" {
			return r, backend.Errorf(backend.Invalid, "--map takes FROM=TO, each the first elements of a subject, not %q", text).
				WithHint("ORDERS=TEST.ORDERS sends ORDERS.NEW on TEST.ORDERS.NEW, and '>=TEST' puts TEST before every subject")
		}
		if slices.ContainsFunc(r.mappings, func(other mapping) bool { return other.from == m.from }) {
			return r, backend.Errorf(backend.Invalid, "--map names %s twice", from)
		}
		r.mappings = append(r.mappings, m)
	}
	slices.SortFunc(r.mappings, func(a, b mapping) int { return cmp.Compare(len(b.from), len(a.from)) })
	return r, nil
}

func prefixOf(text string) string {
	if text == ">" {
		return ""
	}
	return strings.TrimSuffix(text, ".>") + "."
}

// withholds reports whether a subject is the system's own, such as an advisory's or an inbox, and was not asked for.
func (r route) withholds(recorded string) bool {
	return !r.reserved && subject.IsReserved(recorded)
}

// subjectFor is false for a subject that no mapping takes:
// to send it unchanged would reach the listeners that a mapping is to spare.
func (r route) subjectFor(recorded string) (string, bool) {
	for _, m := range r.mappings {
		if rest, has := strings.CutPrefix(recorded+".", m.from); has {
			return strings.TrimSuffix(m.to+rest, "."), true
		}
	}
	return cmp.Or(r.only, recorded), len(r.mappings) == 0
}
