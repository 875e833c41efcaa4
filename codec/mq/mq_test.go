package mq

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// The messages built here are our reading of IBM's documentation. Recorded ones are in recorded_test.go.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func described(format string, encoding, ccsid int32) Descriptor {
	md := NewDescriptor()
	md.Format, md.Encoding, md.CCSID = format, encoding, ccsid
	return md
}

func descriptorBytes(md Descriptor, version, encoding, ccsid int32) []byte {
	w := structMD.start(version, encoding, ccsid)
	md.layout(w, version)
	return w.data
}

func TestDescriptorFieldsLieAtTheirOffsets(t *testing.T) {
	md := described(FormatString, 546, 819)
	md.MsgID, md.ReplyToQ, md.UserIdentifier, md.PutApplName = ID{'I', 'D'}, "REPLY", "zoë", "app"
	md.PutDate, md.PutTime, md.GroupID, md.OriginalLength = "20260102", "09301550", ID{'G'}, 7
	data := md.Bytes()
	equal(t, len(data), 364)
	for at, want := range map[int]string{
		0: "MD  \x02\x00", 32: "MQSTR   ", 48: "ID", 100: "REPLY ", 196: "zoë ", 276: "app ", 304: "2026010209301550", 324: "G", 360: "\x07",
	} {
		equal(t, string(data[at:at+len(want)]), want)
	}
	equal(t, must(ParseDescriptor(data)), md)
	equal(t, md.PutAt(), time.Date(2026, 1, 2, 9, 30, 15, 5e8, time.UTC))

	old := descriptorBytes(md, 1, EncodingBigEndian, 500)
	equal(t, len(old), 324)
	md.GroupID, md.OriginalLength = ID{}, -1
	equal(t, must(ParseDescriptor(old)), md)
	_, err := ParseDescriptor(data[:340])
	refused(t, err, "bad message descriptor")
}

func TestIDs(t *testing.T) {
	id := ID{0xAB, 23: 1}
	equal(t, must(ParseID("ID:"+strings.ToUpper(id.String()))), id)
	_, err := ParseID("ab")
	refused(t, err, "48 hex digits")
}

func TestReasonsHaveNamesAndHints(t *testing.T) {
	for _, r := range []Reason{
		2003, 2009, 2010, 2016, 2018, 2024, 2030, 2031, 2033, 2035, 2042, 2045, 2051, 2053, 2055, 2056, 2058, 2059, 2079, 2080, 2082,
		2085, 2087, 2101, 2102, 2110, 2119, 2161, 2189, 2195, 2381, 2393, 2429, 2537, 2538, 2540, 2543, 3008, 3065, 4001, 258, 265, 271,
	} {
		if r.Name() == "" || r.Hint() == "" {
			t.Errorf("%d lacks a name or a hint", r)
		}
	}
	equal(t, Reason(258).String(), "258 MQFB_EXPIRATION")
	equal(t, Reason(70000).String(), "70000")
}

// chain is a transmission header, a dead-letter header and an RFH2 in front of a JMS map.
func chain(encoding, ccsid int32) []byte {
	w := structXQH.start(1, encoding, ccsid)
	queue, manager := "FAR", "QM2"
	w.text(&queue, 48)
	w.text(&manager, 48)
	return slices.Concat(w.data, descriptorBytes(described(FormatDead, encoding, ccsid), 1, encoding, ccsid),
		DeadLetter{Reason: ReasonQueueFull, DestQ: "A.B", Content: Content{FormatRFH2, encoding, ccsidInherit}}.Bytes(encoding, ccsid),
		RFH2{Content: Content{FormatString, encoding, ccsidInherit}, Folders: []string{"<mcd><Msd>jms_map</Msd></mcd>"}}.Bytes(encoding, ccsid),
		must(EncodeText(ccsid, encoding, `<map><elt name="id" dt='i4'>1</elt><elt name="who">Zoë &lt;</elt><elt name="ok" dt='boolean'>1</elt></map>`)))
}

func TestAChainReadsInEveryByteOrderAndCharacterSet(t *testing.T) {
	for _, encoding := range []int32{EncodingBigEndian, EncodingLittleEndian} {
		for _, ccsid := range append(allCCSIDs(), CCSIDUTF8) {
			// Headers take a byte a character, and these hold an ë.
			if _, err := EncodeText(ccsid, encoding, "ë"); err != nil || multibyteSets()[ccsid] != nil {
				continue
			}
			data := chain(encoding, ccsid)
			r := Read(described(DetectFormat(data), encoding, ccsid), data, 0)
			if r.Problem != nil || len(r.Headers) != 3 {
				t.Fatalf("encoding %d, CCSID %d: %d headers, %v", encoding, ccsid, len(r.Headers), r.Problem)
			}
			dead, _ := r.DeadLetter()
			equal(t, r.Headers[0].(Transmission).RemoteQ+" "+dead.DestQ+" "+dead.Reason.Name(), "FAR A.B MQRC_Q_FULL")
			equal(t, r.Content, Content{FormatString, encoding, ccsid})
			equal(t, fmt.Sprint(r.Kind, r.Fields), "JMS map[{id (i4) 1 []} {who Zoë < []} {ok (boolean) 1 []}]")
		}
	}
}

func TestAnEBCDICDeadLetterIsReadThoughItsDescriptorSaysOtherwise(t *testing.T) {
	header := DeadLetter{Reason: ReasonPutInhibited, DestQ: "QL.A", Content: Content{FormatString, 785, 1047}}
	data := append(header.Bytes(785, 37), 0xAD, 0xBD)
	equal(t, data[:16], []byte{0xC4, 0xD3, 0xC8, 0x40, 0, 0, 0, 1, 0, 0, 0x08, 0x03, 0xD8, 0xD3, 0x4B, 0xC1})
	r := Read(described(FormatDead, 546, 1208), data, 0)
	equal(t, r.Headers, []Header{header})
	equal(t, string(r.Data), "[]")
	equal(t, string(Read(described(FormatDead, 785, 37), data, 37).Data), "Ý¨")
}

func TestDamageLeavesTheHeadersBeforeItAndTheRestAsBytes(t *testing.T) {
	data := chain(546, 819)[:428+172+40]
	m, err := Unwrap(described(FormatTransmit, 546, 819), data)
	refused(t, err, "bad RFH2 header: it claims 72 bytes of the 40")
	equal(t, len(m.Headers), 2)
	equal(t, m.Body, data[600:])

	endless := bytes.Repeat(RFH2{Content: Content{Format: FormatRFH2}}.Bytes(546, 819), 100)
	_, err = Unwrap(described(FormatRFH2, 546, 819), endless)
	refused(t, err, "more than 64 headers")
}

func TestPropertiesComeBackAsWritten(t *testing.T) {
	properties := []Property{{Name: "a.b", Value: " <&>\r\n "}, {Name: "n", Type: "i8", Value: "7"}, {Name: "é"}, {Name: "none", Null: true}}
	data := RFH2{Folders: []string{must(BuildFolder("usr", properties))}}.Bytes(EncodingBigEndian, 1208)
	equal(t, len(data)%4, 0)
	header, _, err := ParseRFH2(data, 1208)
	equal(t, err, nil)
	equal(t, must(header.Properties("usr")), properties)
	for _, bad := range []Property{{Name: "a><b"}, {Name: "1a"}, {Name: "a", Value: "\x00"}, {Name: "a", Value: "\xff"}, {Name: "a", Type: "'"}} {
		_, err := BuildFolder("usr", []Property{bad})
		refused(t, err, "property")
	}
	equal(t, must(ParseFolder("<f><a><b>1</b></a></f>")), []Property{{Name: "a.b", Value: "1"}})
	_, err = ParseFolder(strings.Repeat("<a>", 100))
	refused(t, err, "nest deeper than 32")
}

func TestJMSBodies(t *testing.T) {
	equal(t, must(ParseJMSBody("<stream><elt dt='i4'>1</elt><elt xsi:nil='true'/><elt dt='bin.hex'>00FF</elt></stream>")),
		[]Property{{Type: "i4", Value: "1"}, {Null: true}, {Type: "bin.hex", Value: "00FF"}})
	equal(t, must(ParseJMSBody("<map><id dt='i4'>1</id></map>")), []Property{{Name: "id", Type: "i4", Value: "1"}})
	equal(t, must(ParseJMSBody("<map></map>")), nil)
	_, err := ParseJMSBody("<map><elt>")
	refused(t, err, "unexpected EOF")
}

var everyParameter = PCF{Type: PCFEvent, Version: 3, Command: 99, Control: PCFLast, Reason: ReasonCommandPCF, Parameters: Parameters{
	IntParameter(3, -1), StringParameter(2016, "Zoë"),
	{Type: ParamIntList, ID: 1, Ints: []int64{1, -2}},
	{Type: ParamStringList, ID: 2, Strings: []string{"a", "", "bcd"}},
	{Type: ParamBytes, ID: 7001, Bytes: []byte{1, 2, 3}},
	{Type: ParamGroup, ID: 8001, Group: Parameters{
		{Type: ParamIntFilter, ID: 3, Operator: 4, Ints: []int64{9}},
		{Type: ParamStringFilter, ID: 2013, Operator: 18, Strings: []string{"x*"}},
		{Type: ParamBytesFilter, ID: 7002, Operator: 2, Bytes: []byte{4}},
	}},
	{Type: ParamInt64, ID: 4, Ints: []int64{1 << 40}},
	{Type: ParamInt64List, ID: 5, Ints: []int64{-1 << 40, 2}},
	{Type: 99, ID: 6, Bytes: []byte{1, 2, 3, 4}},
}}

func TestPCFComesBackAsWrittenAndIsRefusedWhenCut(t *testing.T) {
	for _, encoding := range []int32{EncodingBigEndian, EncodingLittleEndian} {
		for _, ccsid := range []int32{1208, 500} {
			data := everyParameter.Bytes(encoding, ccsid)
			equal(t, must(ParsePCF(data, 819)), everyParameter)
			for size := range data {
				_, err := ParsePCF(data[:size], ccsid)
				refused(t, err, "bad PCF")
			}
		}
	}
}

func TestEventSeverities(t *testing.T) {
	for qualifier, want := range map[int32]Severity{7: Info, 8: Error, 9: Warn} {
		equal(t, DescribeEvent(PCF{Reason: ReasonChannelStopped, Parameters: Parameters{IntParameter(1020, qualifier)}}).Severity, want)
	}
	equal(t, DescribeEvent(PCF{Reason: 9999}), Event{"REASON_9999", Warn, "the queue manager reported 9999", []Field{leaf("reason", "9999")}})
}
