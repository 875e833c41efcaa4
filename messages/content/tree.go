package content

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"qdesk/codec/jsondoc"
)

// Kind is what a Node is to jq.
type Kind int

// The kinds. The children of an Object are in order, and their names may repeat or be empty.
const (
	String Kind = iota
	Number
	Bool
	Null
	Object
	List
)

// Node is one value of a body. Its words are outside text, not yet safe for a terminal.
type Node struct {
	Kind Kind
	// Label, if set, is shown in place of Name. Type is the format's own word for the value.
	Name, Label, Type string
	// Text is a single value, with a number's digits exact. At the root it may sum up the body, for a cell.
	Text string
	// Child makes each of Len children when it is asked for, since an array may have millions.
	Len   int
	Child func(i int) Node
}

func (n Node) appendLine(line []byte, limit int) []byte {
	if n.Kind < Object || n.Text != "" {
		return append(line, n.Text...)
	}
	brackets := [...]string{Object: "{}", List: "[]"}[n.Kind]
	line = append(line, brackets[0])
	for i := 0; i < n.Len && len(line) < limit; i++ {
		if i > 0 {
			line = append(line, ' ')
		}
		child := n.Child(i)
		if child.Name != "" {
			line = append(append(line, child.Name...), '=')
		}
		line = child.appendLine(line, limit)
	}
	return append(line, brackets[1])
}

// JSON is the tree in order. The values of a repeated name make an array, in the place of the first.
func (n Node) JSON() ([]byte, error) {
	room := jsondoc.MaxValues
	document := n.appendJSON(nil, &room)
	if room < 0 {
		return nil, ErrTooManyValues
	}
	return document, nil
}

// Value is the tree as jq has it.
func (n Node) Value() any {
	document, _ := n.JSON() // a tree that is past the limit never gets as far as its values
	value, _ := jsondoc.Decode(document)
	return value
}

func (n Node) appendJSON(out []byte, room *int) []byte {
	*room--
	switch n.Kind {
	case Null:
		return append(out, "null"...)
	case Bool:
		if truth, err := strconv.ParseBool(n.Text); err == nil {
			return strconv.AppendBool(out, truth)
		}
	case Number:
		if startsWithAny([]byte(n.Text), "-0123456789") && jsondoc.Valid([]byte(n.Text)) {
			return append(out, n.Text...)
		}
	case List:
		return appendList(out, n.Len, n.Child, room)
	case Object:
		if n.Len > *room {
			*room = -1
			return out
		}
		*room-- // as jsondoc may count it
		return appendObject(out, n.children(), room)
	}
	return jsondoc.AppendString(out, n.Text)
}

func appendList(out []byte, length int, element func(i int) Node, room *int) []byte {
	*room--
	out = append(out, '[')
	for i := 0; i < length && *room >= 0; i++ {
		if i > 0 {
			out = append(out, ',')
		}
		out = element(i).appendJSON(out, room)
	}
	return append(out, ']')
}

func appendObject(out []byte, children []Node, room *int) []byte {
	out = append(out, '{')
	places := placesByName(children)
	for i, child := range children {
		named := places[child.Name]
		if named[0] != i {
			continue
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(jsondoc.AppendString(out, child.Name), ':')
		if len(named) == 1 {
			out = child.appendJSON(out, room)
		} else {
			out = appendList(out, len(named), func(k int) Node { return children[named[k]] }, room)
		}
	}
	return append(out, '}')
}

func (n Node) children() []Node {
	children := make([]Node, n.Len)
	for i := range children {
		children[i] = n.Child(i)
	}
	return children
}

func placesByName(children []Node) map[string][]int {
	places, own := make(map[string][]int, len(children)), make([]int, len(children))
	for i, child := range children {
		own[i] = i
		if earlier := places[child.Name]; earlier != nil {
			places[child.Name] = append(earlier, i)
		} else {
			places[child.Name] = own[i : i+1 : i+1]
		}
	}
	return places
}

// Change is one child of a node, once the node holds another value.
type Change struct {
	// From is the child that it was, or -1 if it is new. Same says that its value is still that child's.
	From  int
	Same  bool
	Name  string
	Value any
}

// Changes are the children that an Object or a List must have to hold a value: the old ones
// in their order, less those that went, and then the new. They are what an encoder walks.
func (n Node) Changes(value any) ([]Change, error) {
	children := n.children()
	if n.Kind == List {
		list, isList := value.([]any)
		if !isList {
			return nil, errors.New("it takes an array")
		}
		places := make([]int, n.Len)
		for i := range places {
			places[i] = i
		}
		return alignChildren(children, places, "", list), nil
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil, errors.New("it takes an object")
	}
	var changes []Change
	places, waiting := placesByName(children), map[string][]Change{}
	for i, child := range children {
		named := places[child.Name]
		if value, stays := object[child.Name]; stays && named[0] == i {
			values, isList := value.([]any)
			if !isList || len(named) == 1 {
				values = []any{value}
			}
			waiting[child.Name] = alignChildren(children, named, child.Name, values)
		}
		// Each place of a repeated name takes its next value, and the last takes the rest.
		next := waiting[child.Name]
		if named[len(named)-1] != i {
			next = next[:min(1, len(next))]
		}
		changes, waiting[child.Name] = append(changes, next...), waiting[child.Name][len(next):]
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if places[name] == nil {
			changes = append(changes, Change{From: -1, Name: name, Value: object[name]})
		}
	}
	return changes, nil
}

func alignChildren(children []Node, places []int, name string, values []any) []Change {
	was := make([]any, len(places))
	for k, i := range places {
		was[k] = children[i].Value()
	}
	changes := make([]Change, len(values))
	for j, k := range jsondoc.Align(was, values) {
		changes[j] = Change{From: -1, Name: name, Value: values[j]}
		if k >= 0 {
			changes[j].From, changes[j].Same = places[k], jsondoc.Same(was[k], values[j])
		}
	}
	return changes
}

// ScalarText is a single value as text, as a format that knows its field's type would parse it.
func ScalarText(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case nil, []any, map[string]any:
		return "", errors.New("it takes a single value, not null, an object or an array")
	}
	return string(jsondoc.Marshal(value)), nil
}
