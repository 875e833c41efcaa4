package formats

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

func csvRig(tb testing.TB, delimiter string) formatRig {
	return newFormatRig(tb, Settings{Type: "csv", Columns: []string{"id", "city"}, Delimiter: delimiter}, nil)
}

func TestCSVIsAnObjectOrAnArray(t *testing.T) {
	r := csvRig(t, "")
	r.wantValue("007,Köln", `{"id":"007","city":"Köln"}`)
	r.wantValue("\uFEFF\"ID\", City\r\n1,\"a,\"\"b\"\"\"\r\n", `{"id":"1","city":"a,\"b\""}`)
	r.wantValue("1,a\n\nid,city\n", `[{"id":"1","city":"a"},{"id":"id","city":"city"}]`)
	r.wantValue("id,city\n", `[]`)
	r.wantValue("MSxh", `{"id":"1","city":"a"}`)
	for _, tab := range []string{"tab", `\t`, "\t"} {
		csvRig(t, tab).wantValue("\t", `{"id":"","city":""}`)
	}
}

func TestCSVMisfitsNameRowColumnAndByte(t *testing.T) {
	r := csvRig(t, "")
	for body, want := range map[string]string{
		"1,a\r\n2\r\n":       "row 2, column city, byte 6: 2 cells are needed, and the row has 1",
		"\uFEFF1,\"a\nb\",c": "row 1, column 3, byte 11: 2 cells are needed, and the row has 3",
		"id,city\n1,a\"b":    `row 2, column city, byte 11: bare "`,
		"1,\"a\n":            "row 1, column city, byte 5: extraneous or missing",
		"1,K\xf6ln":          "row 1, column city, byte 2: it is not UTF-8",
		"city,id\nBonn,1":    "the header is not in the order of the settings: id, city",
		"\n":                 "it has no row",
	} {
		r.wantError(r.read(body).Fits(), want)
	}
	for _, body := range []string{strings.Repeat(",", 3*jsondoc.MaxValues), strings.Repeat(",\n", jsondoc.MaxValues)} {
		if err := r.read(body).Err; !content.PastLimit(err) {
			t.Errorf("millions of cells: %v", err)
		}
	}
}

func TestCSVRewritesKeepTheRest(t *testing.T) {
	r := csvRig(t, "")
	r.wantRewritten("\uFEFFid,city\r\n\"1\",a\r\n", `{"id":"1","city":"b,\""}`, "\uFEFFid,city\r\n\"1\",\"b,\"\"\"\r\n")
	r.wantRewritten(`"1",a`, `{"id":1.10,"city":"a"}`, `"1.10",a`)
	r.wantRewritten("1,\"a\r\nb\"", `{"id":"1","city":"a\nc"}`, "1,\"a\r\nc\"")
	r.wantRewritten("1,a\r\n2,\"b\"", `[{"id":"2","city":"b"},{"id":"3","city":""}]`, "2,\"b\"\r\n3,")
	r.wantRewritten("id,city", `[{"id":"1","city":"a"}]`, "id,city\n1,a")
	r.wantRewritten("id,city\n1,a\n", `[]`, "id,city\n")
	for document, want := range map[string]string{
		`{"id":"1","city":"a","x":1}`: "row 1: x: there is no such column",
		`{"id":"1"}`:                  "row 1: city: it is missing",
		`{"id":"1","city":null}`:      "row 1: city: it takes a single value",
		`{"id":"id","city":"city"}`:   "it would be taken for a header",
		`[]`:                          "it has no row",
	} {
		_, err := r.rewrite("1,a", document)
		r.wantError(err, want)
	}
	if body, err := r.Write([]byte(`[{"city":"a","id":1},{"id":2,"city":"\n"}]`)); string(body) != "1,a\n2,\"\n\"" || err != nil {
		t.Errorf("a new body is %q, %v", body, err)
	}
}

func TestCSVRewriteOfOneCellChangesOnlyThat(t *testing.T) {
	r, random := csvRig(t, "§"), rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	cell := func() string { return pick("", "a", " ü ", `"a"`, `""`, `"§"`, "\"x\r\n\"\"y\"") }
	for range 500 {
		pieces := []string{pick("", "\uFEFF") + pick("", "id§city\n")}
		for range 2 + random.IntN(3) {
			pieces = append(pieces, cell(), "§", cell(), pick("\n", "\r\n", "\n\n"))
		}
		body := strings.Join(pieces, "")
		if !r.wantStable([]byte(body)) {
			t.Fatalf("%q does not fit", body)
		}
		rows, _ := r.read(body).Tree.Value().([]any)
		i := random.IntN(len(rows))
		rows[i].(map[string]any)["city"] = "new"
		changed := slices.Clone(pieces)
		if changed[4*i+3] = "new"; strings.HasPrefix(pieces[4*i+3], `"`) {
			changed[4*i+3] = `"new"`
		}
		r.wantRewritten(body, string(jsondoc.Marshal(rows)), strings.Join(changed, ""))
	}
}

func TestCSVFilesGoOnPastABadRow(t *testing.T) {
	csvRig(t, ";").wantRecords("\uFEFFid;city\r\n1;\"a\nb\"\r\n2\r\n3;c",
		`{"id":"1","city":"a\nb"}`, "row 3, column city, byte 22: 2 cells are needed, and the row has 1", `{"id":"3","city":"c"}`)
}

func TestCSVFilesEndAtAHeaderInAnotherOrder(t *testing.T) {
	csvRig(t, "").wantRecords("city,id\nBonn,1\n", "row 1, byte 0: the header is not in the order of the settings: id, city")
}

func TestCSVSettingsAreChecked(t *testing.T) {
	r := formatRig{TB: t}
	r.wantError(checkCSV(Settings{}), "needs columns")
	r.wantError(checkCSV(Settings{Columns: []string{"a", "a"}}), `columns has "a" twice`)
	r.wantError(checkCSV(Settings{Columns: []string{"a"}, Delimiter: "||"}), "delimiter must be")
	r.wantError(checkCSV(Settings{Columns: []string{"a"}, Delimiter: `"`}), "delimiter must be")
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"1,a", "\uFEFFid,city\r\n\"1\",\"a\r\n\"\r\n\r\n,\r", "id,city\r", "1,\"a\n"} {
		f.Add([]byte(seed))
	}
	format := csvRig(f, "").Format
	f.Fuzz(func(t *testing.T, body []byte) {
		r := formatRig{t, format}
		r.wantStable(body)
		r.split(string(body))
	})
}
