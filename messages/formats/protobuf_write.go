package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"qdesk/codec/jsondoc"
	"qdesk/codec/protofield"
	"qdesk/messages/content"
)

// change is the bytes of the message, once it holds a value.
func (s protoStored) change(value any) ([]byte, error) {
	object, isObject := value.(map[string]any)
	text, isText := value.(string)
	switch {
	case s.depth > protofield.MaxDepth:
		return nil, errProtoTooDeep
	case isText && s.is(protoTimestamp, protowire.VarintType):
		return s.changeTime(text)
	case !isObject:
		return nil, protofield.WrongType("an object", value)
	case object[protoTypeKey] != nil && s.is(protoAny, protowire.BytesType):
		return s.changeAny(object)
	}
	return s.changeFields(object)
}

func (s protoStored) changeTime(text string) ([]byte, error) {
	at, err := time.Parse(time.RFC3339Nano, text)
	_, fraction, _ := strings.Cut(strings.ReplaceAll(text, ",", "."), ".")
	if err != nil || at.Unix() < protoFirstSecond || at.Unix() > protoLastSecond || strings.IndexAny(fraction, "Z+-") > 9 {
		return nil, protofield.WrongType("a time such as 2026-01-31T12:00:00Z, with up to 9 decimals", text)
	}
	object, _ := s.object().Value().(map[string]any)
	object[s.byNumber[protoSeconds].name] = json.Number(strconv.FormatInt(at.Unix(), 10))
	object[s.byNumber[protoNanos].name] = json.Number(strconv.Itoa(at.Nanosecond()))
	return s.changeFields(object)
}

func (s protoStored) changeAny(object map[string]any) ([]byte, error) {
	url, _ := object[protoTypeKey].(string)
	packed := s.types.byURL(url)
	if packed == nil {
		return nil, protofield.In("."+protoTypeKey,
			fmt.Errorf("the schema has no message %.200s", jsondoc.Marshal(object[protoTypeKey])))
	}
	inner := packed.read(s.depth + 1)
	if was, payload := s.packedInAny(); was == packed {
		inner = packed.read(s.depth+1, payload)
	}
	fields := maps.Clone(object)
	delete(fields, protoTypeKey)
	data, err := inner.changeFields(fields)
	changes := protofield.Changes{}
	for number, value := range map[protowire.Number][]byte{protoTypeURL: []byte(url), protoPayload: data} {
		if !bytes.Equal(s.last(number).Value(), value) {
			changes[number] = s.byNumber[number].replace(s.own[number], value)
		}
	}
	return protofield.Join(s.all, changes), err
}

func (s protoStored) changeFields(object map[string]any) ([]byte, error) {
	changes, values := protofield.Changes{}, map[*protoField]any{}
	for number := range s.own {
		if s.byNumber[number] == nil {
			changes[number] = nil
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		var err error
		switch field, number := s.byName[name], content.FieldNumber(name); {
		case field != nil:
			err = s.take(values, field, name, object)
		case s.byNumber[number] != nil:
			err = fmt.Errorf("that field is named %s", s.byNumber[number].name)
		case len(s.own[number]) > 0:
			changes[number], err = content.ChangeNumbered(number, s.own[number], object[name], s.depth)
		default:
			err = fmt.Errorf("%s has no such field", s.name)
		}
		if err != nil {
			return nil, protofield.In("."+name, err)
		}
	}
	for _, field := range s.fields {
		if err := s.changeField(field, values, changes); err != nil {
			return nil, protofield.In("."+field.name, err)
		}
	}
	return protofield.Join(s.all, changes), nil
}

// take notes the value that one of a field's two names gives it.
func (s protoStored) take(values map[*protoField]any, field *protoField, name string, object map[string]any) error {
	value, stored := object[name], len(s.current(field)) > 0
	written, hasBoth := object[field.name]
	switch {
	case value == nil && stored:
		return errors.New("it cannot be null; to remove it, leave it out")
	case value == nil:
	case name == field.name:
		if values[field] == nil {
			values[field] = value
		}
	// To jq the JSON name was null, so `.retryCount += 1` has not counted from what is stored.
	case hasBoth && (stored || written != nil && !jsondoc.Same(written, field.node(nil, s.depth).Value())):
		return fmt.Errorf("that field has a value under the name %s", field.name)
	default:
		values[field] = value
	}
	return nil
}

func (s protoStored) changeField(
	field *protoField, values map[*protoField]any, changes protofield.Changes,
) (err error) {
	own, value := s.current(field), values[field]
	for _, number := range field.oneof {
		if rival := s.byNumber[number]; value != nil && rival != field && values[rival] != nil {
			return fmt.Errorf("it is in a oneof with %s, so one of them must be left out", rival.name)
		}
	}
	var changed [][]byte
	switch {
	case value == nil && field.isRequired:
		return errProtoRequired
	case value == nil && len(own) == 0:
		return nil
	case value == nil:
	case field.isMap:
		changed, err = field.changeMap(own, value, s.depth)
	case field.isList:
		changed, err = field.changeList(own, value, s.depth)
	case (len(own) > 0 || !field.hasPresence) && jsondoc.Same(field.single(own, s.depth).Value(), value):
		return nil
	default:
		var data []byte
		data, err = field.changeSingle(own, value, s.depth)
		isDefault := len(data) == 0 || field.wire != protowire.BytesType && len(bytes.Trim(data, "\x00")) == 0
		if field.hasPresence || !isDefault {
			changed = field.replace(own, data)
		}
	}
	// The members that a oneof has replaced would count again.
	for _, number := range field.oneof {
		if _, has := changes[number]; !has {
			changes[number] = nil
		}
	}
	changes[field.number] = changed
	return err
}

// replace stores a single field once, however many times it was.
func (f *protoField) replace(own []protofield.Field, value []byte) [][]byte {
	return [][]byte{f.last(own).With(value)}
}

func (f *protoField) changeMap(own []protofield.Field, value any, depth int) (changed [][]byte, err error) {
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil, protofield.WrongType("an object", value)
	}
	_, last := f.entries(own, depth)
	put := func(key string, entry protofield.Field) {
		data, failure := f.changeEntry(entry, key, object[key], depth)
		changed = append(changed, entry.With(data))
		if failure != nil && err == nil {
			err = protofield.In(fmt.Sprintf("[%q]", key), failure)
		}
	}
	for i, entry := range own {
		key := f.entryKey(entry, depth)
		switch wanted, stays := object[key]; {
		case !stays:
		case last[key] != i || jsondoc.Same(f.entryValue(entry, depth).Value(), wanted):
			changed = append(changed, entry.Raw)
		default:
			put(key, entry)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if _, stored := last[key]; !stored {
			put(key, protofield.New(f.number, f.wire))
		}
	}
	return changed, err
}

// changeEntry writes defaults too, as Protobuf's libraries do in a map.
func (f *protoField) changeEntry(entry protofield.Field, key string, value any, depth int) ([]byte, error) {
	keyField, valueField := f.message.byNumber[protoKey], f.message.byNumber[protoValue]
	stored := f.message.read(depth+1, entry)
	data, err := valueField.changeSingle(stored.own[protoValue], value, depth+1)
	changes := protofield.Changes{protoValue: valueField.replace(stored.own[protoValue], data)}
	if err != nil || len(stored.all) > 0 {
		return protofield.Join(stored.all, changes), err
	}
	var typed any = key
	if keyField.kind == protoreflect.BoolKind {
		typed = key == "true"
	}
	if data, err = keyField.changeSingle(nil, typed, depth+1); err == nil {
		changes[protoKey] = keyField.replace(nil, data)
		data = protofield.Join(nil, changes)
	}
	if err != nil || f.entryKey(protofield.Body(data), depth) != key {
		return nil, fmt.Errorf("the keys are of type %s", keyField.typeName)
	}
	return data, nil
}

func (f *protoField) changeList(own []protofield.Field, value any, depth int) ([][]byte, error) {
	list, isList := value.([]any)
	if !isList {
		return nil, protofield.WrongType("an array", value)
	}
	elements := f.elements(own)
	was := make([]any, len(elements))
	for i := range elements {
		was[i] = f.single(elements[i:i+1], depth).Value()
	}
	changed := make([][]byte, len(list))
	for j, i := range jsondoc.Align(was, list) {
		if i < 0 && f.message != nil { // a copy has the unknown fields of its original
			i = jsondoc.CopyOf(was, list[j])
		}
		from := elements[max(i, 0) : i+1]
		var err error
		if i >= 0 && jsondoc.Same(was[i], list[j]) {
			changed[j] = elements[i].Value()
		} else if changed[j], err = f.changeSingle(from, list[j], depth); err != nil {
			return nil, protofield.In(protoIndex(j), err)
		}
	}
	return f.layOut(own, changed), nil
}

// layOut gives each stored field of a list as many values as it had, packed or not as it was.
// The last run takes the rest.
func (f *protoField) layOut(own []protofield.Field, values [][]byte) [][]byte {
	if len(own) == 0 && f.isPacked && len(values) > 0 {
		own = []protofield.Field{protofield.New(f.number, protowire.BytesType)}
	}
	var fields [][]byte
	for i, stored := range own {
		count := min(len(f.elements(own[i:i+1])), len(values))
		if f.packs(stored) && i == len(own)-1 {
			count = len(values)
		}
		if count > 0 || f.packs(stored) && len(stored.Value()) == 0 {
			fields, values = append(fields, stored.With(slices.Concat(values[:count]...))), values[count:]
		}
	}
	for _, value := range values {
		fields = append(fields, protofield.New(f.number, f.wire).With(value))
	}
	return fields
}

// changeSingle is a field's value, without its tag and length.
func (f *protoField) changeSingle(own []protofield.Field, value any, depth int) ([]byte, error) {
	text, isText := value.(string)
	switch {
	case f.message != nil:
		return f.message.read(depth+1, own...).change(value)
	case f.kind == protoreflect.BytesKind:
		return protofield.Bytes(value)
	case f.kind != protoreflect.StringKind:
		bits, err := f.bits(value)
		return protofield.ValueOf(f.wire, bits), err
	case !isText || !utf8.ValidString(text):
		return nil, protofield.WrongType("text", value)
	case strings.ContainsRune(text, utf8.RuneError) && !utf8.Valid(f.last(own).Value()):
		return nil, errors.New("it has bytes that are not UTF-8, which the change would lose")
	}
	return []byte(text), nil
}

func (f *protoField) bits(value any) (uint64, error) {
	switch f.kind {
	case protoreflect.BoolKind:
		if truth, is := value.(bool); is {
			return protowire.EncodeBool(truth), nil
		}
		return 0, protofield.WrongType("true or false", value)
	case protoreflect.FloatKind:
		return protofield.FloatBits(value, 32)
	case protoreflect.DoubleKind:
		return protofield.FloatBits(value, 64)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protofield.Whole(value, 0, math.MaxUint32)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protofield.Whole(value, 0, math.MaxUint64)
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return protofield.Whole(value, math.MinInt64, math.MaxInt64)
	case protoreflect.Sint64Kind:
		bits, err := protofield.Whole(value, math.MinInt64, math.MaxInt64)
		return protowire.EncodeZigZag(int64(bits)), err
	case protoreflect.Sint32Kind:
		bits, err := protofield.Whole(value, math.MinInt32, math.MaxInt32)
		return protowire.EncodeZigZag(int64(bits)), err
	case protoreflect.EnumKind:
		if name, is := value.(string); is {
			return f.enumBits(name)
		}
	}
	return protofield.Whole(value, math.MinInt32, math.MaxInt32)
}

func (f *protoField) enumBits(name string) (uint64, error) {
	if named := f.enum.ByName(protoreflect.Name(name)); named != nil {
		return uint64(named.Number()), nil
	}
	names := make([]string, f.enum.Len())
	for i := range names {
		names[i] = string(f.enum.Get(i).Name())
	}
	return 0, protofield.WrongType("a number or one of "+someProtoNames(names), name)
}
