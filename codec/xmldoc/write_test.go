package xmldoc_test

import (
	"strings"
	"testing"

	"qdesk/codec/xmldoc"
)

func TestFromJSONKeepsOrderAndDigits(t *testing.T) {
	got, err := xmldoc.FromJSON([]byte(`{"o": {"z": 1.10, "@id": "a\"b", "l": [{"y": null, "x": "<&"}, 12345678901234567890123], "#text": true}}`))
	want := `<o id="a&quot;b"><z>1.10</z><l><y></y><x>&lt;&amp;</x></l><l>12345678901234567890123</l>true</o>`
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestFromJSONRefusesWhatXMLCannotHold(t *testing.T) {
	for _, document := range []string{
		``, `{`, `7`, `{}`, `{"a":1,"b":2}`, `{"a":[1]}`, `{"@a":1}`, `{"a><b":1}`, `{"1a":1}`, `{"a":"\u0000"}`,
		`{"a":{"@b":1,"@b":2}}`, `{"a":{"@b":{}}}`, `{"a":{"b":[[1]]}}`, strings.Repeat(`{"a":`, 201) + "1" + strings.Repeat("}", 201),
	} {
		if got, err := xmldoc.FromJSON([]byte(document)); err == nil {
			t.Errorf("%.30s gave %.30s", document, got)
		}
	}
}
