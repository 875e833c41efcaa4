package ui

import (
	"slices"

	"github.com/charmbracelet/x/ansi"
)

// Node is a line of an outline, with what stands under it.
type Node struct {
	Head     Line
	Children []Node
	// Tail closes the children, as a bracket or an end tag does. It is optional.
	Tail Line

	folded bool
}

// Leaves makes a node of each line.
func Leaves(lines []Line) []Node {
	nodes := make([]Node, len(lines))
	for i, line := range lines {
		nodes[i].Head = line
	}
	return nodes
}

// outlineRows is nodes laid out, with the node that each line would fold or open.
type outlineRows struct {
	width, most int
	lines       []Line
	owners      []*Node
}

// OutlineLines lays out the first nodes, in about as many lines as most.
func OutlineLines(nodes []Node, width, most int) []Line {
	rows := outlineRows{width: width, most: most}
	rows.addNodes(nodes, nil, 0)
	return rows.lines
}

func (r *outlineRows) addNodes(nodes []Node, parent *Node, indent int) {
	for i := 0; i < len(nodes) && len(r.lines) < r.most; i++ {
		switch node := &nodes[i]; {
		case len(node.Children) == 0:
			r.add(slices.Concat(node.Head, node.Tail), parent, indent)
		case node.folded:
			r.add(slices.Concat(node.Head, Line{Muted(" … " + Grouped(len(node.Children)) + " folded ")}, node.Tail),
				node, indent)
		default:
			r.add(node.Head, node, indent)
			r.addNodes(node.Children, node, min(indent+2, r.width/2))
			if len(node.Tail) > 0 {
				r.add(node.Tail, node, indent)
			}
		}
	}
}

// add breaks a line to the width, keeping its tones.
func (r *outlineRows) add(line Line, owner *Node, indent int) {
	row, room := Line{Space(indent)}, r.width-indent
	for _, span := range line {
		for span.width > room && span.text != "" && len(r.lines) < r.most {
			if room >= 2 {
				end := breakPoint(span.text, room)
				part := Span{text: span.text[:end], width: ansi.StringWidthWc(span.text[:end]), tone: span.tone}
				row, span.text, span.width = append(row, part), span.text[end:], span.width-part.width
			}
			r.lines, r.owners = append(r.lines, row), append(r.owners, owner)
			row, room = Line{Space(indent)}, r.width-indent
		}
		row, room = append(row, span), room-span.width
	}
	r.lines, r.owners = append(r.lines, row), append(r.owners, owner)
}

// Outline is a page with a cursor, whose nodes fold.
type Outline struct {
	*Pager
	build  func(width int) []Node
	nodes  []Node
	owners []*Node
	cursor int
}

// NewOutline shows what build returns, and calls it again when the width changes or on [Outline.Rebuild].
func NewOutline(title string, build func(width int) []Node) *Outline {
	o := &Outline{build: build}
	o.Pager = NewPager(title, func(width int) []Line {
		o.nodes = o.build(width)
		return o.layOut(width)
	})
	return o
}

// Rebuild has the nodes made afresh.
func (o *Outline) Rebuild() { o.width = 0 }

func (o *Outline) layOut(width int) []Line {
	rows := outlineRows{width: width, most: toEnd}
	rows.addNodes(o.nodes, nil, 0)
	o.owners = rows.owners
	return rows.lines
}

// refold lays the nodes out again, with the cursor on one of them if that is still shown.
func (o *Outline) refold(at *Node) {
	o.lines = o.layOut(o.width - 2)
	o.Pager.SetFilter(o.search)
	if line := slices.Index(o.owners, at); at != nil && line >= 0 {
		o.cursor = line
	}
}

func (o *Outline) toggle() {
	below := o.owners[min(o.cursor, len(o.owners)):]
	// Above the first node that folds, the key means that one.
	if next := slices.IndexFunc(below, func(n *Node) bool { return n != nil }); next >= 0 {
		node := below[next]
		node.folded = !node.folded
		o.refold(node)
	}
}

// foldAll leaves the outermost nodes open, since one folded line tells nothing.
func (o *Outline) foldAll(folded bool) {
	var walk func(nodes []Node, folded, below bool)
	walk = func(nodes []Node, here, below bool) {
		for i := range nodes {
			nodes[i].folded = here
			walk(nodes[i].Children, below, below)
		}
	}
	walk(o.nodes, false, folded)
	o.refold(nil)
}

// SetFilter opens every fold, so that no match is hidden.
func (o *Outline) SetFilter(search string) {
	o.search = search
	if search != "" && o.width > 0 {
		o.foldAll(false)
	}
	o.Pager.SetFilter(search)
	o.toMatch(0)
}

func (o *Outline) toMatch(by int) {
	o.jump(by)
	if len(o.matches) > 0 {
		o.cursor = o.matches[o.match]
	}
}

// Bindings implements [Screen].
func (o *Outline) Bindings() []Binding {
	return slices.Concat([]Binding{
		{Keys: []string{"space", "enter"}, Hint: "fold", Help: "Fold or open the part under the cursor", Do: o.toggle},
		{Keys: []string{"-"}, Hint: "fold all", Help: "Fold every part", Do: func() { o.foldAll(true) }},
		{Keys: []string{"+", "="}, Hint: "open all", Help: "Open every part", Do: func() { o.foldAll(false) }},
	}, o.Extra, moveBindings(o.page, func(by int) { o.cursor = max(min(o.cursor+by, len(o.lines)-1), 0) }),
		o.matchBindings(o.toMatch))
}

// Draw implements [Screen].
func (o *Outline) Draw(width, height int) []Line {
	o.fit(width, height)
	o.cursor = max(min(o.cursor, len(o.lines)-1), 0)
	o.top = max(min(o.top, o.cursor), o.cursor-o.page+1)
	lines := o.Pager.Draw(width, height)
	if at := 1 + o.cursor - o.top; at < len(lines) {
		lines[at] = underCursor(lines[at], width)
	}
	return lines
}
