package search

import (
	"testing"

	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

func TestASearchSeesTheConvertedBodyBehindMQHeaders(t *testing.T) {
	text, err := mq.EncodeText(273, 0, `{"city":"Köln","total":120}`)
	if err != nil {
		t.Fatal(err)
	}
	header := mq.DeadLetter{Reason: mq.ReasonQueueFull, DestQ: "ORDERS", Content: mq.Content{Format: mq.FormatString, CCSID: 273}}
	md := mq.NewDescriptor()
	md.Format, md.CCSID = mq.FormatDead, 500
	message := mqmsg.FromMQ(md, append(header.Bytes(md.Encoding, md.CCSID), text...))
	for _, c := range []struct {
		grep, jq string
		want     bool
	}{
		{grep: `^\{"city":"Köln"`, want: true},
		{grep: "Bonn"},
		{jq: ".total > 100", want: true},
		{jq: ".total > 200"},
		{jq: `$message.details.dead_letter_reason | test("Q_FULL")`, want: true},
	} {
		query, err := Compile(c.grep, c.jq)
		if err != nil || passes(t, query, message) != c.want {
			t.Errorf("%+v: wrong match, or %v", c, err)
		}
	}
}
