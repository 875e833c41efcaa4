package tibrv

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"qdesk/backend/backendtest"
)

type vector struct {
	Name, Hex string
	Fields    []statedField
	Fill      struct {
		Byte  string
		Count int
	}
}

type statedField struct {
	Name  *string
	ID    uint16
	Type  string
	Value json.RawMessage
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fromJSON[T any](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

func statedMessage(fields []statedField, fill string) (message Message) {
	for _, stated := range fields {
		t, _ := ParseType(stated.Type)
		field := statedValue(t, stated.Value, fill)
		if field.ID, field.Nameless = stated.ID, stated.Name == nil; !field.Nameless {
			field.Name = *stated.Name
		}
		message = append(message, field)
	}
	return message
}

func statedValue(t Type, value json.RawMessage, fill string) Field {
	bare := strings.Trim(string(value), `"`)
	switch t {
	case TypeMsg:
		return Nested("", statedMessage(fromJSON[[]statedField](value), fill))
	case TypeString, TypeSubject, TypeXML:
		return Field{Type: t, data: fromJSON[string](value)}
	case TypeOpaque:
		return Opaque("", must(hex.DecodeString(bare+fill)))
	case TypeBool:
		return Bool("", bare == "true")
	case TypeF32, TypeF64:
		return Float("", t, fromJSON[float64](value))
	case TypeIPAddr32:
		return Addr("", netip.MustParseAddr(bare))
	case TypeDatetime:
		when := fromJSON[struct{ Sec, Usec int64 }](value)
		return Datetime("", time.Unix(when.Sec, when.Usec*1000))
	case TypeU64:
		return Uint("", t, must(strconv.ParseUint(bare, 10, 64)))
	}
	if t.Element() == 0 {
		return Int("", t, must(strconv.ParseInt(bare, 10, 64)))
	}
	var elements []Field
	for _, element := range fromJSON[[]json.RawMessage](value) {
		elements = append(elements, statedValue(t.Element(), element, ""))
	}
	return Array("", t, elements...)
}

func TestRecordedVectors(t *testing.T) {
	// Another deflate library wrote the first two; the third has stray bytes after a string.
	encodesOtherwise := map[string]bool{"XML": true, "XML.LONG": true, "UNREACHABLE.TRANSPORT": true}
	checked := 0
	for _, file := range []string{"fields", "exchanges", "advisories", "handshake", "tibco-recorded"} {
		for _, v := range fromJSON[[]vector](backendtest.SharedData(t, "rendezvous/"+file+".json")) {
			if v.Fields == nil {
				continue // the handshake's fixed records, which backend/rv checks
			}
			checked++
			fill := strings.Repeat(v.Fill.Byte, v.Fill.Count)
			wire, want := must(hex.DecodeString(v.Hex+fill)), statedMessage(v.Fields, fill)
			if got, err := Decode(wire); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s decodes to %v (%v), want %v", v.Name, got, err, want)
			}
			if again := must(Append(nil, want)); !bytes.Equal(again, wire) && !encodesOtherwise[v.Name] {
				t.Errorf("%s encodes to %x, want %x", v.Name, again, wire)
			}
			checkRoundTrips(t, Format{}, want)
		}
	}
	if checked != 75 {
		t.Errorf("checked %d vectors", checked)
	}
}
