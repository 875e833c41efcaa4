package formats

import (
	"testing"
	"unicode/utf16"

	"qdesk/messages/content"
)

// savedForms is a text as editors on Windows save it.
func savedForms(text string) []string {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return []string{text, "\uFEFF" + text + "\r\n", string(wide)}
}

func TestJSONMustPassItsSchema(t *testing.T) {
	for _, beside := range savedForms("{\r\n\"type\":\"number\",\"multipleOf\":0.01}") {
		r := newFormatRig(t, Settings{Type: "json", Schema: "a.json"}, map[string]string{
			"a.json": `{"properties":{"price":{"$ref":"b.json"},"note":{"type":"string"}}}`, "b.json": beside,
		})
		r.wantValue(`{"price":19.99,"note":"{\"a\":1}"}`, `{"price":19.99,"note":{"a":1}}`)
		r.wantError(r.read("\uFEFF {\"price\":0.001}").Fits(), ".price, byte 13: multipleOf: got 0.001, want 0.01")
		r.wantError(r.read(` {"price":}`).Fits(), "byte 10: it is not JSON")
		r.wantError(r.read("").Fits(), "it is not JSON")
		r.wantRewritten(`{"price": "1"}`, `{"price":1.10}`, `{"price": 1.10}`)
		_, err := r.rewrite(`{"price":1}`, `{"price":"1"}`)
		r.wantError(err, "after the change it does not fit")
		if err := r.read(`{"price":1e99999}`).Err; !content.PastLimit(err) {
			t.Errorf("a huge number: %v", err)
		}
	}
}

func TestAMissingJSONSchemaIsALoadError(t *testing.T) {
	r := newFormatRig(t, Settings{Type: "json", Schema: "a.json"}, map[string]string{"a.json": "{\n\"$ref\":\"gone.json\"}"})
	r.wantError(r.Load(), "gone.json")
	r.wantError(r.read("1").Fits(), "gone.json")
	for schema, want := range map[string]string{"{\n\"type\":,}": "line 2", `{"$ref":"http://127.0.0.1:1/a.json"}`: "no URLLoader registered"} {
		r.wantError(newFormatRig(t, Settings{Type: "json", Schema: "a.json"}, map[string]string{"a.json": schema}).Load(), want)
	}
}
