package formats

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/codec/protofield"
	"qdesk/messages/content"
)

const (
	orderProto   = "testdata/protobuf/shop/v1/order.proto"
	legacyProto  = "testdata/protobuf/legacy.proto"
	editionProto = "testdata/protobuf/edition.proto"
)

// protocSamples have bytes that protoc 35.1 wrote with --encode.
var protocSamples = []struct{ schema, bytes, value string }{
	{
		orderProto,
		"08ffffffffffffffffff0112074dc3bc6c6c6572180122170a03412d3110021a0e0a0345555210818080808080801022050a" +
			"03422d322a5208ffffffffffffffffff01108080808080808080800118ffffffff0f200128ffffffff0f30053dffffffff41" +
			"ffffffffffffffff4dfbffffff51faffffffffffffff5dcdcccc3d619c7500883ce4377e680132040201d8043d070000003d" +
			"080000004220000000000000f87f000000000000f07f000000000000f0ff00000000000000804a050a016110004a050a0162" +
			"1004520f08f9ffffffffffffffff01120210015a0d080110ffffffffffffffffff016a02100570007a03ff000182010b0880" +
			"e2cfaa0610809c9c398a01290a20747970652e676f6f676c65617069732e636f6d2f636f6d6d6f6e2e4d6f6e657912050a03" +
			"5553448a01130a0d782f6f746865722e5468696e67120208019201009a01020007",
		`{"order_id":18446744073709551615,"who":"Müller","state":"PAID",` +
			`"items":[{"sku":"A-1","qty":2,"unit_price":{"currency":"EUR","cents":9007199254740993}},{"sku":"B-2","qty":0}],` +
			`"numbers":{"i32":-1,"i64":-9223372036854775808,"u32":4294967295,"u64":1,"s32":-2147483648,"s64":-3,"f32":4294967295,` +
			`"f64":18446744073709551615,"sf32":-5,"sf64":-6,"single":0.1,"wide":1e+300,"yes":true},` +
			`"packed":[1,-1,300],"loose":[7,8],"odd":["NaN","Infinity","-Infinity",-0],"stock":{"a":0,"b":4},` +
			`"by_id":{"-7":{"sku":"","qty":1}},"flags":{"true":"LOST"},"cash":{"currency":"","cents":5},"retries":0,"token":"/wAB",` +
			`"at":"2023-11-14T22:13:20.120Z","extras":[{"@type":"type.googleapis.com/common.Money","currency":"USD","cents":0},` +
			`{"type_url":"x/other.Thing","value":"CAE="}],"parent":{"order_id":0,"who":"","state":"NEW","items":[],"packed":[],` +
			`"loose":[],"odd":[],"stock":{},"by_id":{},"flags":{},"token":"","extras":[],"history":[]},"history":["NEW",7]}`,
	},
	{
		legacyProto, "08001b0a0161130801141c1b0a01621c20012002a2060178",
		`{"id":0,"line":[{"text":"a","mark":{"seen":true}},{"text":"b"}],"counts":[1,2],"[old.origin]":"x"}`,
	},
	{
		editionProto, "08001801230802242a020102300330043a01634a070a016b12020805",
		`{"explicit":0,"implicit":0,"needed":1,"part":{"size":2},"packed":[1,2],"expanded":[3,4],"checked":"c","parts":{"k":{"size":5}}}`,
	},
}

func protoFormat(schema, message string) *content.Format {
	return New(map[string]Settings{"it": {Type: "protobuf", Schema: backend.Path(schema), Message: message}}, "")[0]
}

func protoFormats() map[string]*content.Format {
	formats := map[string]*content.Format{}
	for _, sample := range protocSamples {
		formats[sample.schema] = protoFormat(sample.schema, "")
	}
	return formats
}

func protoBytes(tb testing.TB, digits string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func protoValueOf(t *testing.T, format *content.Format, data []byte) any {
	t.Helper()
	tree, err := format.Decode(&content.Content{Data: data})
	if err != nil {
		t.Fatalf("%x: %v", data, err)
	}
	return tree.Value()
}

func protoRewrite(t *testing.T, format *content.Format, data []byte, expression string) ([]byte, error) {
	t.Helper()
	query, err := gojq.Parse(expression)
	if err != nil {
		t.Fatal(err)
	}
	result, _ := query.Run(protoValueOf(t, format, data)).Next()
	document, _ := gojq.Marshal(result)
	value, _ := jsondoc.Decode(document)
	return format.Encode(&content.Content{Data: data}, value)
}

func TestProtobufAgreesWithProtoc(t *testing.T) {
	for _, sample := range protocSamples {
		format, data := protoFormat(sample.schema, ""), protoBytes(t, sample.bytes)
		body := content.Reader{As: format}.Read(backend.Message{Body: data})
		if view, _ := body.Shown(); body.Err != nil || string(view.Data) != sample.value {
			t.Errorf("%s reads as %s, %v", sample.schema, view.Data, body.Err)
		}
		if written, err := format.Write([]byte(sample.value)); err != nil || !bytes.Equal(written, data) {
			t.Errorf("%s is written as %x, %v", sample.schema, written, err)
		}
	}
}

func TestProtobufThatLooksWrappedIsReadAsItIs(t *testing.T) {
	root := protoTree(t, map[string]string{"a.proto": "message A { optional string id = 1; optional bool late = 15; optional int32 n = 16; }"})
	for stored, want := range map[string]string{
		"\n dGhpcyBpcyBhIHRva2VuIG9mIHRleHQu": `{"id":"dGhpcyBpcyBhIHRva2VuIG9mIHRleHQu"}`,
		"\x78\x01\x80\x01\x07":                `{"late":true,"n":7}`, // zlib starts so
	} {
		body := content.Reader{As: protoFormat(root+"/a.proto", "")}.Read(backend.Message{Body: []byte(stored)})
		if view, _ := body.Shown(); body.Err != nil || string(view.Data) != want {
			t.Errorf("%q reads as %s, %v", stored, view.Data, body.Err)
		}
	}
}

func TestProtobufRewriteKeepsWhatItDoesNotTouch(t *testing.T) {
	formats := protoFormats()
	for _, c := range []struct{ name, schema, stored, expression, want string }{
		{"order and padded varints", orderProto, "120161 f80107 888000 8100", `.who = "bc"`, "12026263 f80107 888000 8100"},
		{"a new field in order", orderProto, "0801 1801", `.who = "a"`, "0801 120161 1801"},
		{"the JSON name", orderProto, "120161", `.orderId = 5`, "0805 120161"},
		{"the JSON name in a new message", orderProto, "", `.items += [{unitPrice: {cents: "7"}}]`, "2204 1a021007"},
		{"a default is not stored", orderProto, "0801 7001", `.order_id = 0 | .retries = 0`, "7000"},
		{"a stored default stays", orderProto, "0800", `.who = "a"`, "0800 120161"},
		{"null for what is absent", orderProto, "0801", `.at = null | .who = null`, "0801"},
		{"unknown fields of reordered elements", orderProto, "2205 4801 0a0161 2205 0a0162 4802", `.items |= reverse`, "2205 0a0162 4802 2205 4801 0a0161"},
		{"an element goes and one changes", orderProto, "2205 4801 0a0161 2205 0a0162 4802", `del(.items[0]) | .items[0].qty = 3`, "2207 0a0162 1003 4802"},
		{"a copied element", orderProto, "2203 4a01ff", `.items += .items`, "2203 4a01ff 2203 4a01ff"},
		{"an unknown field changes, one goes", orderProto, "f80107 0801 f00101", `.["31"] = 8 | del(.["30"])`, "f80108 0801"},
		{"packed runs and loose values", orderProto, "32020204 0801 3006 320108", `.packed[2] = 5 | .packed += [1]`, "32020204 0801 300a 32020802"},
		{"an emptied list", orderProto, "32020204 0801", `.packed = []`, "0801"},
		{"a message in two parts", orderProto, "2a020801 0801 2a021002", `.numbers.i64 += 1`, "2a04 0801 1003 0801"},
		{"a oneof's replaced member", orderProto, "620161 6a00", `del(.cash)`, ""},
		{"a oneof's other member", orderProto, "620161", `del(.card) | .cash = {}`, "6a00"},
		{"a map", orderProto, "4a05 1001 0a0162 4a03 0a0161 4a03 0a0163", `.stock.b = 2 | del(.stock.a) | .stock.d = 0`, "4a05 1002 0a0162 4a03 0a0163 4a05 0a0164 1000"},
		{"a repeated key", orderProto, "4a05 0a0161 1001 4a05 0a0161 1002", `.stock.a += 1`, "4a05 0a0161 1001 4a05 0a0161 1003"},
		{"a time with an offset", orderProto, "820102 0801", `.at = "1970-01-01T01:00:02.000000001+01:00"`, "820104 0802 1001"},
		{"a time out of range", orderProto, "82010b 10ffffffffffffffffff01", `.at.nanos += 2`, "820102 1001"},
		{"inside an Any", orderProto, "8a0114 0a0c636f6d6d6f6e2e4d6f6e6579 1204 4801 1001", `.extras[0].cents = 2`, "8a0114 0a0c636f6d6d6f6e2e4d6f6e6579 1204 4801 1002"},
		{"a NaN's own bits", orderProto, "4208 230100000000f8ff", `.odd += [0]`, "4210 230100000000f8ff 0000000000000000"},
		{"inside a group", legacyProto, "0801 1b 0a0161 4801 1c", `.line[0].mark.seen = false`, "0801 1b 0a0161 13080014 4801 1c"},
		{"text that is not UTF-8", legacyProto, "0801 1201fc", `.id = 2`, "0802 1201fc"},
		{"an edition's unchecked text", editionProto, "1801 4201fc", `.needed = 0`, "1800 4201fc"},
	} {
		got, err := protoRewrite(t, formats[c.schema], protoBytes(t, c.stored), c.expression)
		if err != nil || !bytes.Equal(got, protoBytes(t, c.want)) {
			t.Errorf("%s: got %x, %v", c.name, got, err)
		}
	}
}

func TestProtobufRefusesWhatItCannotStore(t *testing.T) {
	formats := protoFormats()
	for expression, want := range map[string]string{
		`.items[1].colour = 1`:                     "items[1].colour: shop.v1.Order.Item has no such field",
		`.["77"] = 1`:                              "77: shop.v1.Order has no such field",
		`.["2"] = "a"`:                             "2: that field is named who",
		`.orderId += 1`:                            "orderId: that field has a value under the name order_id",
		`.order_id += 1`:                           "order_id: it takes a whole number from 0 to 18446744073709551615, not 18446744073709551616",
		`.items[0].qty = 2147483648`:               "items[0].qty: it takes a whole number",
		`.items[0].qty = 1.5`:                      "items[0].qty: it takes a whole number",
		`.items[0].qty = "1e999999999"`:            "items[0].qty: it takes a whole number",
		`.numbers.u32 = -1`:                        "numbers.u32: it takes a whole number",
		`.numbers.single = 16777217`:               "numbers.single: a 32-bit float cannot hold 16777217; the nearest is 16777216",
		`.numbers.single = 1e39`:                   "numbers.single: 1e+39 is out of the range of a 32-bit float",
		`.numbers.wide = 9007199254740993`:         "numbers.wide: a 64-bit float cannot hold",
		`.numbers.yes = 1`:                         "numbers.yes: it takes true or false",
		`.who = 5`:                                 "who: it takes text, not 5",
		`.who = .typo`:                             "who: it cannot be null",
		`.packed[1] = null`:                        "packed[1]: it takes a whole number",
		`.packed = 1`:                              "packed: it takes an array",
		`.state = "GONE"`:                          "state: it takes a number or one of NEW, PAID, LOST",
		`.card = "x"`:                              "card: it is in a oneof with cash",
		`.token = "a b"`:                           "token: it takes bytes in base64",
		`.at = "2023-11-14T22:13:20.1234567891Z"`:  "at: it takes a time",
		`.by_id["1e1"] = {}`:                       `by_id["1e1"]: the keys are of type int64`,
		`.flags.yes = 1`:                           `flags["yes"]: the keys are of type bool`,
		`.extras[0]["@type"] = "x/no.Such"`:        "extras[0].@type: the schema has no message",
		`reduce range(101) as $_ (.; {parent: .})`: "nested deeper than the limit of 100",
	} {
		_, err := protoRewrite(t, formats[orderProto], protoBytes(t, protocSamples[0].bytes), expression)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", expression, err)
		}
	}
	for expression, want := range map[string]string{`del(.id)`: "id: it is required", `.note += "a"`: "note: it has bytes that are not UTF-8"} {
		_, err := protoRewrite(t, formats[legacyProto], protoBytes(t, "0801 1201fc"), expression)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", expression, err)
		}
	}
}

func TestProtobufMisfitNamesFieldAndByte(t *testing.T) {
	formats := protoFormats()
	for _, c := range []struct{ schema, stored, want string }{
		{orderProto, "0801 1005", "who, at byte 2: it is stored as a varint, which no string is"},
		{orderProto, "2200 2205 1a03 0a01fc", "items[1].unit_price.currency, at byte 6: it is not UTF-8"},
		{orderProto, "0801 120561", "who, at byte 2: it is cut short"},
		{orderProto, "3001 3202 0280", "packed[2], at byte 5: it is cut short"},
		{orderProto, "0801 00", "at byte 2: no field starts here"},
		{orderProto, "08 ffffffffffffffffff7f", "order_id, at byte 0: a number has more than 64 bits"},
		{orderProto, "f401", "30, at byte 0: a group ends that did not start"},
		{orderProto, "8a0112 0a0c636f6d6d6f6e2e4d6f6e6579 1202 0801", "extras[0].currency, at byte 19: it is stored as a varint, which no string is"},
		{legacyProto, "1200", "id, at byte 2: it is required, and missing"},
		{legacyProto, "0801 1b1c", "line[0].text, at byte 4: it is required, and missing"},
		{legacyProto, "0801 1b24", "line, at byte 3: another group ends inside it"},
		{editionProto, "1801 3a01fc", "checked, at byte 2: it is not UTF-8"},
		{editionProto, "", "needed, at byte 0: it is required, and missing"},
	} {
		if tree, err := formats[c.schema].Decode(&content.Content{Data: protoBytes(t, c.stored)}); tree != nil || err == nil || err.Error() != c.want {
			t.Errorf("%s: %v", c.stored, err)
		}
	}
}

func TestProtobufLimits(t *testing.T) {
	format := protoFormat(orderProto, "")
	nested := func(depth int) (data []byte) {
		for range depth {
			data = protofield.New(18, protowire.BytesType).With(data)
		}
		return data
	}
	protoValueOf(t, format, nested(protofield.MaxDepth))
	for name, data := range map[string][]byte{
		"messages": nested(protofield.MaxDepth + 1),
		"groups":   bytes.Repeat([]byte{0xf3, 1}, 4<<20),
		"fields":   bytes.Repeat([]byte{8, 1}, 4<<20),
		"a group":  append([]byte{0xf3, 1}, bytes.Repeat([]byte{8, 1}, 4<<20)...),
		"packed":   protofield.New(6, protowire.BytesType).With(make([]byte, 8<<20)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := format.Decode(&content.Content{Data: data})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !content.PastLimit(err) || used > 4<<20 {
			t.Errorf("%s: %v, with %d bytes", name, err, used)
		}
	}
	defaults := bytes.Repeat([]byte{0x22, 0}, jsondoc.MaxValues/3+1)
	if _, err := format.Decode(&content.Content{Data: defaults}); !content.PastLimit(err) {
		t.Errorf("defaults do not count: %v", err)
	}
}

// randomProto fills a message of Go's own Protobuf library.
func randomProto(random *rand.Rand, message protoreflect.Message, depth int) {
	value := func(field protoreflect.FieldDescriptor, empty func() protoreflect.Value) protoreflect.Value {
		if field.Message() != nil {
			inner := empty()
			randomProto(random, inner.Message(), depth+1)
			return inner
		}
		bits := random.Uint64() >> []int{0, 0, 33, 60, 64}[random.IntN(5)]
		text := strings.Repeat("é\"", int(bits%3))
		switch field.Kind() {
		case protoreflect.EnumKind:
			return protoreflect.ValueOfEnum(protoreflect.EnumNumber(bits))
		case protoreflect.BytesKind:
			return protoreflect.ValueOfBytes(protofield.ValueOf(protowire.VarintType, bits))
		}
		return protoreflect.ValueOf(map[string]any{
			"32": int32(bits), "64": int64(bits), "u32": uint32(bits), "u64": bits, "bool": bits%2 == 1, "string": text,
			"float": float32(jsondoc.Float(bits, 32)), "double": jsondoc.Float(bits, 64),
		}[strings.NewReplacer("sfixed", "", "sint", "", "uint", "u", "int", "", "fixed", "u").Replace(field.Kind().String())])
	}
	for i := range message.Descriptor().Fields().Len() {
		switch field := message.Descriptor().Fields().Get(i); {
		case field.Cardinality() != protoreflect.Required && random.IntN(5) <= depth:
		case field.IsMap():
			for entries := message.Mutable(field).Map(); random.IntN(3) > 0; {
				entries.Set(value(field.MapKey(), nil).MapKey(), value(field.MapValue(), entries.NewValue))
			}
		case field.IsList():
			for list := message.Mutable(field).List(); random.IntN(3) > 0; {
				list.Append(value(field, list.NewElement))
			}
		default:
			message.Set(field, value(field, func() protoreflect.Value { return message.NewField(field) }))
		}
	}
}

func TestProtobufPropertiesAgainstGoLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range protocSamples {
		format := protoFormat(sample.schema, "")
		files, err := loadProtoFiles(Settings{Schema: backend.Path(sample.schema)}, &schemaFiles{})
		if err != nil {
			t.Fatal(err)
		}
		described := files[0].Messages().Get(0)
		write := func() []byte {
			message := dynamicpb.NewMessage(described)
			randomProto(random, message, 0)
			data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(message)
			return data
		}
		agrees := func(a, b []byte) bool {
			these, those := dynamicpb.NewMessage(described), dynamicpb.NewMessage(described)
			return proto.Unmarshal(a, these) == nil && proto.Unmarshal(b, those) == nil && proto.Equal(these, those)
		}
		encode := func(data []byte, value any) []byte {
			changed, err := format.Encode(&content.Content{Data: data}, value)
			if err != nil {
				t.Fatalf("%x: %v", data, err)
			}
			return changed
		}
		for range 100 {
			stored, other := slices.Concat(write(), write()), write() // two messages in a row merge
			value, wanted := protoValueOf(t, format, stored).(map[string]any), protoValueOf(t, format, other).(map[string]any)
			if !bytes.Equal(encode(stored, value), stored) || !agrees(encode(nil, value), stored) || !agrees(encode(stored, wanted), other) {
				t.Fatalf("%s: %x and %x", sample.schema, stored, other)
			}
			field := described.Fields().Get(random.IntN(described.Fields().Len()))
			if field.ContainingOneof() != nil {
				continue
			}
			name := string(field.Name())
			if value[name] = wanted[name]; wanted[name] == nil {
				delete(value, name)
			}
			changed := encode(stored, value)
			rest := func(data []byte) []byte {
				return protofield.Join(protofield.Split(protofield.Body(data)), protofield.Changes{field.Number(): nil})
			}
			if !jsondoc.Same(protoValueOf(t, format, changed), value) || !bytes.Equal(rest(changed), rest(stored)) {
				t.Fatalf("%s of %x became %x", name, stored, changed)
			}
		}
	}
}

func FuzzProtobuf(f *testing.F) {
	formats := protoFormats()
	for i, sample := range protocSamples {
		f.Add(uint8(i), protoBytes(f, sample.bytes))
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		sample := protocSamples[int(choice)%len(protocSamples)]
		format, body := formats[sample.schema], &content.Content{Data: data}
		tree, err := format.Decode(body)
		if err != nil {
			return
		}
		if again, err := format.Encode(body, tree.Value()); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("%x is written as %x, %v", data, again, err)
		}
		wanted, _ := jsondoc.Decode([]byte(sample.value))
		if changed, err := format.Encode(body, wanted); err != nil || !jsondoc.Same(protoValueOf(t, format, changed), wanted) {
			t.Fatalf("%x is changed to %x, %v", data, changed, err)
		}
	})
}
