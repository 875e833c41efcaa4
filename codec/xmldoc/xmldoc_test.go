package xmldoc

import (
	"strings"
	"testing"

	"qdesk/codec/jsondoc"
)

const order = `<?xml version="1.0"?>
<s:order id='7' xmlns:s="urn:s">
  <!-- rush -->
  <item sku="a">1</item>
  <note><![CDATA[a < b]]></note>
  <item sku="b"> 2 </item>
  <who>M&#252;ller</who>
  <gift/>
</s:order>`

const orderJSON = `{"s:order":{"@id":"7","@xmlns:s":"urn:s","item":[{"@sku":"a","#text":"1"},{"@sku":"b","#text":"2"}],"note":"a < b","who":"Müller","gift":""}}`

func patched(stored, document string) (string, error) {
	parsed, err := Parse([]byte(stored))
	if err != nil {
		return "", err
	}
	value, _ := jsondoc.Decode([]byte(document))
	out, err := parsed.Patch(value, false)
	return string(out), err
}

func TestADocumentHasAValue(t *testing.T) {
	if parsed, err := Parse([]byte(order)); err != nil || string(parsed.JSON()) != orderJSON {
		t.Errorf("got %s, %v", parsed.JSON(), err)
	}
}

func TestPatchChangesOnlyWhatChanged(t *testing.T) {
	for _, c := range []struct{ value, newValue, stored, newStored string }{
		{"", "", "", ""},
		{`"@id":"7"`, `"@id":"it's"`, `id='7'`, `id='it&apos;s'`},
		{`"@id":"7",`, ``, ` id='7'`, ``},
		{`"a < b"`, `"a > b"`, `a < b`, `a > b`},
		{`"gift":""`, `"gift":true`, `<gift/>`, `<gift>true</gift>`},
		{`,"gift":""`, ``, "\n  <gift/>", ``},
		{`"gift":""`, `"gift":"","tag":["<",2]`, `<gift/>`, "<gift/>\n  <tag>&lt;</tag>\n  <tag>2</tag>"},
		{`"#text":"1"`, `"#text":5`, `>1<`, `>5<`},
	} {
		got, err := patched(order, strings.Replace(orderJSON, c.value, c.newValue, 1))
		if want := strings.Replace(order, c.stored, c.newStored, 1); got != want || err != nil {
			t.Errorf("%s gave (%v)\n%s", c.newValue, err, got)
		}
	}
}

func TestPatchRefusesWhatXMLCannotHold(t *testing.T) {
	for _, value := range []string{`{"a":1,"b":2}`, `{"a":[1,2]}`, `[]`, `{"a":{"b><c":1}}`, `{"a":"\u0000"}`, `{"a":{"@b":{}}}`, `{"a":{"1":1}}`, `{"@a":1}`} {
		if got, err := patched("<a/>", value); err == nil {
			t.Errorf("%s was written as %s", value, got)
		}
	}
}

func TestOnlyADocumentOnOneLineIsIndented(t *testing.T) {
	for stored, want := range map[string]string{
		"<a><b> 1 </b><c>x<d/></c></a>\n": "<a>\n  <b> 1 </b>\n  <c>x<d/></c>\n</a>\n", order: "",
	} {
		if parsed, _ := Parse([]byte(stored)); string(parsed.Indent()) != want {
			t.Errorf("%s became %s", stored, parsed.Indent())
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add(order, `<s:order><item>1</item><item/><item sku="b">x<y/></item></s:order>`)
	f.Add(`<a b = "1" c='>'>x<b/>y<?p q?></a>`, `<a c="2">z</a>`)
	f.Add(`<a b="1" b="2"/>`, `<a/>`)
	f.Fuzz(func(t *testing.T, stored, other string) {
		parsed, err := Parse([]byte(stored))
		if err != nil || parsed.depth > jsondoc.MaxPatchDepth {
			return
		}
		parsed.Indent()
		if same, err := patched(stored, string(parsed.JSON())); err == nil && same != stored {
			t.Fatalf("unchanged, it became %s", same)
		}
		target, err := Parse([]byte(other))
		if err != nil {
			return
		}
		if changed, err := patched(stored, string(target.JSON())); err == nil {
			again, _ := Parse([]byte(changed))
			got, _ := jsondoc.Decode(again.JSON())
			if want, _ := jsondoc.Decode(target.JSON()); !jsondoc.Same(got, want) {
				t.Fatalf("changed, it became %s", changed)
			}
		}
	})
}
