// Package flow is the map of what feeds what: topics, subscriptions, queues and
// nodes, across contexts. It does no I/O.
package flow

import (
	"cmp"
	"maps"
	"slices"

	"qdesk/backend"
)

// Kind is a kind of place.
type Kind string

// The kinds. A subject is a Topic.
const (
	Topic        Kind = "topic"
	Subscription Kind = "subscription"
	Queue        Kind = "queue"
	Node         Kind = "node"
	// Outside is where messages leave the map: a file, a program, an address.
	Outside Kind = "outside"
)

// ID tells one place from all others.
type ID struct {
	Kind    Kind   `json:"kind"`
	Context string `json:"context"`
	Name    string `json:"name"`
}

// Place is something that messages pass through.
type Place struct {
	ID
	Depth backend.Count        `json:"depth"`
	State backend.OptionalText `json:"state"`
	// label, if set, stands in the tree for the kind and name.
	label string
}

// Map is a directed graph of places. It may have cycles.
type Map struct {
	places map[ID]*Place
	// feeds and fedBy hold each edge from both ends, with the reason for it.
	feeds, fedBy map[ID]map[ID]string
}

// New returns an empty map.
func New() *Map {
	return &Map{places: map[ID]*Place{}, feeds: map[ID]map[ID]string{}, fedBy: map[ID]map[ID]string{}}
}

// Has reports whether a place is on the map.
func (m *Map) Has(id ID) bool { return m.places[id] != nil }

// Add returns a place, which it first puts on the map if need be.
func (m *Map) Add(id ID) *Place {
	if !m.Has(id) {
		m.places[id], m.feeds[id], m.fedBy[id] = &Place{ID: id}, map[ID]string{}, map[ID]string{}
	}
	return m.places[id]
}

func (m *Map) link(from, to ID, via string) {
	m.Add(from)
	m.Add(to)
	if other := m.feeds[from][to]; other != "" && other != via {
		via = other + ", " + via
	}
	m.feeds[from][to], m.fedBy[to][from] = via, via
}

// Linked returns the places that feed or are fed, in one context or, for "", in all.
func (m *Map) Linked(context string) []ID {
	return slices.DeleteFunc(sorted(m.places), func(id ID) bool {
		return len(m.feeds[id])+len(m.fedBy[id]) == 0 || context != "" && id.Context != context
	})
}

// Around returns the given places with all that feeds them and all that they feed.
func (m *Map) Around(ids ...ID) *Map {
	part := New()
	for _, edges := range []map[ID]map[ID]string{m.feeds, m.fedBy} {
		reached := map[ID]bool{}
		for pending := slices.Clone(ids); len(pending) > 0; pending = pending[1:] {
			if id := pending[0]; !reached[id] {
				reached[id] = true
				*part.Add(id) = *m.Add(id)
				pending = slices.AppendSeq(pending, maps.Keys(edges[id]))
			}
		}
	}
	for from := range part.places {
		for to, via := range m.feeds[from] {
			if part.Has(to) {
				part.link(from, to, via)
			}
		}
	}
	return part
}

func sorted[V any](byID map[ID]V) []ID {
	return slices.SortedFunc(maps.Keys(byID), func(a, b ID) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}
