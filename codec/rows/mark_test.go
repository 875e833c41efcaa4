package rows

import (
	"slices"
	"strings"
	"testing"

	"qdesk/codec/tuple"
)

func TestTheInputSettlesTheDecimalMarkOrStops(t *testing.T) {
	const schema, stop = "int8 id, float64 amount", "…--decimal…"
	for _, c := range []struct {
		text string
		// piped is read once; whole is surveyed first. Each has the amounts, or what stops it.
		piped, whole string
	}{
		{"1,1.250\n2,\"2.000,50\"\n3,\"7,25\"\n", "halt line 1" + stop, "1250 2000.5 7.25"},
		{"1;12.50\n2;1.250\n3;2.000\n", "12.5 halt line 2" + stop, "halt line 2" + stop},
		{"1,1.250\n2,2.000\n", "halt line 1" + stop, "halt line 1" + stop},
		{"1,1.250\n2,0.5\n", "halt line 1" + stop, "1.25 0.5"},
		{"1,0.5\n2,1.250\n", "0.5 1.25", "0.5 1.25"},
		{"1;0,5\n2;1.250\n3;1,250\n", "0.5 1250 1.25", "0.5 1250 1.25"},
		{"1\t0,5\n2\t1,250\n", "0.5 halt line 2" + stop, "halt line 2" + stop},
		{"1\t0,5\n2\t1,5\n3\t1,250\n", "0.5 1.5 1.25", "0.5 1.5 1.25"},
		{"1,0.5\n2,\"7,25\"\n3,1.250 \n", "0.5 bad 2… halt line 3" + stop, "halt line 3" + stop},
		{"1,0.5\n2,1.250\n3,\"7,25\"\n", "0.5 1.25 bad 3…", "halt line 2" + stop},
		{"1,1.250e2\n", "125", "125"},
		{`{"id":1,"amount":1.250}`, "1.25", "1.25"},
		{`{"id":1,"amount":"1.250"}`, "halt line 1" + stop, "halt line 1" + stop},
		{`{"id":1,"amount":"1.250"}` + "\n" + `{"id":2,"amount":"2.000,5"}`, "halt line 1" + stop, "1250 2000.5"},
	} {
		amounts := func(options Options) string {
			all := readAll(open(strings.NewReader(c.text), schema, options))
			for i := range all {
				all[i] = all[i][strings.Index(all[i], "|")+1:]
			}
			return strings.Join(all, " ")
		}
		if got := amounts(Options{}); !matches(got, c.piped) {
			t.Errorf("%q piped: got %q, want %q", c.text, got, c.piped)
		}
		options, err := Survey(strings.NewReader(c.text), must(tuple.ParseSchema(schema)), Options{})
		got := amounts(options)
		if err != nil {
			got = "halt " + err.Error()
		}
		if !matches(got, c.whole) {
			t.Errorf("%q whole: got %q, want %q", c.text, got, c.whole)
		}
	}
}

func TestAMessageInDoubtNamesTheKeyThatSettlesIt(t *testing.T) {
	schema := must(tuple.ParseSchema("rstring city, float64 amount"))
	for body, want := range map[string]string{
		"Ulm,1.250":              "line 1: …give `decimal: point` or `decimal: comma`",
		"Ulm,1.5\n\xa3\xeag,2.5": "line 2 is not UTF-8…the node's `encoding` key",
	} {
		if records, err := ParseMessage([]byte(body), schema, Options{}); err == nil || !matches(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %q", body, records, err, want)
		}
	}
	records := must(ParseMessage([]byte("\xa3\xeag;1.250\nUlm;7,25"), schema, Options{Encoding: "windows-1250"}))
	if want := (tuple.Row{{Text: "Łęg"}, {Float: 1250}}); !slices.Equal(records[0].Row, want) {
		t.Errorf("got %v, want %v", records[0], want)
	}
}
