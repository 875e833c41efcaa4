package content

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"qdesk/codec/tibrv"
)

// Tibrv is a Rendezvous message.
var Tibrv = &Format{
	Name: "tibrv", Title: "TibrvMsg", Decode: decodeTibrv, Encode: encodeTibrv, Records: tibrv.Split, Raw: true,
}

func decodeTibrv(c *Content) (*Node, error) {
	if !tibrv.IsMessage(c.Data) {
		return nil, nil
	}
	message, err := tibrv.Decode(c.Data)
	if err != nil {
		return nil, fmt.Errorf("This starts as a Rendezvous message, but %w", err) //nolint:staticcheck // It stands alone in the pane.
	}
	return new(tibrvValue(tibrv.Nested("", message))), nil
}

func tibrvValue(field tibrv.Field) Node {
	switch {
	case field.Type == tibrv.TypeMsg:
		return Node{Kind: Object, Len: field.Len(), Child: func(i int) Node { return tibrvField(field.Index(i)) }}
	case field.Type.Element() != 0:
		return Node{Kind: List, Len: field.Len(), Child: func(i int) Node { return tibrvValue(field.Index(i)) }}
	case field.Type == tibrv.TypeBool:
		return Node{Kind: Bool, Text: field.Display()}
	case field.Type >= tibrv.TypeI8 && field.Type <= tibrv.TypeIPPort16:
		return Node{Kind: Number, Text: field.Display()}
	}
	return Node{Text: field.Display()}
}

func tibrvField(field tibrv.Field) Node {
	node := tibrvValue(field)
	node.Name, node.Label, node.Type = field.Name, field.Name, field.Type.String()
	if field.Nameless {
		node.Label = "(no name)"
	}
	if field.ID != 0 {
		node.Label += fmt.Sprint(" #", field.ID)
	}
	return node
}

func encodeTibrv(c *Content, value any) ([]byte, error) {
	var old tibrv.Message
	if c.Data != nil {
		old, _ = tibrv.Decode(c.Data) // it was read before
	}
	changed, err := changeTibrv(tibrv.Nested("", old), value)
	if err != nil {
		return nil, err
	}
	return tibrv.Append(nil, changed.Message())
}

// changeTibrv gives a field another value, and keeps its name, id and type.
func changeTibrv(old tibrv.Field, value any) (field tibrv.Field, err error) {
	if node := tibrvValue(old); node.Kind >= Object {
		field, err = changeTibrvParts(old, node, value)
	} else if text, notScalar := ScalarText(value); notScalar != nil {
		err = notScalar
	} else {
		field, err = tibrv.ParseDisplay(old.Type, text)
	}
	field.Name, field.Nameless, field.ID = old.Name, old.Nameless, old.ID
	return field, err
}

func changeTibrvParts(old tibrv.Field, node Node, value any) (tibrv.Field, error) {
	changes, err := node.Changes(value)
	parts := make([]tibrv.Field, len(changes))
	for i := 0; i < len(changes) && err == nil; i++ {
		change := changes[i]
		switch {
		case change.From >= 0:
			parts[i] = old.Index(change.From)
		case node.Kind == List:
			parts[i].Type = old.Type.Element()
		default:
			parts[i], err = newTibrvField(old.Message(), change)
		}
		if !change.Same && err == nil {
			parts[i], err = changeTibrv(parts[i], change.Value)
		}
		if err != nil && node.Kind == Object {
			err = fmt.Errorf("%s: %w", change.Name, err)
		}
	}
	if node.Kind == List {
		return tibrv.Array("", old.Type, parts...), err
	}
	return tibrv.Nested("", parts), err
}

// newTibrvField is an empty field with the type of its namesake, or else of its value.
func newTibrvField(siblings tibrv.Message, change Change) (tibrv.Field, error) {
	field := tibrv.Field{Name: change.Name, Type: tibrvTypeOf(change.Value)}
	if namesake, has := siblings.Get(change.Name); has {
		field.Type = namesake.Type
	}
	if field.Type == 0 {
		return field, errors.New("a TibrvMsg has no type for such a value")
	}
	return field, nil
}

var tibrvArrays = map[tibrv.Type]tibrv.Type{
	tibrv.TypeString: tibrv.TypeStringArray, tibrv.TypeMsg: tibrv.TypeMsgArray,
	tibrv.TypeI32: tibrv.TypeI32Array, tibrv.TypeI64: tibrv.TypeI64Array, tibrv.TypeU64: tibrv.TypeU64Array,
	tibrv.TypeF64: tibrv.TypeF64Array,
}

func tibrvTypeOf(value any) tibrv.Type {
	switch value := value.(type) {
	case string:
		return tibrv.TypeString
	case bool:
		return tibrv.TypeBool
	case map[string]any:
		return tibrv.TypeMsg
	case json.Number:
		return tibrvNumberType(string(value))
	case []any:
		widest := tibrv.TypeString
		for i, element := range value {
			if t := tibrvTypeOf(element); i == 0 || t > widest {
				widest = t
			}
		}
		return tibrvArrays[widest]
	}
	return 0
}

// tibrvNumberType never makes a float of a whole number: one that is too large is refused when it is parsed.
func tibrvNumberType(number string) tibrv.Type {
	switch n, err := strconv.ParseInt(number, 10, 64); {
	case errors.Is(err, strconv.ErrSyntax):
		return tibrv.TypeF64
	case err != nil:
		return tibrv.TypeU64
	case n != int64(int32(n)):
		return tibrv.TypeI64
	}
	return tibrv.TypeI32
}
