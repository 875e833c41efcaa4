// Package protofield takes Protobuf's wire format apart, and joins it again with some fields
// changed and every other byte as it was. It knows no schema.
package protofield

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"qdesk/codec/jsondoc"
)

// MaxDepth is how deep messages and groups may nest. It is the default of Protobuf's own libraries.
const MaxDepth = 100

// ErrTooDeep refuses what nests deeper.
var ErrTooDeep = fmt.Errorf("it is nested deeper than the limit of %d", MaxDepth)

// Field is one field as it is stored, or one element of a packed field.
type Field struct {
	// Raw is all of it, and At where that starts in the body.
	Raw    []byte
	At     int
	Number protowire.Number
	Type   protowire.Type
	// These are the sizes of the tag, of all before the value, and of a group's closing tag.
	tag, head, tail uint8
}

// Body is a whole message, as the field that would hold it.
func Body(data []byte) Field { return Field{Raw: data, Type: protowire.BytesType} }

// New is a field that is not stored yet, with the zero of its type.
func New(number protowire.Number, wire protowire.Type) Field {
	raw := protowire.AppendTag(nil, number, wire)
	field := Field{Number: number, Type: wire, tag: uint8(len(raw)), head: uint8(len(raw))}
	switch wire {
	case protowire.StartGroupType:
		field.Raw, field.tail = protowire.AppendTag(raw, number, protowire.EndGroupType), field.tag
	case protowire.BytesType:
		field.Raw, field.head = protowire.AppendVarint(raw, 0), field.head+1
	case protowire.Fixed32Type:
		field.Raw = protowire.AppendFixed32(raw, 0)
	case protowire.Fixed64Type:
		field.Raw = protowire.AppendFixed64(raw, 0)
	default:
		field.Raw = protowire.AppendVarint(raw, 0)
	}
	return field
}

// Value is the field without its tags and length.
func (f Field) Value() []byte { return f.Raw[f.head : len(f.Raw)-int(f.tail)] }

// Bits is the value of a varint or a fixed field.
func (f Field) Bits() (bits uint64) {
	switch f.Type {
	case protowire.Fixed32Type:
		low, _ := protowire.ConsumeFixed32(f.Value())
		bits = uint64(low)
	case protowire.Fixed64Type:
		bits, _ = protowire.ConsumeFixed64(f.Value())
	default:
		bits, _ = protowire.ConsumeVarint(f.Value())
	}
	return bits
}

// ValueOf is the reverse of Bits.
func ValueOf(wire protowire.Type, bits uint64) []byte {
	switch wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(nil, uint32(bits))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(nil, bits)
	}
	return protowire.AppendVarint(nil, bits)
}

// IsShortest reports whether no varint of the field has needless bytes, as is so with nearly every writer.
func (f Field) IsShortest() bool {
	padded := func(varint []byte) bool { return len(varint) > 1 && varint[len(varint)-1] == 0 }
	return !padded(f.Raw[:f.tag]) && !padded(f.Raw[f.tag:f.head]) && (f.Type != protowire.VarintType || !padded(f.Value()))
}

// With is the bytes of the field around another value.
func (f Field) With(value []byte) []byte {
	head := f.Raw[:f.head]
	if f.Type == protowire.BytesType && len(value) != len(f.Value()) {
		head = protowire.AppendVarint(slices.Clone(f.Raw[:f.tag]), uint64(len(value)))
	}
	return slices.Concat(head, value, f.Raw[len(f.Raw)-int(f.tail):])
}

// Fields yields those of the message or group in f. An error ends them, and comes with
// the place of the bad field and, if its tag could be read, its number.
func (f Field) Fields() iter.Seq2[Field, error] {
	return func(yield func(Field, error) bool) {
		for data, at := f.Value(), f.At+int(f.head); len(data) > 0; {
			room := jsondoc.MaxValues
			field, err := first(data, at, 0, &room)
			if err == nil && field.Type == protowire.EndGroupType {
				err = errors.New("a group ends that did not start")
			}
			if !yield(field, err) || err != nil {
				return
			}
			data, at = data[len(field.Raw):], at+len(field.Raw)
		}
	}
}

// Elements yields those of a packed field, as Fields does.
func (f Field) Elements(wire protowire.Type) iter.Seq2[Field, error] {
	return func(yield func(Field, error) bool) {
		for data, at := f.Value(), f.At+int(f.head); len(data) > 0; {
			size := protowire.ConsumeFieldValue(f.Number, wire, data)
			if !yield(Field{Raw: data[:max(size, 0)], At: at, Number: f.Number, Type: wire}, damage(size)) || size < 0 {
				return
			}
			data, at = data[size:], at+size
		}
	}
}

// Split is the fields of a message that is known to be whole. Its parts, if it has several, merge.
func Split(parts ...Field) []Field {
	var fields []Field
	for _, part := range parts {
		for field, err := range part.Fields() {
			if err == nil {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

var (
	errNoTag   = errors.New("no field starts here")
	errCut     = errors.New("it is cut short")
	errTooLong = errors.New("a number has more than 64 bits")
)

// first is the field that data starts with. Room is how many fields a group may still hold.
func first(data []byte, at, depth int, room *int) (Field, error) {
	number, wire, tag := protowire.ConsumeTag(data)
	if tag < 0 || number > protowire.MaxValidNumber || wire > protowire.Fixed32Type {
		return Field{At: at}, errNoTag
	}
	field := Field{Raw: data[:tag], At: at, Number: number, Type: wire, tag: uint8(tag), head: uint8(tag)}
	switch wire {
	case protowire.EndGroupType:
		return field, nil
	case protowire.StartGroupType:
		return field.toGroupEnd(data, depth, room)
	}
	size := protowire.ConsumeFieldValue(number, wire, data[tag:])
	if size < 0 {
		return field, damage(size)
	}
	if wire == protowire.BytesType {
		_, length := protowire.ConsumeVarint(data[tag:])
		field.head += uint8(length)
	}
	field.Raw = data[:tag+size]
	return field, nil
}

func (f Field) toGroupEnd(data []byte, depth int, room *int) (Field, error) {
	if depth >= MaxDepth {
		return f, ErrTooDeep
	}
	for end := int(f.tag); end < len(data); {
		if *room--; *room < 0 {
			return f, jsondoc.ErrTooMany
		}
		inner, err := first(data[end:], f.At+end, depth+1, room)
		end += len(inner.Raw)
		switch {
		case err == nil && inner.Type != protowire.EndGroupType:
			continue
		case err == nil && inner.Number == f.Number:
			f.Raw, f.tail = data[:end], inner.tag
			return f, nil
		case err == nil:
			err = errors.New("another group ends inside it")
		}
		f.At = inner.At
		return f, err
	}
	return f, errCut
}

func damage(size int) error {
	switch {
	case size >= 0:
		return nil
	case errors.Is(protowire.ParseError(size), io.ErrUnexpectedEOF):
		return errCut
	}
	return errTooLong
}

// Changes are, for each number that changes, the bytes of all the fields that it is to have.
type Changes map[protowire.Number][][]byte

// Join is a message's fields with the changes, which it uses up. Each place of a changed number takes the next
// of its fields, and the last takes the rest. A new number goes before the first higher one, as writers order them.
func Join(fields []Field, changes Changes) []byte {
	last := map[protowire.Number]int{}
	for i, field := range fields {
		last[field.Number] = i
	}
	added := slices.DeleteFunc(slices.Sorted(maps.Keys(changes)), func(number protowire.Number) bool {
		_, stored := last[number]
		return stored
	})
	var pieces [][]byte
	for i, field := range fields {
		for ; len(added) > 0 && added[0] < field.Number; added = added[1:] {
			pieces = append(pieces, changes[added[0]]...)
		}
		switch next, changed := changes[field.Number]; {
		case !changed:
			pieces = append(pieces, field.Raw)
		case last[field.Number] == i:
			pieces = append(pieces, next...)
		case len(next) > 0:
			pieces, changes[field.Number] = append(pieces, next[0]), next[1:]
		}
	}
	for _, number := range added {
		pieces = append(pieces, changes[number]...)
	}
	return slices.Concat(pieces...)
}

// ByNumber groups fields, in their order.
func ByNumber(fields []Field) map[protowire.Number][]Field {
	groups := map[protowire.Number][]Field{}
	for i, field := range fields {
		if earlier := groups[field.Number]; earlier != nil {
			groups[field.Number] = append(earlier, field)
		} else {
			groups[field.Number] = fields[i : i+1 : i+1]
		}
	}
	return groups
}
