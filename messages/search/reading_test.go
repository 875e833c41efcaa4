package search

import (
	"encoding/base64"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"qdesk/backend"
	"qdesk/messages/content"
)

func textMessage(text string) backend.Message { return backend.Message{ID: "7", Body: []byte(text)} }

func TestASearchSeesWhatTheScreenShowsAndWhatIsStored(t *testing.T) {
	const (
		escaped = `{"who":"Zo\u00eb M\u00fcller","city":"\u6771\u4eac","path":"orders\/7"}`
		zlibbed = "eJyrVipKTVOyUsrMK8vPTE7VNTE3NFaqBQBS5wbh"
		task    = "W1siaW52b2ljZS00NzExIl0sIHt9LCB7fV0="
		latin1  = "<?xml version='1.0' encoding='ISO-8859-1'?><o total='9'><who>M\xfcller &amp; Co</who></o>"
	)
	celery := base64.StdEncoding.EncodeToString([]byte(`{"body": "` + task + `"}`))
	marked, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(escaped)
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(escaped)
	for _, c := range []struct {
		body, grep, jq string
		want           bool
	}{
		{escaped, "Müller.*東京.*orders/7", `.who == "Zoë Müller"`, true},
		{escaped, `M\\u00fcller`, "", true},
		{escaped[:30], "Müller", "", true},
		{marked, "Müller", `.city == "東京"`, true},
		{unmarked, "Müller", `.city == "東京"`, true},
		{zlibbed, "invoice-4713", `.ref == "invoice-4713"`, true},
		{zlibbed, "^eJyr", "", true},
		{celery, "invoice-4711", `.body[0][0] == "invoice-4711"`, true},
		{celery, task, `.body == "` + task + `"`, true},
		{celery, "", `.body != "` + task + `"`, false},
		{celery, "", `.body | @base64d | fromjson | length == 3`, true},
		{celery, "", `.body | startswith("W1si")`, true},
		{`{"d":"{\"qty\":3}"}`, `"qty":3`, `(.d.qty? // 0) == 0`, false},
		{`{"d":"{\"who\":\"M\\u00fcller\"}"}`, "Müller", `.d | fromjson | has("who")`, true},
		{latin1, "Müller & Co", `.o.who == "Müller & Co"`, true},
		{latin1, "", `.o["@total"] > 100`, false},
		{latin1, "", `.o["@total"] == 9 and .o["@total"] == "9"`, true},
		{latin1, "", `contains("<who>")`, true},
		{`{"total":"9"}`, "", `.total == 9`, false},
	} {
		query, err := Compile(c.grep, c.jq)
		if err != nil || passes(t, query, textMessage(c.body)) != c.want {
			t.Errorf("%q and %q on %q: want %v (%v)", c.grep, c.jq, c.body, c.want, err)
		}
	}
}

func TestMissesAreCounted(t *testing.T) {
	const damaged = "\x1f\x8b\x08 cut"
	for _, c := range []struct {
		grep, jq string
		bodies   []string
		kind     backend.Kind
		told     string
	}{
		{"", ".a == 1", []string{`{"a":2}`, `{}`}, "", ""},
		{"", ".a == 1", []string{`{"a":2}`, "secret", damaged}, "", "1 message could not be decoded, and the expression failed on 1 message; the first: message 7: "},
		{"", ".a.b", []string{`{"a":"secret"}`, "x"}, backend.Invalid, `the first: message 7: expected an object but got: string ("secret")`},
		{"secret", ".a.b", []string{`{"a":"secret"}`, "{}"}, backend.Invalid, "failed on 1 message"},
		{"x", "", []string{damaged, "y"}, "", "gzip not unwrapped"},
		{"cut", "", []string{damaged}, "", ""},
		{"", ".n and last(repeat(1))", []string{`{"n":1}`, `{}`}, backend.Partial, "met a limit on 1 message"},
	} {
		query, _ := Compile(c.grep, c.jq)
		var misses Misses
		for _, body := range c.bodies {
			if _, err := query.Test(content.Reader{}.Read(textMessage(body)), &misses); err != nil {
				t.Fatal(err)
			}
		}
		told, err := misses.Outcome()
		if err != nil {
			told = backend.Tell(err)
		}
		if backend.KindOf(err) != c.kind || !strings.Contains(told, c.told) || c.told == "" && told != "" || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q %q: told %q with %v", c.grep, c.jq, told, err)
		}
	}
}
