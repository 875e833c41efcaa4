package content

import (
	"qdesk/codec/mq"
	"qdesk/codec/tuple"
)

// Rows is the format of the bytes messages that a sink writes by an access specification.
// MQ's headers, where there are any, state the byte order.
func Rows(access string, layout tuple.Layout) (*Format, error) {
	given, err := tuple.NewCodec(layout)
	if err != nil {
		return nil, err
	}
	layout.LittleEndian = true
	littleEndian, err := tuple.NewCodec(layout)
	return &Format{Name: "row", Title: "row of " + access, Raw: true, Decode: func(c *Content) (*Node, error) {
		codec := given
		if c.MQ != nil && mq.IsLittleEndian(c.MQ.Encoding) {
			codec = littleEndian
		}
		values, err := codec.Decode(c.Data)
		if err != nil {
			return nil, err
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
