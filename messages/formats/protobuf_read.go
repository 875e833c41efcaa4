package formats

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"qdesk/codec/jsondoc"
	"qdesk/codec/protofield"
	"qdesk/messages/content"
)

// The well-known types that are not shown as the messages they are, and the numbers of their fields and a map entry's.
const (
	protoTimestamp, protoSeconds, protoNanos = "google.protobuf.Timestamp", 1, 2
	protoAny, protoTypeURL, protoPayload     = "google.protobuf.Any", 1, 2
	protoKey, protoValue                     = 1, 2

	protoTypeKey = "@type"
	// A Timestamp lies in the years 1 to 9999.
	protoFirstSecond, protoLastSecond = -62135596800, 253402300799
)

// protoStored is one level of a message that has passed its check.
type protoStored struct {
	*protoMessage
	depth int
	all   []protofield.Field
	own   map[protowire.Number][]protofield.Field
}

func (m *protoMessage) read(depth int, parts ...protofield.Field) protoStored {
	all := protofield.Split(parts...)
	return protoStored{m, depth, all, protofield.ByNumber(all)}
}

// current is what is stored of a field, less what a later member of its oneof has replaced.
func (s protoStored) current(field *protoField) []protofield.Field {
	own := s.own[field.number]
	if len(own) == 0 {
		return nil
	}
	for _, number := range field.oneof {
		if rival := s.own[number]; number != field.number && len(rival) > 0 {
			for len(own) > 0 && own[0].At < rival[len(rival)-1].At {
				own = own[1:]
			}
		}
	}
	return own
}

// last is the one of a single field's stored values that counts, or else its default.
func (f *protoField) last(own []protofield.Field) protofield.Field {
	if len(own) == 0 {
		return protofield.New(f.number, f.wire)
	}
	return own[len(own)-1]
}

func (s protoStored) last(number protowire.Number) protofield.Field {
	return s.byNumber[number].last(s.own[number])
}

// is also looks at the fields, since a schema may have its own type of a well-known name.
func (m *protoMessage) is(name protoreflect.FullName, wire protowire.Type) bool {
	if m.name != name {
		return false
	}
	fits := func(f *protoField) bool { return f != nil && f.wire == wire && !f.isList && f.message == nil }
	return fits(m.byNumber[1]) && fits(m.byNumber[2])
}

func (t protoTypes) byURL(url string) *protoMessage {
	return t[protoreflect.FullName(url[strings.LastIndex(url, "/")+1:])]
}

// packedInAny is nil unless this is an Any of a type that the schema has.
func (s protoStored) packedInAny() (*protoMessage, protofield.Field) {
	if !s.is(protoAny, protowire.BytesType) {
		return nil, protofield.Field{}
	}
	return s.types.byURL(string(s.last(protoTypeURL).Value())), s.last(protoPayload)
}

// time is "" unless this is a Timestamp that text can hold the whole of.
func (s protoStored) time() string {
	if !s.is(protoTimestamp, protowire.VarintType) || len(s.all) > len(s.own[protoSeconds])+len(s.own[protoNanos]) {
		return ""
	}
	seconds, nanos := int64(s.last(protoSeconds).Bits()), s.last(protoNanos).Bits()
	if seconds < protoFirstSecond || seconds > protoLastSecond || nanos >= 1e9 {
		return ""
	}
	layout := "2006-01-02T15:04:05.000000000"
	for ; nanos%1000 == 0 && strings.HasSuffix(layout, "000"); nanos /= 1000 {
		layout = layout[:len(layout)-3]
	}
	return time.Unix(seconds, int64(s.last(protoNanos).Bits())).UTC().Format(strings.TrimSuffix(layout, ".")) + "Z"
}

func (s protoStored) node() content.Node {
	if text := s.time(); text != "" {
		return content.Node{Text: text}
	}
	packed, payload := s.packedInAny()
	if packed == nil {
		return s.object()
	}
	inner := packed.read(s.depth+1, payload).object()
	return content.Node{Kind: content.Object, Len: 1 + inner.Len, Child: func(i int) content.Node {
		if i == 0 {
			return content.Node{Name: protoTypeKey, Text: string(s.last(protoTypeURL).Value())}
		}
		return inner.Child(i - 1)
	}}
}

// object has the known fields in the schema's order, and then the others.
func (s protoStored) object() content.Node {
	shown := slices.DeleteFunc(slices.Clone(s.fields), func(f *protoField) bool {
		return f.hasPresence && len(s.current(f)) == 0
	})
	var unknown []protofield.Field
	for _, stored := range s.all {
		if s.byNumber[stored.Number] == nil {
			unknown = append(unknown, stored)
		}
	}
	return content.Node{Kind: content.Object, Len: len(shown) + len(unknown), Child: func(i int) content.Node {
		if i >= len(shown) {
			return content.NumberedField(unknown[i-len(shown)], s.depth)
		}
		node := shown[i].node(s.current(shown[i]), s.depth)
		node.Name, node.Type = shown[i].name, shown[i].typeName
		return node
	}}
}

func (f *protoField) node(own []protofield.Field, depth int) content.Node {
	switch {
	case f.isMap:
		keys, entries := f.entries(own, depth)
		return content.Node{Kind: content.Object, Len: len(keys), Child: func(i int) content.Node {
			node := f.entryValue(own[entries[keys[i]]], depth)
			node.Name = keys[i]
			return node
		}}
	case f.isList:
		elements := f.elements(own)
		return content.Node{
			Kind: content.List, Len: len(elements), Child: func(i int) content.Node { return f.single(elements[i:i+1], depth) },
		}
	}
	return f.single(own, depth)
}

// entries are a map's keys in order, and the last entry of each, which is the one that counts.
func (f *protoField) entries(own []protofield.Field, depth int) (keys []string, last map[string]int) {
	last = make(map[string]int, len(own))
	for i, entry := range own {
		key := f.entryKey(entry, depth)
		if _, repeated := last[key]; !repeated {
			keys = append(keys, key)
		}
		last[key] = i
	}
	return keys, last
}

func (f *protoField) entryKey(entry protofield.Field, depth int) string {
	return f.message.byNumber[protoKey].scalar(f.message.read(depth+1, entry).last(protoKey)).Text
}

func (f *protoField) entryValue(entry protofield.Field, depth int) content.Node {
	return f.message.byNumber[protoValue].single(f.message.read(depth+1, entry).own[protoValue], depth+1)
}

// packs reports whether what is stored is a run of the list's numbers.
// A reader takes both forms, whatever the schema says.
func (f *protoField) packs(stored protofield.Field) bool {
	return f.isList && stored.Type == protowire.BytesType && f.wire != protowire.BytesType &&
		f.wire != protowire.StartGroupType
}

func (f *protoField) elements(own []protofield.Field) []protofield.Field {
	var elements []protofield.Field
	for _, stored := range own {
		if !f.packs(stored) {
			elements = append(elements, stored)
			continue
		}
		for element := range stored.Elements(f.wire) {
			elements = append(elements, element)
		}
	}
	return elements
}

func (f *protoField) single(own []protofield.Field, depth int) content.Node {
	if f.message != nil {
		return f.message.read(depth+1, own...).node()
	}
	return f.scalar(f.last(own))
}

func (f *protoField) scalar(stored protofield.Field) content.Node {
	switch f.kind {
	case protoreflect.StringKind:
		return content.Node{Text: strings.ToValidUTF8(string(stored.Value()), "\ufffd")}
	case protoreflect.BytesKind:
		return content.Node{Text: base64.StdEncoding.EncodeToString(stored.Value())}
	case protoreflect.BoolKind:
		return content.Node{Kind: content.Bool, Text: strconv.FormatBool(stored.Bits() != 0)}
	case protoreflect.EnumKind:
		if named := f.enum.ByNumber(protoreflect.EnumNumber(stored.Bits())); named != nil {
			return content.Node{Text: string(named.Name())}
		}
	}
	return content.Node{Kind: content.Number, Text: protoNumberText(f.kind, stored.Bits())}
}

func protoNumberText(kind protoreflect.Kind, bits uint64) string {
	switch kind {
	case protoreflect.FloatKind:
		return jsondoc.FloatText(bits, 32)
	case protoreflect.DoubleKind:
		return jsondoc.FloatText(bits, 64)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return strconv.FormatUint(bits, 10)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return strconv.FormatUint(uint64(uint32(bits)), 10)
	case protoreflect.Sint64Kind:
		return strconv.FormatInt(protowire.DecodeZigZag(bits), 10)
	case protoreflect.Sint32Kind:
		return strconv.FormatInt(protowire.DecodeZigZag(uint64(uint32(bits))), 10)
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return strconv.FormatInt(int64(bits), 10)
	}
	return strconv.Itoa(int(int32(bits)))
}
