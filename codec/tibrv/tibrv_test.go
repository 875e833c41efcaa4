package tibrv

import (
	"bytes"
	"encoding/binary"
	"flag"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

type reporter interface {
	Fatalf(format string, args ...any)
}

func checkRoundTrips(t reporter, format Format, want Message) {
	wire := must(Append(nil, want))
	if got, err := Decode(wire); err != nil || !reflect.DeepEqual(got, want) || !IsMessage(wire) {
		t.Fatalf("binary: got %v (%v), want %v", got, err, want)
	}
	document := must(format.ToXML(want))
	if got, err := format.FromXML(document); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("RvXML: got %v (%v) from %s", got, err, document)
	}
}

func drawText(t *rapid.T) string {
	text := rapid.OneOf(rapid.StringN(0, 40, 160), rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 9), func(b []byte) string { return string(b) }))
	return strings.ReplaceAll(text.Draw(t, "text"), "\x00", "")
}

func drawMessage(t *rapid.T, depth int) (message Message) {
	var known []Type
	for id, info := range types {
		if info.name != "" && (depth < 3 || Type(id) != TypeMsg && info.element != TypeMsg) {
			known = append(known, Type(id))
		}
	}
	for i := range rapid.IntRange(0, 6).Draw(t, "fields") {
		field := drawValue(t, rapid.SampledFrom(append(known, rawType+200)).Draw(t, "type"), depth)
		if field.Nameless = rapid.IntRange(0, 5).Draw(t, "nameless") == 0; !field.Nameless {
			field.Name, field.ID = drawText(t), uint16(i*255*rapid.IntRange(0, 1).Draw(t, "id"))
		}
		message = append(message, field)
	}
	return message
}

func drawValue(t *rapid.T, of Type, depth int) Field {
	switch {
	case of == TypeMsg:
		return Nested("", drawMessage(t, depth+1))
	case of == TypeBool:
		return Bool("", rapid.Bool().Draw(t, "bool"))
	case of.info().width > 0:
		return Uint("", of, rapid.Uint64().Draw(t, "bits"))
	case of == TypeOpaque:
		return Opaque("", bytes.Repeat([]byte{0xfe}, rapid.SampledFrom([]int{0, 119, 120, 29_999, 30_000}).Draw(t, "size")))
	case of.Element() == 0:
		return Field{Type: of, data: drawText(t)}
	}
	elements := make([]Field, rapid.IntRange(0, 3).Draw(t, "elements"))
	for i := range elements {
		elements[i] = drawValue(t, of.Element(), depth)
	}
	return Array("", of, elements...)
}

func TestAnyMessageSurvivesBothForms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := Format{Encoding: rapid.SampledFrom([]string{"", "ISO-8859-15", "1252"}).Draw(t, "encoding")}
		checkRoundTrips(t, format, drawMessage(t, 0))
	})
}

func TestFormatSettings(t *testing.T) {
	format := Format{Datetime: "dd.MM.yyyy'T'HH:mm:ss.SSS", Encoding: "iso-8859-15"}
	message := Message{String("price", "5 \xa4"), Datetime("at", time.Date(1969, 12, 31, 23, 59, 59, 250e6, time.UTC))}
	if document := string(must(format.ToXML(message))); !strings.Contains(document, ">5 €<") || !strings.Contains(document, ">31.12.1969T23:59:59.250<") {
		t.Error(document)
	}
	checkRoundTrips(t, format, message)
	if _, err := format.EncodeString("漢"); err == nil {
		t.Error("a character outside the encoding was accepted")
	}
	for _, bad := range []Format{{Encoding: "UTF-16"}, {Encoding: "klingon"}, {Datetime: "YYYY-ww"}, {Datetime: "'2006'"}} {
		if bad.Validate() == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestRvXMLErrorsNameLineAndField(t *testing.T) {
	for field, want := range map[string]string{
		`<Field name="a" type="TIBRVMSG_I8">300</Field>`:                                    `line 3: field "a": 300 does not fit in I8`,
		`<Field name="a" type="TIBRVMSG_U32">-1</Field>`:                                    `line 3: field "a": "-1" is not a value of U32`,
		`<Field type="TIBRVMSG_TEXT" name="a"/>`:                                            `line 3: field "a": "TIBRVMSG_TEXT" is not a type`,
		`<Field name="a"/>`:                                                                 `line 3: field "a": it has no type`,
		`<Field name="a" id="1" type="I8">1</Field>`:                                        `line 3: field "a": the id 1 is used twice`,
		`<Field id="2" type="I8">1</Field>`:                                                 `needs a name`,
		`<Field name="a" type="DATETIME">21/6/12</Field>`:                                   `field "a": "21/6/12" is not a time such as 2012-06-21T10:09:08`,
		`<Field name="a" type="XML"><b/></Field>`:                                           `field "a": a value of XML is text`,
		`<Field name="a" type="I8ARRAY">1</Field>`:                                          `field "a": expected <Array>`,
		"<Field name='a' type='F32ARRAY'><Array>\n<Element>x</Element></Array></Field>":     `line 4: field "a": element 1: "x"`,
		`<Field name="a" type="MSG"><Message><Field name="b" type="I8"/></Message></Field>`: `line 3: field "b"`,
		`<Feld/>`: `line 3: expected <Field>, not <Feld>`,
		`<Field name="a" type="STRING">&bomb;</Field>`:                   `line 3: field "a": it is not XML`,
		strings.Repeat(`<Field name="a" type="MSG"><Message>`, MaxDepth): "nested more than 64 deep",
	} {
		_, err := Format{}.FromXML([]byte("\ufeff<Message>\r\n<Field name='ok' id='1' type='TIBRVMSG_BOOL'> true </Field>\r\n" + field + "</Message>"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", field, err, want)
		}
	}
}

func frame(fields string) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(headerBytes+len(fields))), magic+fields...)
}

func TestHostileBytesAreRefused(t *testing.T) {
	deep := frame("")
	for range MaxDepth {
		deep = frame("\x00\x01\x7a" + string(deep))
	}
	bomb := must(Append(nil, Message{XMLField("", make([]byte, MaxXMLBytes))}))[headerBytes:]
	liar := bytes.Replace(bomb, []byte("\x7a\x01\x00\x00\x04"), []byte("\x7a\x00\x00\x00\x09"), 1)
	for want, data := range map[string][]byte{
		"nested more than 64 deep":     deep,
		"larger than the limit of 64":  make([]byte, MaxMessageBytes+1),
		"XML is larger than the limit": frame(string(bomb) + string(bomb)),
		"the 5 bytes that it states":   frame(string(liar)),
		"more than 1000000 fields":     frame(strings.Repeat("\x00\x07\x00", MaxFields+1)),
		"runs past the end":            frame("\x00\x30\x04\xff\xff\xff\xff"),
		"whole number of I32":          frame("\x00\x26\x03abc"),
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	whole := must(Append(nil, order().message()))
	for end := range whole {
		if _, err := Decode(whole[:end]); err == nil {
			t.Errorf("%d of %d bytes were accepted", end, len(whole))
		}
	}
}

func TestSchemaAllowsEveryType(t *testing.T) {
	var patterns []string
	for _, match := range regexp.MustCompile(`pattern value="(.*)"`).FindAllSubmatch(must(os.ReadFile("rv.xsd")), -1) {
		patterns = append(patterns, string(match[1]))
	}
	allowed := regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
	for id := range types {
		if name := typePrefix + Type(id).String(); !allowed.MatchString(name) {
			t.Errorf("rv.xsd lacks %s", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(must(Append(nil, append(order().message(), XMLField("x", []byte("<a/>")), SubjectField("s", "A.B")))))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := Decode(data)
		if err != nil {
			return
		}
		_, _ = Format{}.ToXML(message)
		wire, err := Append(nil, message)
		if again, _ := Decode(wire); err == nil && !reflect.DeepEqual(again, message) {
			t.Fatalf("%v came back as %v", message, again)
		}
	})
}

func FuzzFromXML(f *testing.F) {
	f.Add(must(Format{}.ToXML(order().message())))
	f.Fuzz(func(t *testing.T, document []byte) {
		message, err := Format{}.FromXML(document)
		if _, unfit := Append(nil, message); err == nil && unfit == nil {
			checkRoundTrips(t, Format{}, message)
		}
	})
}
