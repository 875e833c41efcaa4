package content

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"qdesk/codec/jsondoc"
	"qdesk/codec/protofield"
)

// Protobuf is a Protobuf message with no schema. Its fields are named by number, and typed by their look.
var Protobuf = &Format{Name: "protobuf", Title: "Protobuf", Decode: decodeProtobuf, Encode: encodeProtobuf, Guess: true}

func decodeProtobuf(c *Content) (*Node, error) {
	converted := len(c.Layers) > 0 && c.Layers[len(c.Layers)-1].Name == ccsidLayer
	if converted || c.Err != nil || !isProtobuf(c.Data, min(2*len(c.Data), enoughForBytes)) {
		return nil, nil //nolint:nilerr // What is damaged as another format is not guessed at.
	}
	return new(numberedFields(protofield.Body(c.Data), 0)), nil
}

func encodeProtobuf(c *Content, value any) ([]byte, error) {
	return changeNumberedFields(protofield.Body(c.Data), value, 0)
}

// The types that a field can seem to have.
const (
	seemsVarint  = "varint"
	seemsFixed32 = "fixed32"
	seemsFixed64 = "fixed64"
	seemsFloat   = "float"
	seemsDouble  = "double"
	seemsString  = "string"
	seemsBytes   = "bytes"
	seemsMessage = "message"
)

// NumberedField shows a Protobuf field that no schema describes, in a message at that depth.
func NumberedField(field protofield.Field, depth int) Node {
	node, seems := Node{Kind: Number}, seemingType(field, depth)
	switch seems {
	case seemsMessage:
		node = numberedFields(field, depth+1)
	case seemsString:
		node = Node{Text: string(field.Value())}
	case seemsBytes:
		node = Node{Text: base64.StdEncoding.EncodeToString(field.Value())}
	case seemsFloat, seemsDouble:
		node.Text = jsondoc.FloatText(field.Bits(), 8*len(field.Value()))
	case seemsVarint:
		node.Text = strconv.FormatInt(int64(field.Bits()), 10)
	default:
		node.Text = strconv.FormatUint(field.Bits(), 10)
	}
	node.Name, node.Type = strconv.Itoa(int(field.Number)), seems
	return node
}

func numberedFields(message protofield.Field, depth int) Node {
	fields := protofield.Split(message)
	return Node{Kind: Object, Len: len(fields), Child: func(i int) Node { return NumberedField(fields[i], depth) }}
}

// FieldNumber is the number that a name spells, or 0.
func FieldNumber(name string) protowire.Number {
	number, _ := strconv.ParseInt(name, 10, 32)
	if strconv.FormatInt(number, 10) != name || number < 1 || number > int64(protowire.MaxValidNumber) {
		return 0
	}
	return protowire.Number(number)
}

func changeNumberedFields(message protofield.Field, value any, depth int) ([]byte, error) {
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil, protofield.WrongType("an object", value)
	}
	fields, changes := protofield.Split(message), protofield.Changes{}
	stored := protofield.ByNumber(fields)
	for number := range stored {
		changes[number] = nil
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		number, err := FieldNumber(name), errors.New("with no schema, a field is named by its number")
		if number > 0 {
			changes[number], err = ChangeNumbered(number, stored[number], object[name], depth)
		}
		if err != nil {
			return nil, protofield.In("."+name, err)
		}
	}
	return protofield.Join(fields, changes), nil
}

// ChangeNumbered makes the fields of one number hold a value, or each of an array's. They keep
// the types that [NumberedField] shows, and a new one has that of its namesake or else of its value.
func ChangeNumbered(number protowire.Number, stored []protofield.Field, value any, depth int) ([][]byte, error) {
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	was := make([]any, len(stored))
	for i, field := range stored {
		was[i] = NumberedField(field, depth).Value()
	}
	changed := make([][]byte, len(values))
	for j, i := range jsondoc.Align(was, values) {
		if i < 0 && len(stored) > 0 {
			i = max(0, jsondoc.CopyOf(was, values[j]))
		}
		var err error
		switch {
		case i < 0:
			changed[j], err = newNumbered(number, values[j], depth)
		case jsondoc.Same(was[i], values[j]):
			changed[j] = stored[i].Raw
		default:
			changed[j], err = changeNumbered(stored[i], values[j], depth)
		}
		if err != nil && isList {
			return nil, protofield.In("["+strconv.Itoa(j)+"]", err)
		} else if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

func newNumbered(number protowire.Number, value any, depth int) ([]byte, error) {
	if _, isNumber := value.(json.Number); isNumber {
		return changeNumbered(protofield.New(number, protowire.VarintType), value, depth)
	}
	return changeNumbered(protofield.New(number, protowire.BytesType), value, depth)
}

func changeNumbered(field protofield.Field, value any, depth int) (_ []byte, err error) {
	var data []byte
	text, isText := value.(string)
	_, isObject := value.(map[string]any)
	switch seems := seemingType(field, depth); {
	case depth >= protofield.MaxDepth && isObject:
		err = LimitError(protofield.ErrTooDeep.Error())
	case seems == seemsMessage, seems == seemsString && isObject && len(field.Value()) == 0:
		data, err = changeNumberedFields(field, value, depth+1)
	case seems == seemsBytes:
		data, err = protofield.Bytes(value)
	case seems == seemsString && isText:
		data = []byte(text)
	case seems == seemsString:
		err = protofield.WrongType("text", value)
	default:
		var bits uint64
		bits, err = numberedBits(field, seems, value)
		data = protofield.ValueOf(field.Type, bits)
	}
	return field.With(data), err
}

func numberedBits(field protofield.Field, seems string, value any) (uint64, error) {
	number, isNumber := value.(json.Number)
	isZero := seems != seemsVarint && field.Bits() == 0
	switch {
	case !isNumber:
		return 0, protofield.WrongType("a number", value)
	case seems == seemsFloat, seems == seemsDouble, isZero && strings.Contains(string(number), "."):
		return protofield.FloatBits(value, 8*len(field.Value()))
	case isZero:
		return 0, errors.New("only a schema can tell whether this 0 is a float or an integer")
	case seems == seemsFixed32:
		return protofield.Whole(value, math.MinInt32, math.MaxUint32)
	}
	return protofield.Whole(value, math.MinInt64, math.MaxUint64)
}
