package rows

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"qdesk/codec/tuple"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const people = "int16 id, rstring first_name, float64 score, boolean ok"

func open(input io.Reader, schema string, options Options) *Reader {
	return must(NewReader(input, must(tuple.ParseSchema(schema)), options))
}

// readAll describes each row, each bad row and the error that ends the input.
func readAll(r *Reader) (all []string) {
	for {
		record, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return all
		case err != nil:
			return append(all, "halt "+err.Error())
		case record.Err != nil:
			all = append(all, fmt.Sprintf("bad %d: %v", record.Line, record.Err))
			continue
		}
		var cells []string
		for i, column := range r.schema {
			cells = append(cells, record.Row[i].Format(column.Type))
		}
		all = append(all, strings.Join(cells, "|"))
	}
}

func TestSavedFilesReadLikeCleanOnes(t *testing.T) {
	const clean = "id,first_name,score,ok\n1,Zoë,1.5,true\n2000,Min,1234.25,false\n"
	inUTF16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		return must(unicode.UTF16(order, bom).NewEncoder().String(clean))
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"no header":         "1,Zoë,1.5,1\n2000,Min,1234.25,0",
		"BOM":               "\ufeff" + clean,
		"UTF-16":            inUTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":          inUTF16(unicode.BigEndian, unicode.UseBOM),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"comma and space":   strings.ReplaceAll(clean, ",", ", "),
		"empty columns":     strings.ReplaceAll(clean, "\n", ",,\n"),
		"sep line":          "sep=:\n" + strings.ReplaceAll(clean, ",", ":"),
		"decimal commas":    "1;Zoë;1,5;TRUE\n2.000;Min;1.234,25;FALSE\n",
		"quotes and groups": `"1","Zoë","1.5","yes"` + "\n" + `"2,000","Min","1,234.25","no"`,
		"spaced numbers":    " 1 ,Zoë, 1.5 , True\n2000.0,Min,1\u00a0234.25,false\n",
		"blank rows":        "\n,,,\n" + strings.ReplaceAll(clean, "\n", "\n \n,,,\n"),
		"titles":            "Staff, 2026\nExported today,,,\n\n" + clean,
		"other header":      "OK,note, First Name ,Score,ID\ntrue,\"a\nb\",Zoë,1.5,1\nfalse,,Min,1234.25,2000\n",
		"JSON Lines": `{"id":1,"first_name":"Zo\u00eb","score":1.5,"ok":true}` + "\n\n" +
			`{"OK":false,"x":[null],"firstName":"Min","score":1234.25,"id":"2000"}`,
	} {
		want := []string{"1|Zoë|1.5|true", "2000|Min|1234.25|false"}
		for _, input := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			reader := open(input, people, Options{})
			if got := readAll(reader); !slices.Equal(got, want) || reader.Offset() != int64(len(text)) {
				t.Errorf("%s: read %q from %d of %d bytes", name, got, reader.Offset(), len(text))
			}
		}
	}
}

func TestNothingIsMisread(t *testing.T) {
	const pair, texts = "int8 n, rstring s", "rstring a, rstring b"
	for _, c := range []struct {
		schema, text string
		options      Options
		// want has the results in order; "…" stands for any text.
		want []string
	}{
		{pair, "300,a\r\n,b\r\n1.5,c\r\n1\r\n1,a,b\r\n1E2,a\r\n2,ok", Options{}, []string{
			"bad 1: column n: 300 does not fit…", "bad 2: column n: …empty…", "bad 3: column n: …whole…",
			"bad 4: …column s", "bad 5: …found 3, expected 2…", "bad 6: …exponent…", "2|ok"}},
		{pair, "1,a\n2,b,\n", Options{}, []string{"1|a", "bad 2: …found 3…"}},
		{pair, "1,\"a\"b\n2,\"x\n3,y\n", Options{Header: "no"}, []string{"bad 1: …closing quote…", "halt line 2: a quote is never closed"}},
		{pair, "n,t\n1,a\n", Options{}, []string{"halt line 1: the header has no column s…"}},
		{pair, "n,s,N\n", Options{}, []string{"halt line 1: column n is named twice…"}},
		{pair, "1,a\n", Options{Header: "yes"}, []string{"halt line 1: the header has no column n, s…"}},
		{pair, "x,y\n1,a\n", Options{}, []string{"halt line 1: …--header no --skip-rows 1…"}},
		{pair, "Staff\nToday\n\n1,a\n", Options{}, []string{"halt line 1: …--header no --skip-rows 3…"}},
		{pair, "// today\n{\"n\":1}\n", Options{}, []string{"halt line 2 looks like JSON Lines…--skip-rows 1…"}},
		{pair, "1,ab\x00\n", Options{}, []string{"1|ab\x00"}},
		{pair, "1,\"a, b\"\n2, c \n", Options{}, []string{"1|a, b", "2| c "}},
		{pair, "x,y\n1,a\n", Options{Header: "no", SkipRows: 1}, []string{"1|a"}},
		{pair, "1,a\n", Options{SkipRows: 3}, []string{"halt --skip-rows is 3…"}},
		{pair, "1,title\ns,n\n2,3\n", Options{}, []string{"1|title", "halt line 2: …--skip-rows"}},
		{pair, "1:a\n", Options{}, []string{"halt line 1: …--delimiter…"}},
		{pair, "1:a\n", Options{Delimiter: ":"}, []string{"1|a"}},
		{texts, "x,y\n", Options{}, []string{"halt line 1: …--header no…"}},
		{texts, "a,b\nx,y\na,b\n", Options{}, []string{"x|y", "bad 3: …repeats the header"}},
		{texts, "x,y;z\n", Options{Header: "no"}, []string{"halt line 1: …--delimiter"}},
		{"float64 f, int32 n", "1,234;1\n", Options{}, []string{"halt line 1: column f: …--decimal…"}},
		{"float64 f, int32 n", "1.234;1\n", Options{}, []string{"halt line 1: column f: …--decimal…"}},
		{"float64 f, int32 n", "1.234;1\n", Options{Decimal: "comma"}, []string{"1234|1"}},
		{"float64 f, int32 n", "1.234,1\n\"1,5\",1\n", Options{}, []string{"halt line 1: column f: …--decimal…"}},
		{"float64 f, float64 g", "1,234;0,5\n", Options{}, []string{"1.234|0.5"}},
		{"float64 f, int32 n", "1.5;1\n2,5;2\n3,5;3\n4,125;4\n", Options{}, []string{
			"1.5|1", `bad 2: …"1.5" on line 1…`, `bad 3: …"1.5" on line 1…`, "halt line 4: column f: …--decimal…"}},
		{"float64 f, int32 n", "1.5;1\n2,5;2\n3.125;3\n", Options{}, []string{"1.5|1", "bad 2: …", "halt line 3: …--decimal…"}},
		{"float64 f, int32 n", "1.5;1\n2.5;2\n3,5;3\n4,5;4\n5.125;5\n", Options{}, []string{"1.5|1", "2.5|2", "bad 3: …", "bad 4: …", "halt line 5: …--decimal…"}},
		{pair, "1,é\n2,\xe9\n", Options{}, []string{"1|é", "halt line 2 is not UTF-8…--encoding"}},
		{pair, "1,\xe9\n2,é\n", Options{}, []string{"halt line 1 is not UTF-8…--encoding"}},
		{pair, "1,\xe9\n2,é\n", Options{Encoding: "utf-8"}, []string{"bad 1: …--encoding", "2|é"}},
		{pair, "n,s,Gr\xf6\xdfe\n1,a,b\n", Options{}, []string{"halt line 1 is not UTF-8…--encoding"}},
		{pair, "1\x00,\x00a\x00\n\x00", Options{}, []string{"halt line 1 is not text…--encoding"}},
		{pair, "1\x00,\x00a\x00\n\x00", Options{Encoding: "utf-16le"}, []string{"1|a"}},
		{pair, "\xff\xfe1\x00,\x00\x00\xd8\n\x00", Options{}, []string{"halt line 1 …--encoding"}},
		{pair, "\ufeff1,\ufffd\n", Options{Encoding: "cp1251"}, []string{"1|\ufffd"}},
		{pair, "1,\x81\n", Options{Encoding: "windows-1252"}, []string{"bad 1: …--encoding"}},
		{pair, "{\"n\":1,\"s\":\"\xa3\xeag\"}", Options{}, []string{"halt line 1 is not UTF-8…--encoding"}},
		{pair, "1,\xc8\xe2\xe0\xed\n", Options{Encoding: "cp1251"}, []string{"1|Иван"}},
		{pair, "PK\x03\x04\x00\x00", Options{}, []string{"halt line 1 is not text…"}},
		{pair, "[\n{}\n]", Options{}, []string{"halt line 1 starts a JSON document…"}},
		{pair, `{"n":1,"s":null}
{"n":1.5,"s":""}
{"n":1}
{"n":1,"n":2,"s":""}
{"n":1,"s":"\ud800"}
{"n":1,"s":""} {}`, Options{}, []string{"bad 1: column s: …null…", "bad 2: column n: …whole…", "bad 3: …column s",
			"bad 4: …twice…", "bad 5: …surrogate…", "bad 6: …JSON object…"}},
		{"blob b", "00ff\nxyz\n", Options{}, []string{"00FF", "bad 2: column b: …"}},
		{pair, "1,a\n1" + strings.Repeat(",", maxColumns), Options{}, []string{"1|a", "bad 2: …limit of 16384 columns"}},
		{pair, "1,a\n1," + strings.Repeat("x", maxRowBytes), Options{}, []string{"1|a", "halt line 2: …limit of 16 MiB…"}},
	} {
		if got := readAll(open(strings.NewReader(c.text), c.schema, c.options)); !slices.EqualFunc(got, c.want, matches) {
			t.Errorf("%.60q:\n got %.300q\nwant %q", c.text, got, c.want)
		}
	}
}

func matches(text, pattern string) bool {
	head, rest, isOpen := strings.Cut(pattern, "…")
	text, ok := strings.CutPrefix(text, head)
	for i := 0; ok && isOpen && i <= len(text); i++ {
		if matches(text[i:], rest) {
			return true
		}
	}
	return ok && !isOpen && text == ""
}

func TestSkippedTitlesAreNoted(t *testing.T) {
	reader := open(strings.NewReader("Staff\nn,s\n1,a\n"), "int8 n, rstring s", Options{})
	readAll(reader)
	if notes := reader.Notes(); !slices.EqualFunc(notes, []string{`skipped line 1…"Staff"`}, matches) {
		t.Errorf("notes: %q", notes)
	}
}

func TestARowNeedsNoInputAfterIt(t *testing.T) {
	for _, text := range []string{"1,a\n", "1,a\r", "\ufeffTitle\nn;s\n1;\"a\"\n", "\xff\xfe1\x00,\x00a\x00\n\x00", `{"n":1,"s":"a"}` + "\n"} {
		rest := &countingReader{Reader: strings.NewReader("more\n")}
		record, err := open(io.MultiReader(strings.NewReader(text), rest), "int8 n, rstring s", Options{}).Next()
		if err != nil || record.Err != nil || record.Row[1].Text != "a" || rest.count > 0 {
			t.Errorf("%q: %+v, %v, after %d more bytes", text, record, err, rest.count)
		}
	}
}

func TestAFailedReadDoesNotYieldHalfARow(t *testing.T) {
	input := io.MultiReader(strings.NewReader("a,1\nb,2"), iotest.ErrReader(io.ErrClosedPipe))
	if got := readAll(open(input, "rstring s, int8 n", Options{})); !slices.EqualFunc(got, []string{"a|1", "halt line 2: …closed pipe"}, matches) {
		t.Errorf("read %q", got)
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{`"`, ",", ";", "\t", "\n", " ", "é", "x", "1"}
	for range 500 {
		var file strings.Builder
		writer := csv.NewWriter(&file)
		writer.Comma, writer.UseCRLF = rune(",;\t"[random.IntN(3)]), random.IntN(2) == 0
		table, want := [][]string{{"a", "n", "b"}}, []string(nil)
		for n := range 5 {
			row := []string{"", fmt.Sprint(n), ""}
			for range random.IntN(12) {
				row[random.IntN(2)*2] += pieces[random.IntN(len(pieces))]
			}
			table, want = append(table, row), append(want, strings.Join(row, "|"))
		}
		if err := writer.WriteAll(table); err != nil {
			t.Fatal(err)
		}
		if got := readAll(open(strings.NewReader(file.String()), "rstring a, int8 n, rstring b", Options{})); !slices.Equal(got, want) {
			t.Fatalf("%q:\n got %q\nwant %q", file.String(), got, want)
		}
	}
}

func TestParseMessage(t *testing.T) {
	schema := must(tuple.ParseSchema("rstring a, rstring b"))
	for body, want := range map[string]string{
		"x,y":                               "xy",
		"b,a\ny,x\nw,z\n":                   "xyzw",
		"{\n \"a\": \"x\",\n \"b\": 1\n}\n": "x1",
		"a,b":                               "the message holds no row",
		"":                                  "the message holds no row",
		"Title\na,b\nx,y":                   "line 1: …above the header…",
	} {
		records, err := ParseMessage([]byte(body), schema, Options{})
		var got strings.Builder
		for _, record := range records {
			got.WriteString(record.Row[0].Text + record.Row[1].Text)
		}
		if err != nil {
			got.WriteString(err.Error())
		}
		if !matches(got.String(), want) {
			t.Errorf("%q: got %q, want %q", body, got.String(), want)
		}
	}
}

func TestBadOptionsNameTheirFlag(t *testing.T) {
	for flag, options := range map[string]Options{
		"--format": {Format: "xls"}, "--delimiter": {Delimiter: `"`}, "--decimal": {Decimal: ";"},
		"--encoding": {Encoding: "runes"}, "--header": {Header: "maybe"}, "--skip-rows": {SkipRows: -1},
	} {
		if _, err := NewReader(nil, nil, options); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%s: %v", flag, err)
		}
	}
}
