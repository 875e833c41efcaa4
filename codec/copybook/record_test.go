package copybook

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

var ascii = Options{CCSID: 819}

func TestFieldsBothWays(t *testing.T) {
	for _, c := range []struct {
		clauses    string
		options    Options
		hex, value string
	}{
		{"PIC S9(3)V9", Options{}, "F0F1F2D3", "-12.3"},
		{"PIC S99 LEADING", Options{}, "C1F2", "12"},
		{"PIC S99", ascii, "3172", "-12"},
		{"PIC S99", Options{CCSID: 819, Overpunch: "letters"}, "317D", "-10"},
		{"PIC 99 BLANK WHEN ZERO", Options{}, "4040", "0"},
		{"PIC S9(4) COMP-3", Options{}, "01234D", "-1234"},
		{"PIC SVPP9(3) COMP-3", Options{}, "123C", "0.00123"},
		{"PIC S9(4) COMP", Options{ByteOrder: "little"}, "FEFF", "-2"},
		{"PIC 9(18) COMP-5", Options{}, "FFFFFFFFFFFFFFFE", "18446744073709551614"},
		{"PIC 9(5) COMP-X", ascii, "010000", "65536"},
		{"COMP-1", Options{}, "C276A000", "-118.625"},
		{"COMP-1", Options{}, "4019999A", "0.1"},
		{"COMP-2", Options{}, "401999999999999A", "0.1"},
		{"COMP-2", Options{}, "4110000000000000", "1"},
		{"COMP-1", Options{Floats: "ieee"}, "3FC00000", "1.5"},
		{"PIC X(3)", Options{CCSID: 273}, "D4D040", `"Mü"`},
		{"PIC N(3)", Options{}, "65E5672C0020", `"日本"`},
		{"PIC S9 NATIONAL LEADING SEPARATE", Options{}, "002D0037", "-7"},
		{"PIC Z.ZZ9,99-", ascii, "312E3233342C35302D", "-1234.50"},
		{"PIC 99/99", ascii, "30312F3032", `"01/02"`},
	} {
		layout, stored, want := layoutOf("05 F "+c.clauses+".", c.options), fromHex(c.hex), `{"F":`+c.value+"}"
		if got := toJSON(must(layout.Decode(stored))); got != want {
			t.Errorf("%s: %s read as %s", c.clauses, c.hex, got)
		}
		if got, err := layout.Encode(fromJSON(want), nil); !bytes.Equal(got, stored) {
			t.Errorf("%s: %s written as %X, %v", c.clauses, c.value, got, err)
		}
	}
}

const (
	counted  = "05 N PIC 9. 05 L OCCURS 0 TO 3 DEPENDING N. 10 A PIC X. 10 FILLER PIC X. 05 T PIC X."
	overlaid = "05 D PIC X(4). 05 P REDEFINES D. 10 Y PIC 99. 10 M PIC 99."
	twoForms = "01 H. 05 K PIC X. 01 B. 05 K PIC X. 05 N PIC 99."
)

func TestDecode(t *testing.T) {
	for _, c := range []struct{ source, stored, want string }{
		{counted, "1a-z", `{"N":1,"L":[{"A":"a"}],"T":"z"}`},
		{counted, "1a-    z", `{"N":1,"L":[{"A":"a"}],"T":"z"}`},
		{counted, "1a-z    ", `{"N":1,"L":[{"A":"a"}],"T":"z"}`},
		{counted, " z", `{"N":null,"L":[],"T":"z"}`},
		{counted, "2a-", "L[1].A at byte 3: the record is cut short: it has 3 of the 4 bytes to this field's end"},
		{counted, "4a-b-c-z", "L at byte 1: its count N is 4, and there is room for 3"},
		{counted, "xa-z", "L at byte 1: its count N is not a number"},
		{overlaid, "abcd", `{"D":"abcd","P":{"Y":null,"M":null}}`},
		{twoForms, "h", `{"H":{"K":"h"},"B":null}`},
		{twoForms, "b12", `{"H":{"K":"b"},"B":{"K":"b","N":12}}`},
		{twoForms, "b1", "B.N at byte 1: the record is cut short: it has 2 of the 3 bytes to this field's end"},
		{twoForms, "b1x", `{"H":{"K":"b"},"B":{"K":"b","N":null}} B.N at byte 1: X'3178' is not a valid number`},
		{"01 H PIC XX. 01 B. 05 N PIC 99. 05 T PIC X.", "hh ", `{"H":"hh","B":{"N":null,"T":""}}`},
		{"05 A PIC S999 COMP-3.", "\x1a\x3c", `{"A":null} A at byte 0: X'1A3C' is not a valid number`},
		{"05 A PIC S999 COMP-3.", "\x12\x34", `{"A":null} A at byte 0: X'1234' is not a valid number`},
		{"05 A PIC S99 LEADING SEPARATE.", "+1 ", `{"A":null} A at byte 0: X'2B3120' is not a valid number`},
		{"05 A PIC S99 LEADING SEPARATE.", "+*1", `{"A":null} A at byte 0: X'2B2A31' is not a valid number`},
		{"05 A PIC S99 TRAILING SEPARATE.", "-1-", `{"A":null} A at byte 0: X'2D312D' is not a valid number`},
		{"05 A PIC 99 BLANK ZERO.", "-1", `{"A":null} A at byte 0: X'2D31' is not a valid number`},
		{"05 A PIC 99. 05 B PIC 999 COMP-3.", "  \x00\x00", `{"A":null,"B":null}`},
		{"05 A PIC X. 05 B PIC 99.", "a1x", `{"A":"a","B":null} B at byte 1: X'3178' is not a valid number`},
		{"05 A PIC X.", "abc", `{"A":"a"} the record at byte 1: 2 more bytes follow its end`},
		{"05 VALUE PIC X. 05 PIC X. 05 SIGN PIC X. 05 SIGN PIC X.", "abcd", `{"VALUE":"a","SIGN":"c","SIGN (2)":"d"}`},
		{"05 G OCCURS 2. 10 A PIC X. 10 B PIC 9 COMP SYNC. 10 C PIC X.", "a.\x00\x01c.d.\x00\x02e.",
			`{"G":[{"A":"a","B":1,"C":"c"},{"A":"d","B":2,"C":"e"}]}`},
	} {
		record, err := layoutOf(c.source, ascii).Decode([]byte(c.stored))
		got := strings.TrimSuffix(fmt.Sprint(toJSON(record), " ", err), " <nil>")
		if record == nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q: got %s, want %s", c.stored, got, c.want)
		}
	}
}

func TestRewrite(t *testing.T) {
	const numbers = "05 Z PIC S9V9. 05 P PIC S9 COMP-3. 05 U PIC 9."
	for _, c := range []struct{ source, stored, expression, want string }{
		{numbers, "1{\x1f tail", ".Z = 0.3 | .P = 2", "0C\x2f tail"},
		{numbers, "1{\x1fx", `.Z = -1.00 | .P = -1`, "1}\x1dx"},
		{counted, "2a1b2z", "del(.L[0])", "1b2z"},
		{counted, "1a1z", `.N = 2 | .L += [{A: "b"}] | .T = "y"`, "2a1b y"},
		{counted, "2a1b2??z", "del(.L[0])", "1b2  ??z"},
		{counted, "1a1z    ", `.L += [{A: "b"}]`, "2a1b z  "},
		{counted, "2a1b2??z", `del(.L[0]) | .L += [{A: "c"}, {A: "d"}] | .L[2].A = "e"`, "3b2c1e z"},
		{"05 N PIC 9. 05 A PIC 9 OCCURS 3 DEPENDING N.", "25 ", "del(.A[0])", "1 "},
		{overlaid, "2701", ".P.M = 12", "2712"},
		{overlaid, "2701", `.D = "2812" | .P.M = 12`, "2812"},
		{twoForms, "h", `.H.K = "x"`, "x"},
		{"05 N PIC 9. 05 G OCCURS 2 DEPENDING N. 10 M PIC 9. 10 A PIC X OCCURS 3 DEPENDING M. 05 T PIC X.",
			"11az", `.G[0].A += ["b"] | .G += [{A: ["c"]}]`, "22ab1cz"},
	} {
		if got, err := rewrite(layoutOf(c.source, ascii), []byte(c.stored), c.expression); string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.expression, got, err, c.want)
		}
	}
	for _, c := range []struct{ source, stored, expression, want string }{
		{numbers, "10\x1c1", ".Z = 10", "Z at byte 0: 10.0 has more than the field's 2 digits"},
		{numbers, "10\x1c1", ".Z = 0.25", "Z at byte 0: 0.25 is not a multiple of 0.1"},
		{numbers, "10\x1c1", ".U = -1", "U at byte 3: -1 is negative"},
		{numbers, "10\x1c1", ".U = .TYPO", "U at byte 3: a record cannot lose a field"},
		{numbers, "10\x1c1", ".u = 1", `it has no field "u"`},
		{numbers, "10\x1c1", ".U = [1]", "it takes a number, not an array"},
		{numbers, "10\x1c1", `.U = "2"`, "U at byte 3: it takes a number, not text"},
		{"05 A COMP-1.", "abcd", ".A = 16777217", "16777217 would be rounded to 16777216"},
		{"05 A PIC S9 COMP-5.", "ab", ".A = 32768", "does not fit in the field's 2 bytes"},
		{overlaid, "2701", `.D = "28121"`, "D at byte 0: the text takes 5 bytes, and the field has 4"},
		{overlaid, "2701", `.D = "€"`, "CCSID 819 has no"},
		{overlaid, "2701", `.D = "2812" | .P.M = 11`, "D at byte 0: its value conflicts with that of P.M"},
		{counted, "2a1b2z", ".N = 1", "L at byte 1: it has 2 elements, and its count N is 1"},
		{counted, "2a1b2??z", ".N = 3", "L at byte 1: it has 2 elements, and its count N is 3"},
		{counted, "2a1b2z", ".L += .L", "it has 4 elements, and the copybook says 3"},
		{counted, "3a1b2c3z", "del(.L[0])", "set arrays to full or used"},
		{twoForms, "h", ".B.N = 1", "the stored record does not have this form"},
	} {
		_, err := rewrite(layoutOf(c.source, ascii), []byte(c.stored), c.expression)
		wantError(t, err, c.want)
	}
}

func TestEncodeNewRecord(t *testing.T) {
	for _, c := range []struct{ source, arrays, value, want string }{
		{"05 A PIC XX VALUE ALL '*'. 05 PIC X VALUE X'7C'. 05 B PIC 99. 05 C PIC 9V9 VALUE 1.5.", "", "{}", "**|0015"},
		{"05 A PIC ZZ9.9 VALUE '  0.0'.", "", "{}", "  0.0"},
		{counted, "", `{"L":[{"A":"a"}],"T":"z"}`, "1a z"},
		{counted, "full", `{"L":[{"A":"a"}],"T":"z"}`, "1a     z"},
		{overlaid, "", `{"P":{"M":3}}`, "0003"},
		{twoForms, "", `{"H":{"K":"h"}}`, "h"},
		{twoForms, "", `{"B":{"N":7}}`, " 07"},
	} {
		got, err := layoutOf(c.source, Options{CCSID: 819, Arrays: c.arrays}).Encode(fromJSON(c.value), nil)
		if string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.value, got, err, c.want)
		}
	}
}

func TestRecords(t *testing.T) {
	const text = "05 T PIC XX."
	for _, c := range []struct{ source, file, want string }{
		{text, "abcd", "ab|cd"},
		{text, "ab\ncd\nef", "ab|cd|ef"},
		{text, "ab\r\nc\r\nlong\r\n\r\n", "ab|c |long"},
		{"05 T PIC XXX.", "abcdef\r\n", "abc|def\r\n"},
		{"05 T PIC XXX.", "a\nb", "a\nb"},
		{"05 N PIC 9 COMP.", "\x00\n\x00\x01", "\x00\n|\x00\x01"},
		{text, "abc", "ab|c"},
		{counted, "1a-x0y9", "1a-x|0y|it starts at byte 6 of the file: L at byte 1: its count N is 9, and there is room for 3"},
		{counted, "1a-    x9      y0      z", "1a-    x|9      y|0      z"},
		{counted, "1a-x0y2a-b-z", "1a-x|0y|2a-b-z"},
		{counted, "1a-    x0      y", "1a-    x|0      y"},
		{text, "\x00\x06\x00\x00ab\x00\x06\x00\x00cd", "ab|cd"},
		{twoForms, "\x00\x05\x00\x00h\x00\x07\x00\x00b12\x00\x07\x00\x00b1x", "h|b12|b1x"},
		{counted, "\x00\x0a\x00\x002a-b-z\x00\x06\x00\x000", "2a-b-z|it starts at byte 10 of the file: " + errNoDescriptor.Error()},
		// IMS segments start as a descriptor word does, and their copybooks say so.
		{"05 LL PIC 9 COMP. 05 ZZ PIC 9 COMP. 05 T PIC X.", "\x00\x05\x00\x00a", "\x00\x05\x00\x00a"},
	} {
		var got []string
		for record, err := range layoutOf(c.source, ascii).Records([]byte(c.file)) {
			if err != nil {
				record = []byte(err.Error())
			}
			got = append(got, string(record))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%q: got %q, want %q", c.file, got, c.want)
		}
	}
}
