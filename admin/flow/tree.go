package flow

import (
	"cmp"

	"qdesk/backend"
)

// Edge is one line of the tree. From is nil where a tree starts.
type Edge struct {
	From *ID                  `json:"from"`
	To   Place                `json:"to"`
	Via  backend.OptionalText `json:"via"`
	// Line draws the edge, under those before it.
	Line string `json:"-"`
}

// Tree returns every edge once, depth first. What a place feeds is shown where the place first comes.
func (m *Map) Tree() []Edge {
	w := walk{Map: m, shown: map[ID]bool{}, onPath: map[ID]bool{}}
	ids := sorted(m.places)
	for _, id := range ids {
		if len(m.fedBy[id]) == 0 {
			w.visit(nil, id, "", "")
		}
	}
	// What is left is fed by cycles, which have no start of their own.
	for _, id := range ids {
		if !w.shown[id] {
			w.visit(nil, w.cycleAbove(id), "", "")
		}
	}
	return w.edges
}

type walk struct {
	*Map
	shown, onPath map[ID]bool
	edges         []Edge
}

// cycleAbove goes upstream from a place that is not shown until it comes round.
func (w *walk) cycleAbove(id ID) ID {
	for passed := map[ID]bool{}; !passed[id]; id = sorted(w.fedBy[id])[0] {
		passed[id] = true
	}
	return id
}

func (w *walk) visit(from *ID, id ID, branch, indent string) {
	place := w.places[id]
	edge := Edge{From: from, To: *place, Line: branch + cmp.Or(place.label, string(id.Kind)+" "+id.Name)}
	if from != nil {
		edge.Via = backend.OptionalText(w.feeds[*from][id])
	}
	if w.onPath[id] {
		edge.Line += " (cycle)"
	} else if w.shown[id] && len(w.feeds[id]) > 0 {
		edge.Line += " (see above)"
	}
	w.edges = append(w.edges, edge)
	if w.shown[id] {
		return
	}
	w.shown[id], w.onPath[id] = true, true
	fed := sorted(w.feeds[id])
	for i, next := range fed {
		if i < len(fed)-1 {
			w.visit(&id, next, indent+"├→ ", indent+"│  ")
		} else {
			w.visit(&id, next, indent+"└→ ", indent+"   ")
		}
	}
	w.onPath[id] = false
}
