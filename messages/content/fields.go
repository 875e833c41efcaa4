package content

import (
	"fmt"

	"qdesk/codec/mq"
	"qdesk/codec/tibrv"
	"qdesk/codec/tuple"
)

var tibrvFormat = &Format{Name: "tibrv", Title: "TibrvMsg", Decode: func(c *Content) (*Node, error) {
	if !tibrv.IsMessage(c.Data) {
		return nil, nil
	}
	message, err := tibrv.Decode(c.Data)
	if err != nil {
		return nil, fmt.Errorf("This starts as a Rendezvous message, but %w", err) //nolint:staticcheck // It stands alone in the pane.
	}
	return new(tibrvValue(tibrv.Nested("", message))), nil
}}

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

// Rows is the format of the bytes messages that a sink writes by an access specification.
// MQ's headers, where there are any, state the byte order.
func Rows(access string, layout tuple.Layout) (*Format, error) {
	given, err := tuple.NewCodec(layout)
	if err != nil {
		return nil, err
	}
	layout.LittleEndian = true
	littleEndian, err := tuple.NewCodec(layout)
	return &Format{Name: "row", Title: "row of " + access, Decode: func(c *Content) (*Node, error) {
		codec := given
		if c.MQ != nil && mq.IsLittleEndian(c.MQ.Encoding) {
			codec = littleEndian
		}
		values, err := codec.Decode(c.Unconverted())
		if err != nil {
			return nil, fmt.Errorf("the body does not fit access %s: %w", access, err)
		}
		row := Node{Kind: Object, Len: len(values), Child: func(i int) Node { return rowValue(values[i]) }}
		row.Text = pairs(row)
		return &row, nil
	}}, err
}

func rowValue(value tuple.Decoded) Node {
	node := Node{Name: value.Name, Text: value.Format(value.Type)}
	if value.Type.IsInteger() || value.Type.IsFloat() {
		node.Kind = Number
	} else if value.Type == tuple.Boolean {
		node.Kind = Bool
	}
	return node
}
