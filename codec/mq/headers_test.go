package mq

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func sample(name string) []byte { return must(os.ReadFile("testdata/" + name + ".bin")) }

func readAlone(data []byte) Reading {
	return Read(described(DetectFormat(data), 546, CCSIDUTF8), data, 0)
}

func fieldLines(fields []Field) (lines []string) {
	for _, field := range fields {
		lines = append(append(lines, strings.TrimSpace(field.Name+": "+field.Value)), fieldLines(field.Children)...)
	}
	return lines
}

func shows(t *testing.T, r Reading, body string, want ...string) {
	t.Helper()
	equal(t, r.Problem, nil)
	equal(t, string(r.Data), body)
	lines := fieldLines(r.HeaderFields())
	for _, line := range want {
		if !slices.Contains(lines, line) {
			t.Errorf("%q is not among %q", line, lines)
		}
	}
}

func TestReportedMessagesAreRead(t *testing.T) {
	shows(t, readAlone(sample("cp862")), "order 7 שלום", "reason: 2053 MQRC_Q_FULL")
	shows(t, readAlone(sample("gbk")), "订单 7 失败", "queue: APP.IN")
	shows(t, readAlone(sample("iih")), "TRAN1   ACCOUNT 0042",
		"IMS header:", "commit_mode: 0 commit then send", "followed_by: MQIMSVS, encoding 785, CCSID 500")
	shows(t, readAlone(sample("rfh1")), "price 7", "RFH header:", "MQPSCommand: Publish", "MQPSTopic: prices/eu")
	shows(t, readAlone(sample("rfh2-attributes")), `<order id="7"/>`,
		"route: 7", `route (XML attributes): xmlns:a="http://example.com/a/b" path="in/eu"`)
}

// cicsHeader is laid out by the offsets of cmqc.h, not by the parser's list.
func cicsHeader(version, encoding, ccsid int32) []byte {
	data := make([]byte, 164+16*(version-1))
	for at, text := range map[int]string{0: "CIH ", 20: "MQSTR   ", 88: "ASRA", 92: "PASSWORD", 124: "CKBP"} {
		copy(data[at:], must(EncodeText(ccsid, 0, text)))
	}
	for at, n := range map[int]int32{4: version, 8: int32(len(data)), 32: 5, 44: 0x111, 52: 1, 168: 12} {
		if at < len(data) {
			orderOf(encoding).PutUint32(data[at:], uint32(n))
		}
	}
	return data
}

func TestCICSHeader(t *testing.T) {
	want := []string{"return_code: application abend", "abend_code: ASRA", "transaction: CKBP", "link_type: program", "unit_of_work: only"}
	shows(t, readAlone(append(cicsHeader(1, 546, 819), "PAYROLL 7"...)), "PAYROLL 7", want...)
	reading := Read(described(FormatCICS, 785, 273), append(cicsHeader(2, 785, 273), 0x4A), 0)
	shows(t, reading, "Ä", append(want, "error_offset: 12", "authenticator: (given)")...)
	refused(t, readAlone(cicsHeader(2, 546, 819)[:170]).Problem, "bad CICS header: it claims 180 bytes of the 170")
	// The body is not guessed to be in the set that served for the header.
	refused(t, Read(described(FormatCICS, 785, 930), cicsHeader(2, 785, 500), 0).Problem, "CCSID 930")
}

func TestIMSSegmentsAreLinesAndKeepTheirFlags(t *testing.T) {
	read := func(body string) Reading { return Read(described(FormatSegments, 273, 819), []byte(body), 0) }
	two := read("\x00\x06\x03\x00ab\x00\x05\x00\x01\xe9")
	shows(t, two, "ab\né")
	equal(t, string(must(two.Store([]byte("abc\né\nd")))), "\x00\x07\x03\x00abc\x00\x05\x00\x01\xe9\x00\x05\x00\x00d")
	one := read("\x00\x07\x00\x00a\nb")
	equal(t, string(must(one.Store([]byte("a\nbc")))), "\x00\x08\x00\x00a\nbc")
	_, err := one.Store(make([]byte, 1<<15))
	refused(t, err, "at most 32767")
	unclear := read("\x00\x07\x00\x00a\nb\x00\x05\x00\x00c")
	_, err = unclear.Store([]byte("a\nb\nd"))
	refused(t, err, "would not be written again")
	refused(t, read("\x00\x05\x00\x00a\x00\x09\x00\x00b").Problem, "bad IMS segment 2: it claims 9 bytes of the 5")
	refused(t, read("\x00\x00\x00\x00").Problem, "bad IMS segment 1")
}

func TestRFHNamesAndValuesMayBeQuoted(t *testing.T) {
	field := RFH{NameValues: `Words  "he said ""hi""" Empty "" odd`}.Field()
	equal(t, fieldLines(field.Children[:3]), []string{`Words: he said "hi"`, "Empty:", "unpaired: odd"})
}

func TestAChangeKeepsXMLAttributes(t *testing.T) {
	md := described(FormatRFH2, 546, CCSIDUTF8)
	data := RFH2{Folders: []string{`<usr v='1'><g id="x"><a dt='i4' path="in/eu">7</a></g><b k='y'/></usr>`}}.Bytes(546, CCSIDUTF8)
	shows(t, Read(md, data, 0), "", "usr (XML attributes): v='1'", `g (XML attributes): id="x"`, `g.a (XML attributes): path="in/eu"`)
	changed := must(ChangeProperties(md, data, "usr", func(p Property) bool { return p.Name == "g.a" },
		[]Property{{Name: "g.a", Value: "eight"}, {Name: "c", Value: "9"}}))
	header, _, _ := ParseRFH2(changed, CCSIDUTF8)
	equal(t, header.Folders, []string{`<usr v='1'><g id="x"><a path="in/eu">eight</a></g><b k='y'/><c>9</c></usr>`})
}

func TestANewPropertyGoesBetweenDeadLetterAndBridgeHeader(t *testing.T) {
	md := described(FormatDead, 785, 500)
	changed := must(ChangeProperties(md, sample("iih"), "usr", func(Property) bool { return false }, []Property{{Name: "a", Value: "1"}}))
	reading := Read(md, changed, 0)
	shows(t, reading, "TRAN1   ACCOUNT 0042", "a: 1")
	equal(t, reading.Headers[1].Next().Format, FormatIMS)
}

func TestADescriptorKeepsBytesThatAreNoText(t *testing.T) {
	md := NewDescriptor()
	md.ApplIdentityData, md.ApplOriginData, md.PutApplName = "\xc1\x00\xc2", "\x00\x00\x00\x01", "caf\xe9"
	equal(t, must(ParseDescriptor(md.Bytes())), md)
}
