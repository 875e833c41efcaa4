package content

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"qdesk/codec/jsondoc"
)

// ErrTooManyValues refuses a body that jq's values would not hold within the limit of memory.
var ErrTooManyValues = fmt.Errorf("it holds more than the limit of %d values", jsondoc.MaxValues)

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

// Cell is the start of the body on one line, such as {id=7 tags=[a b]}.
func (c *Content) Cell(limit int) string {
	line := c.Data
	if c.Tree != nil {
		line = c.Tree.appendLine(nil, limit)
	}
	return string(line[:min(len(line), limit)])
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

// Texts are what a search for words reads: Data, after any tree as JSON and as a cell shows it.
func (c *Content) Texts() ([][]byte, error) {
	if c.Tree == nil {
		return [][]byte{c.Data}, nil
	}
	value, size, err := c.Tree.Value()
	if err != nil {
		return [][]byte{c.Data}, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return [][]byte{bytes.TrimSpace(out.Bytes()), c.Tree.appendLine(nil, size), c.Data}, err
}

// Value is Data as jq's values: JSON parsed, and anything else a string.
func Value(data []byte) any {
	if value, isJSON := jsondoc.Decode(jsondoc.Trim(data)); isJSON {
		return value
	}
	return string(data)
}

// Value is the tree as jq's values, and about its size as JSON. The values of a repeated name make an array.
func (n Node) Value() (value any, size int, err error) {
	var cost tally
	value = n.value(&cost)
	if cost.values > jsondoc.MaxValues {
		return nil, 0, ErrTooManyValues
	}
	return value, cost.bytes, nil
}

type tally struct{ values, bytes int }

func (n Node) value(cost *tally) any {
	cost.values++
	cost.bytes += len(n.Name) + len(n.Text) + len(`"":"",`)
	switch n.Kind {
	case Null:
		return nil
	case Bool:
		if truth, err := strconv.ParseBool(n.Text); err == nil {
			return truth
		}
	case Number:
		if _, err := strconv.ParseFloat(n.Text, 64); err == nil && json.Valid([]byte(n.Text)) {
			return json.Number(n.Text)
		}
	case List, Object:
		cost.values++ // as jsondoc may count it
		list, byName := []any{}, map[string][]any{}
		for i := 0; i < n.Len && cost.values <= jsondoc.MaxValues; i++ {
			child := n.Child(i)
			if n.Kind == List {
				list = append(list, child.value(cost))
			} else {
				byName[child.Name] = append(byName[child.Name], child.value(cost))
			}
		}
		if n.Kind == List {
			return list
		}
		object := make(map[string]any, len(byName))
		for name, values := range byName {
			object[name] = values[0]
			if len(values) > 1 {
				object[name] = values
			}
		}
		return object
	}
	return n.Text
}
