package repair

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
	"qdesk/codec/tibrv"
	"qdesk/messages/content"
	"qdesk/messages/search"
)

func rewrite(t *testing.T, message backend.Message, jq string) (backend.Message, error) {
	t.Helper()
	compiled, err := search.CompileRewrite(jq)
	if err != nil {
		t.Fatal(err)
	}
	return Change{Rewrite: compiled}.Apply(message)
}

func body(text string) backend.Message { return backend.Message{Body: []byte(text)} }

func compressed[Writer io.WriteCloser](newWriter func(io.Writer) Writer) func(string) string {
	return func(text string) string {
		var out bytes.Buffer
		writer := newWriter(&out)
		_, _ = io.WriteString(writer, text)
		_ = writer.Close()
		return out.String()
	}
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func quoted(text string) string {
	out, _ := json.Marshal(text)
	return string(out)
}

func TestRewriteChangesOnlyWhatItNames(t *testing.T) {
	for _, c := range []struct{ stored, jq, want string }{
		{`{"z": 1.10, "id": 12345678901234567890123, "ok": false}`, `.ok = true`, `{"z": 1.10, "id": 12345678901234567890123, "ok": true}`},
		{`{"id":9007199254740993}`, `.id += 2`, `{"id":9007199254740995}`},
		{`{"p":19.99}`, `.p *= 100`, `{"p":1999}`},
		{`{"p":0.1}`, `.p += 0.2 | .q = 12345678901234567.890 | .r = -1.50`, `{"p":0.3,"q":12345678901234567.890,"r":-1.50}`},
		{`{"p":1.005}`, `.p |= (. * 100 | round / 100)`, `{"p":1.01}`},
		{`{"p":-2.5,"q":-2.5,"r":-2.5}`, `.p |= round | .q |= floor | .r |= ceil`, `{"p":-3,"q":-3,"r":-2}`},
		{`{"l":[0.1,0.2],"s":"12345678901234567.89"}`, `.l |= add | .s |= tonumber`, `{"l":0.3,"s":12345678901234567.89}`},
		{`{"a":"x","l":[1]}`, `.a += "y" | .l += [2] | .n += 1 | .l[0 + 1] = 3`, `{"a":"xy","l":[1,3],"n":1}`},
		{`{"a":0.30000000000000000001}`, `.b = (.a > 0.3)`, `{"a":0.30000000000000000001,"b":true}`},
		{`{"d":"{\"b\": 1, \"a\": 2}"}`, `.d.a = 3`, `{"d":"{\"b\": 1, \"a\": 3}"}`},
		{`{"d":"{\"a\":2}"}`, `.d |= (fromjson | .a = 3 | tojson)`, `{"d":"{\"a\":3}"}`},
		{`{"d":"{\"a\":2}"}`, `.d = "none"`, `{"d":"none"}`},
		{`{"d":"` + encoded(`{"order":"one"}`) + `","n":1}`, `.d.order = "two"`, `{"d":"` + encoded(`{"order":"two"}`) + `","n":1}`},
		{`"{\"a\":1}"`, `.a = 2`, `"{\"a\":2}"`},
		{`<o><q>1</q></o>`, `.o.q |= tonumber + 1`, `<o><q>2</q></o>`},
		{`<o>a</o>`, `sub("a"; "b")`, `<o>b</o>`},
		{`<?xml version="1.0" encoding="ISO-8859-1"?><o>a</o>`, `.o = "ü"`, `<?xml version="1.0" encoding="ISO-8859-1"?><o>&#252;</o>`},
		{"<?xml version='1.0' encoding='ISO-8859-1'?><o>\xe4</o>", `.o += "ü東"`, "<?xml version='1.0' encoding='ISO-8859-1'?><o>\xe4\xfc&#26481;</o>"},
		{`{"cut": 1`, `. + "}"`, `{"cut": 1}`},
	} {
		if got, err := rewrite(t, body(c.stored), c.jq); string(got.Body) != c.want || err != nil {
			t.Errorf("%s on %s gave %s (%v), want %s", c.jq, c.stored, got.Body, err, c.want)
		}
	}
}

func TestASlipRewritesNothing(t *testing.T) {
	for _, c := range []struct{ stored, jq, why string }{
		{`{"a":1}`, `.a == 2`, "not the whole of the body"},
		{`{"a":1}`, `.b`, "not the whole of the body"},
		{`{"a":1}`, `select(.a == 2)`, "gives nothing"},
		{`{"a":1}`, `.a = 2, .a = 3`, "more than one result"},
		{`{"a":3}`, `.a |= pow(.; 40)`, "passed through a float"},
		{`{"a":1}`, `.a /= 0`, "cannot divide"},
		{`<o>a</o>`, `sub("</o>"; "")`, "is not XML"},
		{`plain`, `length`, "the body is text"},
		{"\x00\xff", `. + "x"`, "not text"},
	} {
		_, err := rewrite(t, body(c.stored), c.jq)
		if backend.KindOf(err) != backend.Invalid || !strings.Contains(backend.Tell(err), c.why) || err.Error() != "it cannot be rewritten" {
			t.Errorf("%s on %q: %v, want %q for the operator alone", c.jq, c.stored, err, c.why)
		}
	}
}

func TestARewriteIsWrappedInTheSameLayers(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			out, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
			return out
		}
	}
	gzipped, zlibbed := compressed(gzip.NewWriter), compressed(zlib.NewWriter)
	wrappers := []func(string) string{
		func(text string) string { return encoded(gzipped(text)) },
		func(text string) string { return encoded(zlibbed(text)) + "\n" },
		func(text string) string {
			return `{"Type": "Notification", "TopicArn": "t", "Message": ` + quoted(text) + `, "Signature": "a\/b"}`
		},
	}
	innermost := []func(string) string{strings.Clone, utf16(unicode.LittleEndian, unicode.UseBOM), utf16(unicode.BigEndian, unicode.IgnoreBOM)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		steps := []func(string) string{innermost[random.IntN(3)], wrappers[random.IntN(2)]}
		for range random.IntN(3) {
			steps = append(steps, wrappers[random.IntN(3)])
		}
		wrapped := func(qty int) (text string) {
			text = fmt.Sprintf(`{"who": "Müller", "price": 1.10, "qty": %d}`, qty)
			for _, step := range steps {
				text = step(text)
			}
			return text
		}
		was, is := random.IntN(100), random.IntN(100)
		if got, err := rewrite(t, body(wrapped(was)), fmt.Sprint(".qty = ", is)); string(got.Body) != wrapped(is) || err != nil {
			t.Fatalf("%s: got %q (%v), want %q", content.Reader{}.Read(body(wrapped(was))).Steps(), got.Body, err, wrapped(is))
		}
	}
}

func TestBase64KeepsItsLines(t *testing.T) {
	inLines := func(text string) string {
		return string(bytes.Join(slices.Collect(slices.Chunk([]byte(encoded(text)), 8)), []byte("\r\n"))) + "\r\n"
	}
	if got, err := rewrite(t, body(inLines(`{"order":1,"n":2}`)), ".n = 300"); string(got.Body) != inLines(`{"order":1,"n":300}`) {
		t.Errorf("got %q, %v", got.Body, err)
	}
}

func TestATibrvMsgKeepsItsTypesIDsAndOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		trade := func(lots int64, legs ...tibrv.Field) backend.Message {
			field := tibrv.Int("lots", tibrv.TypeI16, lots)
			field.ID = 7
			data, _ := tibrv.Append(nil, slices.Concat(tibrv.Message{tibrv.String("who", "\xe4"), field, tibrv.Float("px", tibrv.TypeF32, 0.1)}, legs,
				tibrv.Message{tibrv.Opaque("sig", []byte{0, 0xff}), tibrv.Uint("ref", tibrv.TypeU64, 1<<64-1)}))
			return backend.Message{Body: data}
		}
		leg := func(n int64) tibrv.Field { return tibrv.Nested("leg", tibrv.Message{tibrv.Int("n", tibrv.TypeU8, n)}) }
		was, is := random.Int64N(30000), random.Int64N(30000)
		got, err := rewrite(t, trade(was, leg(1), leg(2), leg(3)), fmt.Sprintf(".lots = %d | del(.leg[0]) | .leg[1].n = 9", is))
		if !bytes.Equal(got.Body, trade(is, leg(2), leg(9)).Body) {
			t.Fatalf("got %s, %v", content.Reader{}.Read(got).Cell(200), err)
		}
		read := content.Reader{}.Read(got)
		if same, err := content.Tibrv.Encode(read, read.Tree.Value()); !bytes.Equal(same, got.Body) {
			t.Fatalf("unchanged, it became %q (%v)", same, err)
		}
		if _, err := rewrite(t, trade(was), ".lots = 40000"); !strings.Contains(backend.Tell(err), "lots: 40000 does not fit in I16") {
			t.Fatal(err)
		}
	}
}

// deadLetter is a JMS message in EBCDIC, behind a dead-letter header.
func deadLetter(domain, usr, text string) backend.Message {
	md := mq.NewDescriptor()
	md.Format, md.MsgID = mq.FormatDead, mq.ID{1}
	jms := mq.RFH2{Content: mq.Content{Format: mq.FormatString, Encoding: 273, CCSID: 37}, Folders: []string{"<mcd><Msd>" + domain + "</Msd></mcd>", usr}}
	dead := mq.DeadLetter{Reason: 2053, DestQ: "ORDERS", Content: mq.Content{Format: mq.FormatRFH2, Encoding: 273, CCSID: 500}}
	stored, _ := charmap.CodePage037.NewEncoder().Bytes([]byte(text))
	return mqmsg.FromMQ(md, slices.Concat(dead.Bytes(md.Encoding, md.CCSID), jms.Bytes(273, 500), stored))
}

func TestMQHeadersAndTheCharacterSetAreKept(t *testing.T) {
	const usr = "<usr><a>1</a></usr>"
	for _, c := range []struct{ domain, stored, jq, want string }{
		{"jms_text", `{"who":"a"}`, `.who = "Müller"`, `{"who":"Müller"}`},
		{"jms_map", `<map><elt name="n" dt='i2' >1</elt><elt name="s">&#65;</elt></map>`, `.n = 2 | .t = true`,
			`<map><elt name="n" dt='i2' >2</elt><elt name="s">&#65;</elt><elt name="t" dt='boolean'>true</elt></map>`},
		{"jms_stream", `<stream><elt>a</elt><elt dt='i4'>1</elt></stream>`, `del(.[0])`, `<stream><elt dt='i4'>1</elt></stream>`},
	} {
		if got, err := rewrite(t, deadLetter(c.domain, usr, c.stored), c.jq); !bytes.Equal(got.Body, deadLetter(c.domain, usr, c.want).Body) {
			t.Errorf("%s gave %s, %v", c.jq, content.Reader{}.Read(got).Data, err)
		}
	}
	for jq, why := range map[string]string{`.s = "東"`: "CCSID 37 has no", `.n = 70000`: "type i2"} {
		_, err := rewrite(t, deadLetter("jms_map", usr, `<map><elt name="n" dt='i2'>1</elt></map>`), jq)
		if err == nil || !strings.Contains(backend.Tell(err), why) {
			t.Errorf("%s: %v", jq, err)
		}
	}
}

func TestAttributesAreChangedInTheHeaderThatCarriesThem(t *testing.T) {
	change := Change{Set: []backend.Attribute{backend.TextAttribute("b", "new")}, Remove: []string{"a"}}
	plain := mq.NewDescriptor()
	plain.Format = mq.FormatDead
	dead := mq.DeadLetter{DestQ: "ORDERS", Content: mq.Content{Format: mq.FormatString, Encoding: 546, CCSID: 1208}}
	for want, message := range map[string]backend.Message{
		"b=new c=3": deadLetter("jms_text", "<usr><a>1</a><b>2</b><c>3</c></usr>", "hi"),
		"b=new":     mqmsg.FromMQ(plain, append(dead.Bytes(plain.Encoding, plain.CCSID), "hi"...)),
	} {
		changed, err := change.Apply(message)
		md, data, _, _ := mqmsg.ToMQ(changed)
		arrived := mqmsg.FromMQ(md, data)
		if got := content.AttributesLine(arrived); got != want || err != nil || md.Format != mq.FormatDead || string(content.Reader{}.Read(arrived).Data) != "hi" {
			t.Errorf("it arrives as %s with %q (%v), want %q", md.Format, got, err, want)
		}
	}
}

func TestADraftIsIndentedAndStoredAsItWas(t *testing.T) {
	for _, c := range []struct{ stored, draft, want string }{
		{encoded(`{"z":1.10,"n":"\u00fc1"}`), "{\n  \"z\": 1.10,\n  \"n\": \"ü1\"\n}", encoded(`{"z":2.10,"n":"\u00fc1"}`)},
		{`<a><b>1</b></a>`, "<a>\n  <b>1</b>\n</a>", `<a><b>2</b></a>`},
		{compressed(gzip.NewWriter)("line 1"), "line 1", compressed(gzip.NewWriter)("line 2")},
	} {
		draft, err := content.Reader{}.Read(body(c.stored)).Draft()
		if err != nil || string(draft.Text) != c.draft {
			t.Fatalf("%q is drafted as %q, %v", c.stored, draft.Text, err)
		}
		if got, err := draft.Body(bytes.Replace(draft.Text, []byte("1"), []byte("2"), 1)); string(got) != c.want {
			t.Errorf("%q is stored as %q, %v", c.stored, got, err)
		}
	}
}
