package copybook

import (
	"fmt"
	"strings"
	"testing"

	"qdesk/codec/mq"
)

func eachLine(source string, change func(number int, line string) string) string {
	lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	for i, line := range lines {
		lines[i] = change(i+1, line)
	}
	return strings.Join(lines, "\n")
}

func TestCopybooksAsPeopleSaveThem(t *testing.T) {
	source := orderSource()
	stored := must(layoutOf(source, Options{}).Encode(fromJSON(orderJSON), nil))
	numbered := eachLine(source, func(n int, line string) string {
		return fmt.Sprintf("%06d%-66s%08d", n*100, line[6:], n)
	})
	for name, text := range map[string]string{
		"numbered":     numbered,
		"change marks": eachLine(source, func(_ int, line string) string { return fmt.Sprintf("CR12  %-66sORDER.", line[6:]) }),
		"free":         eachLine(source, func(_ int, line string) string { return strings.TrimSpace(line) + " *> it's so" }),
		"less indent":  eachLine(source, func(_ int, line string) string { return strings.TrimPrefix(line[6:], " ") }),
		"tabs":         strings.ReplaceAll(source, "    ", "\t"),
		"wide":         strings.ReplaceAll(source, " COMP", strings.Repeat(" ", 40)+"COMP"),
		"CRLF and BOM": "\ufeff" + strings.ReplaceAll(numbered, "\n", "\r\n") + "\r\n\x1a",
		"UTF-16":       string(must(mq.EncodeText(mq.CCSIDUTF16, mq.EncodingLittleEndian, "\ufeff"+source))),
		"NEL":          strings.ReplaceAll(source, "\n", "\u0085"),
		"Latin-1":      strings.Replace(numbered, "An order", "Gr\xf6\xdfe \x85\xa0", 1),
		"ragged":       strings.Replace(source, "               10  LEADS", "     10  LEADS", 1),
		"lower case":   strings.ToLower(source),
		"no period":    strings.TrimSuffix(source, ".\n"),
		"continued":    strings.Replace(source, "USAGE COMP-3", "USAGE COM\n      * why\n      -    P-3", 1),
		"long literal": strings.Replace(source, "'O'.", "'O. 05\n      -    'x'.\n       EJECT", 1),
		"66 and 77":    "       77 N PIC 9.\n" + source + "       66 ALIAS RENAMES DUE THRU LINE-COUNT.",
	} {
		layout, err := Parse([]byte(text), Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := toJSON(must(layout.Decode(stored))); !strings.EqualFold(got, orderJSON) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestBadCopybooks(t *testing.T) {
	for source, want := range map[string]string{
		"":                                          "describes no field",
		"01 R.\n COPY OTHER REPLACING A BY B.":      "line 2: COPY is not supported",
		"01 R.\n 05 A PIC X\n 05 B PIC X.":          "line 3: A: a period is missing before 05",
		"01 A PIC X.\n 88 Y VALUE 1\n 05 B.":        "line 3: the entry of line 2 does not end",
		"       01 R.\n       05 A PIC Q.":          `line 2: A: picture "Q"`,
		"000100 01 R.\n000200 05 A PIC 9 COMP-6.":   "line 2: A: usage COMP-6 is not supported",
		"01 R.\n 05 A.":                             "line 2: A: it has neither",
		"01 R PIC X.\n 05 A PIC X.":                 "line 2: A: it is under R",
		"05 A PIC X.\n05 B REDEFINES C PIC X.":      "line 2: B: it redefines C",
		"05 A PIC X OCCURS 2 DEPENDING ON N.":       "it depends on N",
		"05 A PIC X COMP-3.":                        "does not go with its usage",
		"50 A PIC X.":                               "level 50",
		"05 A PIC X(5)..":                           "mixes text with the symbols of a number",
		"05 A PIC 9(39).":                           "more than 38 digits",
		"05 A PIC X(99999999999999999999).":         "must have 1 to",
		"05 A PIC X(9000000) OCCURS 2.":             "longer than 16 MiB",
		"05 A OCCURS 9999. 10 B PIC X OCCURS 999.":  "more than 1000000 values",
		strings.Repeat("05 PIC X.\n", maxEntries+1): "more than 50000 entries",
		strings.Repeat("a ", maxLineBytes):          "of 16384 bytes each",
		strings.Repeat("a\n", maxLines+1):           "200000 lines of code",
		strings.Repeat(" ", MaxSourceBytes+1):       "larger than 4 MiB",
		"05 A PIC X(16000000)." + strings.Repeat(" 05 B REDEFINES A PIC X(16000000).", 4): "with its redefinitions",
	} {
		_, err := Parse([]byte(source), Options{})
		wantError(t, err, want)
	}
	for want, options := range map[string]Options{
		"CCSID 930": {CCSID: 930}, "is UTF-16": {CCSID: 1200}, "floats must be hex or ieee": {Floats: "ibm"},
	} {
		_, err := Parse([]byte("05 A PIC X."), options)
		wantError(t, err, want)
	}
}
