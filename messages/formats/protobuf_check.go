package formats

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"qdesk/codec/jsondoc"
	"qdesk/codec/protofield"
	"qdesk/messages/content"
)

var (
	errProtoTooDeep  = content.LimitError(protofield.ErrTooDeep.Error())
	errProtoRequired = errors.New("it is required, and missing")
)

var protoWireNames = [...]string{
	protowire.VarintType: "a varint", protowire.Fixed32Type: "4 fixed bytes", protowire.Fixed64Type: "8 fixed bytes",
	protowire.BytesType: "bytes with a length", protowire.StartGroupType: "a group",
}

// protoCheck goes through a whole body once, so that reading it cannot fail. Room is the values that it may still hold.
type protoCheck struct{ room int }

func (m *protoMessage) checkBody(data []byte) error {
	err := (&protoCheck{room: jsondoc.MaxValues}).message(m, 0, protofield.Body(data))
	if limit, is := errors.AsType[content.LimitError](err); is {
		return limit // its path could be 100 names long
	}
	return err
}

func protoMisfit(field protofield.Field, err error) error {
	if errors.Is(err, protofield.ErrTooDeep) || errors.Is(err, jsondoc.ErrTooMany) {
		return content.LimitError(err.Error())
	}
	return &protofield.Error{At: field.At, Err: err}
}

func (c *protoCheck) message(m *protoMessage, depth int, parts ...protofield.Field) error {
	if depth > protofield.MaxDepth {
		return errProtoTooDeep
	}
	if err := c.wire(m, parts); err != nil {
		return err
	}
	stored := m.read(depth, parts...)
	for _, field := range m.fields {
		own, err := stored.current(field), error(nil)
		switch {
		case len(own) > 0:
			err = c.field(field, own, depth)
		case field.isRequired:
			end := parts[len(parts)-1]
			err = &protofield.Error{At: end.At + len(end.Raw), Err: errProtoRequired}
		case !field.hasPresence:
			c.room-- // its default is shown
		}
		if c.room < 0 {
			return content.ErrTooManyValues
		}
		if err != nil {
			return protofield.In("."+field.name, err)
		}
	}
	if packed, payload := stored.packedInAny(); packed != nil {
		return c.message(packed, depth+1, payload)
	}
	return nil
}

// wire checks the fields of one level, and takes no memory for them.
func (c *protoCheck) wire(m *protoMessage, parts []protofield.Field) error {
	for _, part := range parts {
		for stored, err := range part.Fields() {
			if c.room--; c.room < 0 {
				return content.ErrTooManyValues
			}
			field := m.byNumber[stored.Number]
			if field != nil && stored.Type != field.wire && !field.packs(stored) {
				err = fmt.Errorf("it is stored as %s, which no %s is", protoWireName(stored.Type), field.typeName)
			}
			switch {
			case err == nil:
			case field != nil:
				return protofield.In("."+field.name, protoMisfit(stored, err))
			case stored.Number > 0:
				return protofield.In("."+strconv.Itoa(int(stored.Number)), protoMisfit(stored, err))
			default:
				return protoMisfit(stored, err)
			}
		}
	}
	return nil
}

func protoWireName(wire protowire.Type) string {
	if wire == protowire.EndGroupType {
		return "the end of a group"
	}
	return protoWireNames[wire]
}

func (c *protoCheck) field(field *protoField, own []protofield.Field, depth int) error {
	repeats := field.isList || field.isMap
	if field.message != nil && !repeats {
		return c.message(field.message, depth+1, own...)
	}
	index := 0
	for _, stored := range own {
		var err error
		switch {
		case field.packs(stored):
			err = c.packed(field, stored, &index)
		case field.message != nil:
			err = c.message(field.message, depth+1, stored)
		case field.mustBeUTF8 && !utf8.Valid(stored.Value()):
			err = protoMisfit(stored, errors.New("it is not UTF-8"))
		}
		if err != nil && repeats {
			return protofield.In(protoIndex(index), err)
		} else if err != nil {
			return err
		}
		if !field.packs(stored) {
			index++
		}
	}
	return nil
}

func (c *protoCheck) packed(field *protoField, stored protofield.Field, index *int) error {
	for element, err := range stored.Elements(field.wire) {
		if err != nil {
			return protoMisfit(element, err)
		}
		if c.room--; c.room < 0 {
			return content.ErrTooManyValues
		}
		*index++
	}
	return nil
}

func protoIndex(i int) string { return "[" + strconv.Itoa(i) + "]" }
