package node_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/formats"
	"qdesk/nodes/node"
)

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(text))
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestConversions(t *testing.T) {
	reader := content.Reader{Formats: formats.New(map[string]formats.Settings{"row": {Type: "csv", Columns: []string{"a", "b"}}}, "")}
	reader.Formats = append(reader.Formats, &content.Format{Name: "any", Check: func(*content.Content) error { return nil }})
	parse := func(name node.Syntax) node.Settings {
		return node.Settings{Kind: node.Input, Parse: name, Deliver: "json"}
	}
	out := func(encode, validate node.Syntax) node.Settings {
		return node.Settings{Kind: node.Output, Encode: encode, Validation: validate}
	}
	const envelope = `{"Type":"Notification","MessageId":"1","TopicArn":"arn:aws:sns:eu-west-1:1:t","Message":"x"}`
	for name, c := range map[string]struct {
		settings node.Settings
		// With safe, the body is refused, and want is in the quote.
		body, want, safe string
	}{
		"a format's value":          {parse("row"), "1,2", `{"a":"1","b":"2"}`, ""},
		"a format inside gzip":      {parse("ROW"), gzipped(t, "1,2"), `{"a":"1","b":"2"}`, ""},
		"a body that fits, as is":   {node.Settings{Kind: node.Input, Parse: "row"}, gzipped(t, "1,2"), gzipped(t, "1,2"), ""},
		"a misfit":                  {parse("row"), "1", "column b, byte 1", "the body does not fit CSV row"},
		"a body past a limit":       {parse("any"), gzipped(t, strings.Repeat(" ", content.MaxInflated+1)), "inflates past", "the body does not fit any"},
		"strings are not guessed":   {parse("any"), `{"a":"{\"b\":1.10}"}`, `{"a":"{\"b\":1.10}"}`, ""},
		"XML in Latin-1":            {parse(node.XML), "<?xml version='1.0' encoding='ISO-8859-1'?><a b='1'>\xe9</a>", `{"a":{"@b":"1","#text":"é"}}`, ""},
		"XML in UTF-16":             {parse(node.XML), "\xff\xfe<\x00a\x00/\x00>\x00", `{"a":""}`, ""},
		"JSON in UTF-16":            {parse(node.JSON), "\xff\xfe[\x00]\x00", "[]", ""},
		"JSON keeps an envelope":    {parse(node.JSON), envelope, envelope, ""},
		"a word looks in no gzip":   {parse(node.JSON), gzipped(t, "{}"), "after 1 bytes", "the body is not well-formed json"},
		"XML's names stay unlogged": {parse(node.XML), "<hush></a>", "hush", "the body is not well-formed xml"},
		"encoding":                  {out("row", ""), `{"b":1.10,"a":"x,y"}`, `"x,y",1.10`, ""},
		"encoding from gzip":        {out("row", ""), gzipped(t, `{"a":1,"b":2}`), "1,2", ""},
		"encoding XML":              {out(node.XML, ""), `{"r":{"z":1,"a":2}}`, "<r><z>1</z><a>2</a></r>", ""},
		"encoding an unknown field": {out("row", ""), `{"hush":1}`, "hush", "the body cannot be encoded as CSV row"},
		"encoding text":             {out("row", ""), "1,2", "not JSON", "the body cannot be encoded as CSV row"},
		"validating":                {out("", "row"), "1,2\r\n", "1,2\r\n", ""},
		"validating the encoded":    {out(node.XML, "row"), `{"r":1}`, "row 1", "the body does not fit CSV row"},
	} {
		t.Run(name, func(t *testing.T) {
			conversion, err := c.settings.Conversion(reader)
			if err != nil {
				t.Fatal(err)
			}
			convert := conversion.Unpack
			if c.settings.Kind == node.Output {
				convert = conversion.Pack
			}
			body, err := convert(backend.Message{Body: []byte(c.body)})
			if c.safe == "" && (err != nil || string(body) != c.want) {
				t.Errorf("got %q, %v; want %q", body, err, c.want)
			}
			if c.safe != "" && (backend.KindOf(err) != backend.Invalid || err.Error() != c.safe || !strings.Contains(backend.Tell(err), c.want)) {
				t.Errorf("got %#v; want %q, quoting %q", err, c.safe, c.want)
			}
		})
	}
}

func TestATibrvMsgNeedsNoFormatOfTheSettings(t *testing.T) {
	const document = `{"lots":4812,"who":"Müller"}`
	out, outErr := node.Settings{Kind: node.Output, Encode: "tibrv"}.Conversion(content.Reader{})
	in, inErr := node.Settings{Kind: node.Input, Parse: "tibrv", Deliver: "json"}.Conversion(content.Reader{})
	sent, packErr := out.Pack(backend.Message{Body: []byte(document)})
	got, err := in.Unpack(backend.Message{Body: sent})
	if err = errors.Join(outErr, inErr, packErr, err); err != nil || string(got) != document {
		t.Errorf("got %s, %v", got, err)
	}
}
