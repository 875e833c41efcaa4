package mqmsg

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// viaDump is what a message is after it was dumped and loaded.
func viaDump(t *testing.T, m backend.Message) (loaded backend.Message) {
	t.Helper()
	line, err := json.Marshal(m)
	if err != nil || json.Unmarshal(line, &loaded) != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return loaded
}

func TestBodyAndAttributesComeBack(t *testing.T) {
	want := backend.Message{Body: []byte("hello"), Attributes: []backend.Attribute{
		{Name: "s", Type: "String", Value: []byte("<a> & b")}, {Name: "n", Type: "Number.int", Value: []byte("7")},
		{Name: "f", Type: "Number", Value: []byte("1.5")}, {Name: "z", Type: "Binary.gz", Value: []byte{0, 0xff}},
		{Name: "i", Type: "Number.i4", Value: []byte("-1")},
	}}
	md, data, hasContext, err := ToMQ(want)
	got := FromMQ(md, data)
	if err != nil || hasContext || md.Format != mq.FormatRFH2 || string(got.Body) != "hello" || !reflect.DeepEqual(got.Attributes, want.Attributes) {
		t.Fatalf("got %q with %q (%v)", got.Body, got.Attributes, err)
	}
	if again, sameData, _, _ := ToMQ(viaDump(t, got)); again != md || !bytes.Equal(sameData, data) {
		t.Errorf("put again as %+v %q", again, sameData)
	}
}

func TestADeadLetterKeepsEverythingAndRevivesWithoutItsHeader(t *testing.T) {
	original := mq.Content{Format: mq.FormatRFH2, Encoding: mq.EncodingBigEndian, CCSID: 500}
	jms := mq.RFH2{Content: mq.Content{Format: mq.FormatString, Encoding: 273, CCSID: 500}, Folders: []string{"<mcd><Msd>jms_text</Msd></mcd>", "<usr><a>1</a></usr>"}}
	inner := append(jms.Bytes(original.Encoding, original.CCSID), 0xc8, 0x89)
	md := mq.NewDescriptor()
	md.Format, md.MsgID, md.UserIdentifier, md.Persistence = mq.FormatDead, mq.ID{1}, "app", mq.Persistent
	data := append(mq.DeadLetter{Reason: 2053, DestQ: "ORDERS", DestQMgr: "QM1", Content: original}.Bytes(md.Encoding, md.CCSID), inner...)

	dead := viaDump(t, FromMQ(md, data))
	if again, sameData, hasContext, err := ToMQ(dead); again != md || !bytes.Equal(sameData, data) || !hasContext || err != nil {
		t.Errorf("put again as %+v (%v)", again, err)
	}
	revived, queue, err := Revive(dead)
	setContent(&md, original)
	if again, sameData, _, _ := ToMQ(revived); again != md || !bytes.Equal(sameData, inner) || queue != "ORDERS@QM1" || err != nil {
		t.Errorf("revived as %+v for %s (%v)", again, queue, err)
	}
	if reason := dead.Details.Get(ReasonDetail).String(); reason != "2053 MQRC_Q_FULL" {
		t.Errorf("reason %q", reason)
	}
}

func TestAPropertyThatOnlyClaimsToBeHexShowsWhole(t *testing.T) {
	md := mq.NewDescriptor()
	data := mq.RFH2{Content: md.Content(), Folders: []string{"<usr><a dt='bin.hex'>41zz</a></usr>"}}.Bytes(md.Encoding, md.CCSID)
	md.Format = mq.FormatRFH2
	got := FromMQ(md, data)
	if want := []backend.Attribute{backend.TextAttribute("a", "41zz")}; !reflect.DeepEqual(got.Attributes, want) {
		t.Errorf("got %q, want %q", got.Attributes, want)
	}
	if _, again, _, err := ToMQ(got); !bytes.Equal(again, data) {
		t.Errorf("put again as %q (%v)", again, err)
	}
}

func TestAnRFH2WithXMLAttributesStaysOn(t *testing.T) {
	md := mq.NewDescriptor()
	data := mq.RFH2{Content: md.Content(), Folders: []string{`<usr><route path="in/eu">7</route></usr>`}}.Bytes(md.Encoding, md.CCSID)
	md.Format = mq.FormatRFH2
	if _, again, _, err := ToMQ(FromMQ(md, data)); err != nil || string(again) != string(data) {
		t.Errorf("it is put as %q (%v)", again, err)
	}
}
