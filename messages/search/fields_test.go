package search

import (
	"errors"
	"math"
	"testing"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/jsondoc"
	"qdesk/codec/mq"
	"qdesk/codec/tibrv"
	"qdesk/messages/content"
)

func rendezvous(t *testing.T, fields ...tibrv.Field) backend.Message {
	t.Helper()
	body, err := tibrv.Append(nil, fields)
	if err != nil {
		t.Fatal(err)
	}
	return backend.Message{Body: body}
}

func TestFiltersReadFieldsAndTheTextUnderThem(t *testing.T) {
	trade := rendezvous(t,
		tibrv.Int("total", tibrv.TypeI32, 120), tibrv.Uint("id", tibrv.TypeU64, math.MaxUint64), tibrv.Bool("open", true),
		tibrv.String("leg", "buy"), tibrv.String("leg", "sell"), tibrv.Float("rate", tibrv.TypeF64, math.Inf(1)),
		tibrv.Nested("who", tibrv.Message{tibrv.String("name", "Ada")}),
		tibrv.Array("lots", tibrv.TypeU16Array, tibrv.Uint("", tibrv.TypeU16, 7)),
	)
	jms := func(domain, body string) backend.Message {
		md := mq.NewDescriptor()
		md.Format = mq.FormatRFH2
		header := mq.RFH2{
			Content: mq.Content{Format: mq.FormatString, Encoding: md.Encoding, CCSID: md.CCSID},
			Folders: []string{"<mcd><Msd>" + domain + "</Msd></mcd>"},
		}
		return mqmsg.FromMQ(md, append(header.Bytes(md.Encoding, md.CCSID), body...))
	}
	jmsMap := jms("jms_map", `<map><elt name="id" dt='i4'>1</elt><elt name="who">Zoë &lt;</elt><elt name="ok" dt='boolean'>1</elt></map>`)
	for _, c := range []struct {
		message  backend.Message
		grep, jq string
		want     bool
	}{
		{trade, "", `.total == 120 and .open == true and .who.name == "Ada" and .lots == [7]`, true},
		{trade, "", `.leg == ["buy", "sell"] and (.id | tostring) == "18446744073709551615"`, true},
		{trade, "", `.total == 121`, false},
		{trade, "", `.total != 120`, false},
		{trade, "", `(.total? // 0) < 5`, false},
		{trade, "", `contains("Ada")`, true},
		{trade, "120", "", true},
		{trade, "total=120", "", true},
		{trade, "Ada\x00", "", true},
		{trade, "121", "", false},
		{backend.Message{Body: []byte("<a>1</a>")}, "", `startswith("<a>")`, true},
		{jmsMap, `^\{"id":1,"who":"Zoë <","ok":true\}$`, `. == {"id":1,"ok":true,"who":"Zoë <"}`, true},
		{jmsMap, "", `type == "string"`, false},
		{jms("jms_stream", `<stream><elt dt='i4'>1</elt><elt>a</elt></stream>`), "", `. == [1, "a"]`, true},
	} {
		query, err := Compile(c.grep, c.jq)
		if err != nil || passes(t, query, c.message) != c.want {
			t.Fatalf("%q, %q: wrong match, or %v", c.grep, c.jq, err)
		}
		if query.program != nil {
			query.program.inlineBytes = -1
			if passes(t, query, c.message) != c.want {
				t.Errorf("%q: a worker disagrees", c.jq)
			}
		}
	}
}

func TestFieldsPastTheLimitAreNoSilentMiss(t *testing.T) {
	crowded := &content.Format{Name: "crowded", Decode: func(*content.Content) (*content.Node, error) {
		return &content.Node{Kind: content.List, Len: 1000 * jsondoc.MaxValues, Child: func(int) content.Node { return content.Node{} }}, nil
	}}
	for _, filter := range [][2]string{{"absent", ""}, {"", ".[0] == 1"}} {
		query, _ := Compile(filter[0], filter[1])
		if _, err := query.Test(content.Reader{As: crowded}.Read(backend.Message{Body: []byte("x")}), nil); !errors.Is(err, ErrBodyPastLimit) {
			t.Errorf("%q gave %v", filter, err)
		}
	}
}
