package tuple

import (
	"encoding/hex"
	"flag"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// layoutOf gives the columns named in lengths those lengths.
func layoutOf(class Class, schema string, lengths map[string]int) Layout {
	layout := Layout{Class: class, Schema: must(ParseSchema(schema)), Event: "E"}
	for _, column := range layout.Schema {
		length, given := lengths[column.Name]
		layout.Attributes = append(layout.Attributes, Attribute{column.Name, column.Type.Native(), length, given})
	}
	return layout
}

func encode(layout Layout, cells ...string) (body string, truncated bool, err error) {
	var row Row
	for i, cell := range cells {
		row = append(row, must(ParseValue(layout.Schema[i].Type, cell)))
	}
	encoded, truncated, err := must(NewCodec(layout)).Append(nil, row)
	return string(encoded), truncated, err
}

func TestBytes(t *testing.T) {
	worked := layoutOf(Bytes, "int32 a, rstring b, rstring c, float32 d, boolean e", map[string]int{"b": 5, "c": -2})
	little := worked
	little.LittleEndian = true
	sample := layoutOf(Bytes, "int32 id, rstring f, rstring l, int32 age, rstring g, float32 score, float64 total", map[string]int{"f": 15, "l": 20, "g": 1})
	edges := layoutOf(Bytes, "rstring a, blob b, blob c, rstring d, rstring e, uint8 f, int8 g", map[string]int{"a": 2, "b": -4, "c": -8, "d": 0})
	for _, c := range []struct {
		layout    Layout
		row, want string
		truncated bool
	}{
		{worked, "1,Min,hi,1.5,true", "00000001 4d696e2020 0002 6869 3fc00000 01", false},
		{little, "1,Min,hi,1.5,true", "01000000 4d696e2020 0200 6869 0000c03f 01", false},
		{sample, "1,Tasos,Kementsietsidis,35,M,78.3,349.3",
			"00000001 5461736f7320202020202020202020 4b656d656e747369657473696469732020202020 00000023 4d 429c999a 4075d4cccccccccd", false},
		{edges, ",,,,,255,-1", "2020 00000000 0000000000000000 00ff ff", false},
		{edges, "abc,00,ff,,e,0,0", "6162 0000000100 0000000000000001ff 65 0000 00", true},
		{edges, "ab,,,d,,0,0", "6162 00000000 0000000000000000 0000 00", true},
	} {
		body, truncated, _ := encode(c.layout, strings.Split(c.row, ",")...)
		if got := hex.EncodeToString([]byte(body)); got != strings.ReplaceAll(c.want, " ", "") || truncated != c.truncated {
			t.Errorf("%s: got %s, truncated %t", c.row, got, truncated)
		}
	}
	if body, truncated, _ := encode(layoutOf(Bytes, "rstring a", map[string]int{"a": -2}), strings.Repeat("x", 70_000)); len(body) != 65_537 || !truncated {
		t.Errorf("a long string behind two bytes of length gave %d bytes", len(body))
	}
}

func TestTextClasses(t *testing.T) {
	const two, bundle = "int32 id, rstring who", "<connector-bundle name='E' type='Event'>"
	for _, c := range []struct {
		layout    Layout
		row, want string
	}{
		{layoutOf(Map, two+", boolean ok", nil), "1,Min,true", `<map><elt name="id" dt='i4'>1</elt><elt name="who">Min</elt><elt name="ok" dt='boolean'>1</elt></map>`},
		{layoutOf(Stream, two+", blob b", nil), "1,Min,00ff", `<stream><elt dt='i4'>1</elt><elt>Min</elt><elt dt='bin.hex'>00FF</elt></stream>`},
		{layoutOf(XML, two, nil), "1,Min",
			`<?xml version="1.0"?><tuple xmlns="http://www.ibm.com/xmlns/prod/streams/spl/tuple"><attr name="id" type="int32">1</attr><attr name="who" type="rstring">Min</attr></tuple>`},
		{layoutOf(WBE, two, map[string]int{"who": 1}), "1,Min", "<connector xmlns='http://wbe.ibm.com/6.2/Event/E' name='System S' version='6.2'>" + bundle +
			"<E><id data-type='integer'>1</id><who data-type='string'>Min</who></E></connector-bundle></connector>"},
		{layoutOf(WBE22, two, nil), "1,Min", "<connector name='System S' version='2.2'>" + bundle +
			"<connector-object name='E'><field name='id'>1</field><field name='who'>Min</field></connector-object></connector-bundle></connector>"},
		{layoutOf(WBE22, "boolean a, int8 b, rstring c", nil), "0,-1,<&", "<field name='a'>false</field><field name='b'>-1</field><field name='c'>&lt;&amp;</field>"},
		{layoutOf(Stream, "blob a, rstring b", map[string]int{"b": 2}), ",aé", "<stream><elt dt='bin.hex'></elt><elt>a</elt></stream>"},
	} {
		body, _, err := encode(c.layout, strings.Split(c.row, ",")...)
		if whole := !strings.HasPrefix(c.want, "<field"); err != nil || whole && body != c.want || !strings.Contains(body, c.want) {
			t.Errorf("%s: got %s (%v), want %s", c.layout.Class, body, err, c.want)
		}
	}
	if body, truncated, _ := encode(layoutOf(Text, "rstring a", map[string]int{"a": 2}), "é<x"); body != "é<" || !truncated {
		t.Errorf("text: got %q", body)
	}
	if _, _, err := encode(layoutOf(XML, "rstring a", nil), "a\x00b"); err == nil {
		t.Error("a NUL went into XML")
	}
}

func drawValue(t *rapid.T, of Type) Value {
	switch {
	case of.IsInteger():
		least, most := of.bounds()
		return Value{Int: rapid.Int64Range(least, most).Draw(t, "int")}
	case of == Float32:
		return Value{Float: float64(rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32).Draw(t, "float32"))}
	case of == Float64:
		return Value{Float: rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(t, "float64")}
	case of == Boolean:
		return Value{Int: rapid.Int64Range(0, 1).Draw(t, "boolean")}
	case of == Blob:
		return Value{Text: string(rapid.SliceOf(rapid.Byte()).Draw(t, "blob"))}
	}
	return Value{Text: rapid.StringOf(rapid.RuneFrom([]rune("a <>&'\"\r\n\té漢🙂"))).Draw(t, "rstring")}
}

func TestBytesMapAndStreamDecodeBackToTheRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := Layout{Class: rapid.SampledFrom([]Class{Bytes, Map, Stream}).Draw(t, "class"), LittleEndian: rapid.Bool().Draw(t, "order")}
		var row Row
		for i := range rapid.IntRange(1, 12).Draw(t, "columns") {
			column := Column{fmt.Sprint("c", i), Type(rapid.IntRange(int(Int8), int(Blob)).Draw(t, "type"))}
			row = append(row, drawValue(t, column.Type))
			attribute := Attribute{Name: column.Name, Type: column.Type.Native(), HasLength: layout.Class == Bytes && column.Type.HasLength()}
			if attribute.HasLength {
				attribute.Length = rapid.SampledFrom([]int{-2, -4, -8, len(row[i].Text)}).Draw(t, "length")
			}
			layout.Schema, layout.Attributes = append(layout.Schema, column), append(layout.Attributes, attribute)
		}
		codec := must(NewCodec(layout))
		body, truncated, err := codec.Append(nil, row)
		if err != nil || truncated {
			t.Fatalf("truncated %t: %v", truncated, err)
		}
		for i, got := range must(codec.Decode(body)) {
			if got.Value != row[i] || got.Column != layout.Schema[i] {
				t.Fatalf("%+v came back as %+v from %q", row[i], got, body)
			}
		}
		if _, err := codec.Decode(append(body, 'x')); layout.Class == Bytes && err == nil {
			t.Fatal("a byte too many was accepted")
		}
	})
}

func TestShortDecimalsAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[0-9]{1,5}\.?[0-9]{0,5}`).Draw(t, "text")
		for _, of := range []Type{Float32, Float64} {
			if got, want := must(ParseValue(of, text)).Float, must(strconv.ParseFloat(text, types[of].bits)); got != want {
				t.Fatalf("%s as %s is %v, not %v", text, of, got, want)
			}
		}
	})
}

func TestValuesThatDoNotFitAreRefused(t *testing.T) {
	for of, texts := range map[Type][]string{
		Int8: {"300", "-129", "", "1.0", "0x1"}, Uint32: {"-1", "4294967296"}, Int64: {"9223372036854775808"},
		Float32: {"1e39", "1e-60", "NaN", "1,5", ".", "1.2.3"}, Boolean: {"2", ""}, Blob: {"f", "zz"},
	} {
		for _, text := range texts {
			if value, err := ParseValue(of, text); err == nil {
				t.Errorf("%q was read as the %s %+v", text, of, value)
			}
		}
	}
}
