package mq

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Special and well-known CCSIDs.
const (
	// CCSIDInherit in a header says that what follows is in the header's own character set.
	CCSIDInherit = -2
	// CCSIDQueueManager is the queue manager's own set, which the bytes do not name. It is read as UTF-8.
	CCSIDQueueManager = 0
	CCSIDUTF16        = 1200

	ccsidLatin1 = 819
	ccsidEBCDIC = 500
)

// codePage is a character set of one byte a character.
type codePage struct {
	runes [256]rune
	bytes map[rune]byte
}

func newCodePage(base *charmap.Charmap, changes map[byte]rune) *codePage {
	page := &codePage{bytes: make(map[rune]byte, 256)}
	for i := range page.runes {
		r, changed := changes[byte(i)]
		if !changed {
			r = base.DecodeByte(byte(i))
		}
		page.runes[i] = r
		if r != utf8.RuneError {
			page.bytes[r] = byte(i)
		}
	}
	return page
}

// x/text lacks 273 and 500. Both are 37 with some characters moved.
var codePages = sync.OnceValue(func() map[int32]*codePage {
	return map[int32]*codePage{
		819:  newCodePage(charmap.ISO8859_1, nil),
		1252: newCodePage(charmap.Windows1252, nil),
		437:  newCodePage(charmap.CodePage437, nil),
		850:  newCodePage(charmap.CodePage850, nil),
		37:   newCodePage(charmap.CodePage037, nil),
		1047: newCodePage(charmap.CodePage1047, nil),
		1140: newCodePage(charmap.CodePage1140, nil),
		500: newCodePage(charmap.CodePage037, map[byte]rune{
			0x4A: '[', 0x4F: '!', 0x5A: ']', 0x5F: '^', 0xB0: '¢', 0xBA: '¬', 0xBB: '|',
		}),
		273: newCodePage(charmap.CodePage037, map[byte]rune{
			0x43: '{', 0x4A: 'Ä', 0x4F: '!', 0x59: '~', 0x5A: 'Ü', 0x5F: '^', 0x63: '[', 0x6A: 'ö',
			0x7C: '§', 0xA1: 'ß', 0xB0: '¢', 0xB5: '@', 0xBA: '¬', 0xBB: '|', 0xC0: 'ä',
			0xCC: '¦', 0xD0: 'ü', 0xDC: '}', 0xE0: 'Ö', 0xEC: '\\', 0xFC: ']',
		}),
	}
})

// CCSIDs lists the character sets that DecodeText and EncodeText know.
func CCSIDs() []int32 {
	return append([]int32{CCSIDUTF8, CCSIDUTF16}, slices.Sorted(maps.Keys(codePages()))...)
}

func isUTF8(ccsid int32) bool { return ccsid == CCSIDUTF8 || ccsid == CCSIDQueueManager }

// IsUTF16 counts 13488 and 17584 too: they are older names for parts of it, which RFH2 folders may use.
func IsUTF16(ccsid int32) bool { return ccsid == CCSIDUTF16 || ccsid == 13488 || ccsid == 17584 }

// IsEBCDIC reports whether a character set is one of the known EBCDIC ones.
func IsEBCDIC(ccsid int32) bool {
	page := codePages()[ccsid]
	return page != nil && page.runes[0x40] == ' '
}

// CheckCCSID refuses a character set that DecodeText and EncodeText do not know.
func CheckCCSID(ccsid int32) error {
	if isUTF8(ccsid) || IsUTF16(ccsid) || codePages()[ccsid] != nil {
		return nil
	}
	return fmt.Errorf("CCSID %d is not one of %s", ccsid, strings.Trim(fmt.Sprint(CCSIDs()), "[]"))
}

// DecodeText converts data to UTF-8; bytes that mean nothing in the set become U+FFFD.
// The encoding gives UTF-16 its byte order, unless a byte order mark does.
func DecodeText(ccsid, encoding int32, data []byte) (string, error) {
	if err := CheckCCSID(ccsid); err != nil {
		return "", err
	}
	switch {
	case isUTF8(ccsid):
		return strings.ToValidUTF8(string(data), string(utf8.RuneError)), nil
	case IsUTF16(ccsid):
		return decodeUTF16(encoding, data), nil
	}
	page := codePages()[ccsid]
	var text strings.Builder
	text.Grow(len(data))
	for _, b := range data {
		text.WriteRune(page.runes[b])
	}
	return text.String(), nil
}

// markedEncoding is the byte order that a mark at the start of UTF-16 gives, or else the stated one.
func markedEncoding(stated int32, data []byte) int32 {
	switch string(data[:min(2, len(data))]) {
	case "\xfe\xff":
		return EncodingBigEndian
	case "\xff\xfe":
		return EncodingLittleEndian
	}
	return stated
}

func decodeUTF16(encoding int32, data []byte) string {
	order := orderOf(markedEncoding(encoding, data))
	if len(data) >= 2 && order.Uint16(data) == '\ufeff' {
		data = data[2:]
	}
	units := make([]uint16, 0, len(data)/2+1)
	for ; len(data) >= 2; data = data[2:] {
		units = append(units, order.Uint16(data))
	}
	if len(data) > 0 {
		units = append(units, utf8.RuneError)
	}
	return string(utf16.Decode(units))
}

// EncodeText converts text to a character set, and refuses a character that the set lacks.
func EncodeText(ccsid, encoding int32, text string) ([]byte, error) {
	if err := CheckCCSID(ccsid); err != nil {
		return nil, err
	}
	if isUTF8(ccsid) {
		return []byte(text), nil
	}
	data := make([]byte, 0, len(text))
	if IsUTF16(ccsid) {
		for _, unit := range utf16.Encode([]rune(text)) {
			data = orderOf(encoding).AppendUint16(data, unit)
		}
		return data, nil
	}
	page := codePages()[ccsid]
	for _, r := range text {
		b, ok := page.bytes[r]
		if !ok {
			return nil, fmt.Errorf("CCSID %d has no %q", ccsid, r)
		}
		data = append(data, b)
	}
	return data, nil
}
