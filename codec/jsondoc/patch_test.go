package jsondoc

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

func value(t *testing.T, document string) any {
	t.Helper()
	decoded, ok := Decode([]byte(document))
	if !ok {
		t.Fatalf("%s is not JSON", document)
	}
	return decoded
}

func TestPatchKeepsWhatDidNotChange(t *testing.T) {
	for _, c := range []struct{ stored, value, want string }{
		{`{"z": 1.10, "a": "\u00fc\/", "n": 1}`, `{"z":1.10,"a":"ü/","n":2}`, `{"z": 1.10, "a": "\u00fc\/", "n": 2}`},
		{"\ufeff{\r\n\t\"b\" : 1\r\n}\r\n", `{"b":1,"a":[]}`, "\ufeff{\r\n\t\"b\" : 1,\r\n\t\"a\" : []\r\n}\r\n"},
		{`{"a":1, "b":2, "c":3}`, `{"b":2,"c":3}`, `{"b":2, "c":3}`},
		{`[{"y":1,"x":1E2},{"y":2,"x":2.0}]`, `[{"x":2.0,"y":2}]`, `[{"y":2,"x":2.0}]`},
		{`{"old":{"z":1,"a":2}}`, `{"new":{"a":2,"z":1}}`, `{"new":{"z":1,"a":2}}`},
		{`{"a":1,"a":2,"b":0}`, `{"a":2,"b":1}`, `{"a":1,"a":2,"b":1}`},
		{`{"a":1,"a":2}`, `{"a":3}`, `{"a":3,"a":3}`},
		{`{"lone":"\ud800","n":1}`, `{"lone":"\ufffd","n":2}`, `{"lone":"\ud800","n":2}`},
		{`{ }`, `{"<":"&"}`, `{"<":"&" }`},
	} {
		if got, err := Patch([]byte(c.stored), value(t, c.value), nil); string(got) != c.want || err != nil {
			t.Errorf("%s to %s gave %s (%v), want %s", c.stored, c.value, got, err, c.want)
		}
	}
}

func TestAlignFollowsElementsThatMoveAndChange(t *testing.T) {
	const was = `[{"sku":"a","n":1},{"sku":"b","n":2},{"sku":"c","n":3}]`
	for is, want := range map[string][]int{
		`[{"sku":"c","n":3},{"sku":"a","n":1}]`:                     {2, 0},
		`[{"sku":"b","n":9},{"sku":"c","n":9}]`:                     {1, 2},
		`[{"sku":"a","n":2},{"sku":"b","n":3},{"sku":"c","n":4}]`:   {0, 1, 2},
		`[7,{"sku":"a","n":1},{"sku":"b","n":2},{"sku":"c","n":3}]`: {-1, 0, 1, 2},
	} {
		old, _ := value(t, was).([]any)
		changed, _ := value(t, is).([]any)
		if got := Align(old, changed); !slices.Equal(got, want) {
			t.Errorf("%s came from %v, want %v", is, got, want)
		}
	}
}

func TestADeepDocumentIsReadButNotChanged(t *testing.T) {
	deep := strings.Repeat("[", MaxPatchDepth+1) + strings.Repeat("]", MaxPatchDepth+1)
	if _, err := Patch([]byte(deep), value(t, deep), nil); !errors.Is(err, ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}

func TestParseNamesTheLine(t *testing.T) {
	for _, text := range []string{"\n{\n\"a\": 1,\n}", "{\n\n\"a\": 1,\n\"a\": 2}"} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "line ") || strings.Contains(err.Error(), "line 1") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add(`{"a": [1, {"b": "\"x\\"}], "a": 1.0e1}`, `{"a":[{"b":2}],"c":null}`)
	f.Add(` [ ] `, `[1,[2]]`)
	f.Add(`"cut \`, `1`)
	f.Fuzz(func(t *testing.T, stored, other string) {
		Unescape([]byte(stored))
		was, isJSON := Decode([]byte(strings.Trim(stored, " \t\r\n")))
		if isJSON != json.Valid([]byte(stored)) {
			t.Fatalf("read as JSON: %v", isJSON)
		}
		same, err := Patch([]byte(stored), was, nil)
		if !isJSON || errors.Is(err, ErrTooDeep) {
			return
		}
		if string(same) != stored {
			t.Fatalf("unchanged, it became %s (%v)", same, err)
		}
		if is, ok := Decode([]byte(other)); ok {
			changed, err := Patch([]byte(stored), is, nil)
			if got, _ := Decode(Trim(changed)); !Same(got, is) {
				t.Fatalf("changed, it became %s (%v)", changed, err)
			}
		}
	})
}
