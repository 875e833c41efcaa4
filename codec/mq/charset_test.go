package mq

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
)

func allCCSIDs() (known []int32) {
	for ccsid := range int32(1 << 16) {
		if codePages()[ccsid] != nil || multibyteSets()[ccsid] != nil {
			known = append(known, ccsid)
		}
	}
	return known
}

// Each line of the file is what IBM's own table in ICU 72 gives for the bytes 0 to 255.
func TestOurEBCDICTablesAgreeWithICU(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/ebcdic.txt")))), "\n")
	equal(t, len(lines), 2*len(nationalPages()))
	for _, line := range lines {
		var ccsid int32
		var want string
		must(fmt.Sscan(line, &ccsid, &want))
		for b := range 256 {
			text := must(DecodeText(ccsid, 0, []byte{byte(b)}))
			if got := fmt.Sprintf("%04x", []rune(text)[0]); got != want[4*b:4*b+4] {
				t.Errorf("CCSID %d, byte %02X: U+%s, want U+%s", ccsid, b, got, want[4*b:4*b+4])
			}
			if back := must(EncodeText(ccsid, 0, text)); back[0] != byte(b) {
				t.Errorf("CCSID %d, byte %02X comes back as %02X", ccsid, b, back)
			}
		}
	}
}

func TestTextInEachCharacterSet(t *testing.T) {
	for _, c := range []struct {
		ccsid, encoding int32
		text, data      string
	}{
		{1208, 0, "é", "\xc3\xa9"}, {819, 0, "é", "\xe9"}, {1252, 0, "€", "\x80"}, {437, 0, "¥", "\x9d"}, {850, 0, "Ø", "\x9d"},
		{37, 0, "[]!|^", "\xba\xbb\x5a\x4f\xb0"}, {500, 0, "[]!|^", "\x4a\x5a\x4f\xbb\x5f"}, {1047, 0, "[]!|^", "\xad\xbd\x5a\x4f\x5f"},
		{367, 0, "a", "a"}, {862, 0, "שלום", "\x99\x8c\x85\x8d"}, {923, 0, "€", "\xa4"}, {5346, 0, "Łę", "\xa3\xea"},
		{943, 0, "東京ｱ", "\x93\x8c\x8b\x9e\xb1"}, {954, 0, "東京", "\xc5\xec\xb5\xfe"}, {5054, 0, "東京", "\x1b$BEl5~\x1b(B"},
		{1386, 0, "订单", "\xb6\xa9\xb5\xa5"}, {1392, 0, "😀", "\x94\x39\xfc\x36"}, {950, 0, "許", "\xb3\x5c"},
		{970, 0, "한", "\xc7\xd1"}, {1363, 0, "갂", "\x81\x41"}, {1202, EncodingBigEndian, "a", "a\x00"}, {1232, 0, "a", "\x00\x00\x00a"},
		{1140, 0, "€", "\x9f"}, {1200, EncodingBigEndian, "a😀", "\x00a\xd8\x3d\xde\x00"}, {1200, EncodingLittleEndian, "a", "a\x00"},
	} {
		if must(DecodeText(c.ccsid, c.encoding, []byte(c.data))) != c.text || !bytes.Equal(must(EncodeText(c.ccsid, c.encoding, c.text)), []byte(c.data)) {
			t.Errorf("CCSID %d: %q is not % X", c.ccsid, c.text, c.data)
		}
	}
	equal(t, must(DecodeText(1200, EncodingBigEndian, []byte("\xff\xfea\x00"))), "a")
	_, err := EncodeText(37, 0, "€")
	refused(t, err, "CCSID 37 has no '€'")
	for ccsid, lacking := range map[int32]string{367: "é", 943: "한", 970: "갂", 1383: "許", 950: "䏰", 5054: "ü"} {
		_, err = EncodeText(ccsid, 0, "a"+lacking)
		refused(t, err, fmt.Sprintf("CCSID %d has no '%s'", ccsid, lacking))
	}
	_, err = DecodeText(930, 0, nil)
	refused(t, err, "CCSID 930 is not one of")
}

func TestEveryCharacterSetCarriesPlainText(t *testing.T) {
	for _, ccsid := range allCCSIDs() {
		const text = `{"order": [7]}`
		equal(t, must(DecodeText(ccsid, 0, must(EncodeText(ccsid, 0, text)))), text)
	}
}

func TestTheLaterByteOfACharacterIsNoLetterBesideHex(t *testing.T) {
	for ccsid, data := range map[int32]string{943: "a\x95\x5cb\x95", 950: "a\xb3\x5cb\xb3", 1386: "a\x81\x41b\x81"} {
		equal(t, string(Content{CCSID: ccsid}.Characters([]byte(data))), "a..b.")
	}
	equal(t, string(Content{CCSID: 5054}.Characters([]byte("a\x1b$BEl\x1b(Bb"))), "a........b")
}

func TestAChangeNeverAltersOtherCharacters(t *testing.T) {
	plain := Read(described(FormatString, 546, 943), []byte("\x93\x8c 1"), 0)
	equal(t, string(must(plain.Store([]byte("東 2")))), "\x93\x8c 2")
	// The first is one of two codes for a character, and the second is none.
	for ccsid, body := range map[int32]string{943: "\x87\x90 1", 1392: "\xff 1"} {
		reading := Read(described(FormatString, 546, ccsid), []byte(body), 0)
		_, err := reading.Store(bytes.ReplaceAll(reading.Data, []byte("1"), []byte("2")))
		refused(t, err, "would not be written again")
	}
}
