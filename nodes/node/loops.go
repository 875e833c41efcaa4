package node

import (
	"maps"
	"slices"
	"strings"

	"qdesk/codec/subject"
)

// hop is a node that has messages in hand whose rv_subject matches a pattern.
type hop struct{ node, pattern string }

// wiring follows messages from node to node.
type wiring struct {
	nodes map[string]Settings
	// canonical gives one name to a context that has two.
	canonical func(string) string
	seen      map[hop]bool
}

// CheckNoLoop refuses a node whose overrides would let a message come round to it for ever, through any of the nodes.
func CheckNoLoop(name string, nodes map[string]Settings, canonical func(context string) string) error {
	if len(nodes[name].Overrides.Subjects) == 0 {
		return nil
	}
	loop := wiring{nodes, canonical, map[hop]bool{}}.loopAfter([]hop{{name, ">"}})
	if loop == nil {
		return nil
	}
	var names []string
	for _, h := range loop {
		names = append(names, h.node)
	}
	return invalid("a message on %s would come back for ever, by %s: narrow overrides, or what those nodes listen on",
		loop[0].pattern, strings.Join(names, " → "))
}

// loopAfter returns a loop through the path's first node, with one hop at both ends, or nil.
func (w wiring) loopAfter(path []hop) []hop {
	for _, next := range w.after(path[len(path)-1]) {
		longer := append(slices.Clip(path), next)
		if at := slices.Index(path, next); at >= 0 &&
			slices.ContainsFunc(path[at:], func(h hop) bool { return h.node == path[0].node }) {
			return longer[at:]
		}
		if !w.seen[next] {
			w.seen[next] = true
			if loop := w.loopAfter(longer); loop != nil {
				return loop
			}
		}
	}
	return nil
}

// after returns the nodes that get what one passes on.
func (w wiring) after(h hop) (next []hop) {
	switch s := w.nodes[h.node]; {
	case s.Kind == Output && !s.Overrides.given():
		return w.hearing(s.ContextName(), s.Subject)
	case s.Kind == Output:
		for _, allowed := range s.subjectsSent() {
			if sent, meet := subject.Intersect(allowed, h.pattern); meet {
				next = append(next, w.hearing(s.ContextName(), sent)...)
			}
		}
	case s.Kind == Sink || s.To == nil: // a sink makes new messages
	case s.To.Topic != "":
		return w.hearing(s.To.ContextName(), s.To.Topic)
	case s.To.Queue != "":
		for _, name := range slices.Sorted(maps.Keys(w.nodes)) {
			from := w.nodes[name].From
			if from != nil && from.Queue == s.To.Queue && w.canonical(from.ContextName()) == w.canonical(s.To.ContextName()) {
				next = append(next, hop{name, h.pattern})
			}
		}
	}
	return next
}

// hearing returns the input nodes that hear any of a pattern.
func (w wiring) hearing(context, pattern string) (next []hop) {
	for _, name := range slices.Sorted(maps.Keys(w.nodes)) {
		s := w.nodes[name]
		if s.Kind != Input || w.canonical(s.ContextName()) != w.canonical(context) {
			continue
		}
		if heard, meet := subject.Intersect(s.Subject, pattern); meet {
			next = append(next, hop{name, heard})
		}
	}
	return next
}
