package content

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"google.golang.org/protobuf/encoding/protowire"

	"qdesk/codec/jsondoc"
	"qdesk/codec/protofield"
)

const someUUID = "3f2b8c1e-7a4d-4e0b-9c55-0d1e2f3a4b5c"

var schemaless = map[string]string{
	"\x08\x96\x01":                       `{"1":150}`,
	"\x08\x07\x12\x05hello":              `{"1":7,"2":"hello"}`,
	"\x12\x02hi\x1a\x02\x08\x01\x1a\x00": `{"2":"hi","3":[{"1":1},""]}`,
	"\x0a\x07Müller\x12\x03\xff\x00\x01": `{"1":"Müller","2":"/wAB"}`,
	"\n$" + someUUID:                     `{"1":"` + someUUID + `"}`,
	"\n\x0bhello world":                  `{"1":"hello world"}`,
	"\x08\x01\x12\x0c\n\nJohn Smith":     `{"1":1,"2":{"1":"John Smith"}}`,
	"\x08\x01\x12\x0b\nnew line\n\n":     `{"1":1,"2":"\nnew line\n\n"}`,
	"\x0d\x00\x00\xc0\x3f\x15\x07\x00\x00\x00\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01": `{"1":1.5,"2":7,"3":-1}`,
}

func TestProtobufIsReadWithNoSchema(t *testing.T) {
	for stored, want := range schemaless {
		for _, body := range []string{stored, encoded(stored)} {
			c := read(body)
			if view, _ := c.Shown(); len(body) > 4 || body == stored {
				if string(view.Data) != want || !strings.HasSuffix(c.Steps(), "Protobuf (a guess)") {
					t.Errorf("%q is %s: %s", body, c.Steps(), view.Data)
				}
			}
		}
	}
}

func TestTextAfterAnEmptyLineIsNoProtobuf(t *testing.T) {
	for _, text := range []string{"\nH" + strings.Repeat("a", 'H'), "\n " + strings.Repeat(" word ok", 4), "\n\nDear Anna,", "\n\n{\"a\":1234}"} {
		if c := read(text); c.Tree != nil {
			t.Errorf("%q is %s", text, c.Steps())
		}
	}
}

func TestProtobufIsRewrittenByNumber(t *testing.T) {
	const stored = "\x08\x07\x12\x05hello\x1a\x02\x08\x01\x25\x00\x00\xc0\x3f\x32\x01\xff\x3d\x00\x00\x00\x00"
	for change, want := range map[string]string{
		`{"1":300}`:                strings.Replace(stored, "\x07", "\xac\x02", 1),
		`{"2":["hello","a"]}`:      strings.Replace(stored, "hello", "hello\x12\x01a", 1),
		`{"3":{"2":"b"}}`:          strings.Replace(stored, "\x02\x08\x01", "\x03\x12\x01b", 1),
		`{"4":2}`:                  strings.Replace(stored, "\xc0\x3f", "\x00\x40", 1),
		`{"5":{"1":1},"6":"/g=="}`: strings.Replace(stored, "\x32\x01\xff", "\x2a\x02\x08\x01\x32\x01\xfe", 1),
		`{"id":1}`:                 "id: with no schema, a field is named by its number",
		`{"1":"7"}`:                `1: it takes a number, not "7"`,
		`{"2":null}`:               "2: it takes text, not null",
		`{"3":{"1":0.5}}`:          "3.1: it takes a whole number from -9223372036854775808 to 18446744073709551615, not 0.5",
		`{"7":1}`:                  "7: only a schema can tell whether this 0 is a float or an integer",
	} {
		c := read(stored)
		view, _ := c.Shown()
		value, fields := view.Value().(map[string]any), View{Data: []byte(change)}.Value()
		for name, field := range fields.(map[string]any) {
			value[name] = field
		}
		got, err := c.Rewrite(view, value)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s: %q", change, got)
		}
	}
}

func randomBytes(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func randomText(random *rand.Rand, alphabet string, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func TestOtherBodiesAreSeldomTakenForProtobuf(t *testing.T) {
	const trials, capitals, small, digits = 20_000, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	some := func(least, most int) []byte { return randomBytes(random, least+random.IntN(most-least+1)) }
	words := strings.Fields("Check Customer Create Credit Close Confirm Cancel Charge Country Code Order Payment Event Id Failed Request " +
		"Import Item Global Group Engine Email Key Keep CA CH CO Q1 2024 a of to is done retry")
	phrase := func(between string) string {
		chosen := make([]string, 1+random.IntN(8))
		for i := range chosen {
			chosen[i] = words[random.IntN(len(words))]
		}
		return strings.Join(chosen, between)
	}
	for _, c := range []struct {
		name string
		most int
		body func() string
	}{
		{"1 to 7 random bytes", 60, func() string { return string(some(1, 7)) }},
		{"8 to 64 random bytes", 6, func() string { return string(some(8, 64)) }},
		{"65 to 300 random bytes", 2, func() string { return string(some(65, 300)) }},
		{"tokens in base64", 2, func() string { return base64.StdEncoding.EncodeToString(some(8, 64)) }},
		{"tokens in URLs", 0, func() string { return base64.RawURLEncoding.EncodeToString(some(8, 64)) }},
		{"ids", 0, func() string { return randomText(random, capitals+small+digits, 4+random.IntN(30)) }},
		{"codes", 0, func() string { return "C" + randomText(random, capitals+digits, 3+random.IntN(24)) }},
		{"hashes", 0, func() string { return hex.EncodeToString(some(16, 32)) }},
		{"UUIDs", 0, func() string {
			id := some(16, 16)
			return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}},
		{"words", 0, func() string { return phrase("") }},
		{"text after an empty line", 0, func() string { return "\n" + strings.Repeat(" ", random.IntN(3)) + phrase(" ") + "\n" }},
		{"EBCDIC records", 2, func() string {
			text, _ := charmap.CodePage037.NewEncoder().String(fmt.Sprintf("%-*s", random.IntN(30), randomText(random, capitals+digits+"  ", random.IntN(20))))
			packed, _ := hex.DecodeString(randomText(random, digits, 1+2*random.IntN(5)) + "c")
			parts := []string{text, string(packed), "\x00" + string(some(1, 1)), text}[:1+random.IntN(4)]
			random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
			return strings.Join(parts, "")
		}},
	} {
		taken := 0
		for range trials {
			if read(c.body()).Format() == Protobuf {
				taken++
			}
		}
		if t.Logf("%s: %d of %d", c.name, taken, trials); taken > c.most {
			t.Errorf("%s: more than %d", c.name, c.most)
		}
	}
}

// likelyProtobuf has three to eight fields, and leaves out some numbers.
func likelyProtobuf(random *rand.Rand, depth int) (data []byte) {
	number := protowire.Number(0)
	for range 3 + random.IntN(6) {
		number += protowire.Number(1 + random.IntN(5)/4*random.IntN(4))
		wire, value := protowire.BytesType, []byte(randomText(random, "abcdefgh ABC-0123", 2+random.IntN(30)))
		switch kind := random.IntN(10); {
		case kind < 4:
			wire, value = protowire.VarintType, protowire.AppendVarint(nil, 1+random.Uint64()>>(20+random.IntN(44)))
		case kind == 4:
			wire, value = protowire.Fixed64Type, []byte{0, 0, 0, 0, 0, byte(random.Uint32()), 0x33, 0x40}
		case kind == 5 && depth < 2:
			value = likelyProtobuf(random, depth+1)
		case kind == 6:
			value = randomBytes(random, 16)
		}
		data = append(data, protofield.New(number, wire).With(value)...)
	}
	return data
}

func TestLikelyProtobufIsFoundAndOneFieldChangesAlone(t *testing.T) {
	const trials = 2_000
	random, bare, wrapped := rand.New(rand.NewPCG(3, 4)), 0, 0
	for range trials {
		stored := likelyProtobuf(random, 0)
		if read(encoded(string(stored))).Format() == Protobuf {
			wrapped++
		}
		c := read(string(stored))
		if c.Format() != Protobuf {
			continue
		}
		bare++
		fields, value := protofield.Split(protofield.Body(stored)), c.Tree.Value().(map[string]any)
		if again, err := Protobuf.Encode(c, value); err != nil || !bytes.Equal(again, stored) {
			t.Fatalf("%x is written as %x, %v", stored, again, err)
		}
		field := fields[random.IntN(len(fields))]
		if node := NumberedField(field, 0); node.Type == seemsString {
			value[node.Name] = "new"
			want := bytes.Join([][]byte{stored[:field.At], field.Raw[:1+field.Number/16], []byte("\x03new"), stored[field.At+len(field.Raw):]}, nil)
			if got, err := Protobuf.Encode(c, value); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s of %x became %x, %v", node.Name, stored, got, err)
			}
		}
	}
	if t.Logf("of %d, %d are found, and %d in base64", trials, bare, wrapped); bare < trials*99/100 || wrapped < trials*98/100 {
		t.Error("too few are found")
	}
}

func TestProtobufGuessStaysWithinLimits(t *testing.T) {
	if c := read("\x08\x01\x12\x05hello" + strings.Repeat("\x18\x01", jsondoc.MaxValues)); c.Format() != Binary {
		t.Errorf("too many fields are %s", c.Steps())
	}
	deep := []byte("\x08\x01")
	for range 10 * protofield.MaxDepth {
		deep = protofield.New(1, protowire.BytesType).With(deep)
	}
	if view, err := read(string(deep)).Shown(); err != nil || bytes.Count(view.Data, []byte("{")) != protofield.MaxDepth+1 {
		t.Errorf("it nests as %.200s, %v", view.Data, err)
	}
}

func FuzzProtobufWithNoSchema(f *testing.F) {
	for stored := range schemaless {
		f.Add([]byte(stored))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := &Content{Data: data}
		if tree, _ := Protobuf.Decode(c); tree != nil {
			if again, err := Protobuf.Encode(c, tree.Value()); err != nil || !bytes.Equal(again, data) {
				t.Fatalf("%x is written as %x, %v", data, again, err)
			}
		}
	})
}
