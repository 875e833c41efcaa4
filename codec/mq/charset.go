package mq

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Special and well-known CCSIDs.
const (
	// ccsidInherit in a header says that what follows is in the header's own character set.
	ccsidInherit = -2
	// CCSIDQueueManager is the queue manager's own set, which the bytes do not name. It is read as UTF-8.
	CCSIDQueueManager = 0
	CCSIDUTF16        = 1200

	ccsidASCII  = 367
	ccsidLatin1 = 819
	ccsidEBCDIC = 500
)

// CommonCCSIDs are examples of the character sets that DecodeText and EncodeText know.
const CommonCCSIDs = "1208, 1200, 819, 1252, 37, 500 or 943"

func isUTF8(ccsid int32) bool {
	return ccsid == CCSIDUTF8 || ccsid == 1209 || ccsid == CCSIDQueueManager
}

// isUTF16 counts 13488 and 17584 too: they are older names for parts of it, which RFH2 folders may use.
func isUTF16(ccsid int32) bool { return ccsid == CCSIDUTF16 || ccsid == 13488 || ccsid == 17584 }

// IsWide reports whether even ASCII takes more than a byte in a character set.
func IsWide(ccsid int32) bool {
	set := multibyteSets()[ccsid]
	return isUTF16(ccsid) || set != nil && set.wide
}

// IsEBCDIC reports whether a character set is one of the known EBCDIC ones.
func IsEBCDIC(ccsid int32) bool {
	page := pageOf(ccsid)
	return page != nil && page.runes[0x40] == ' '
}

// CheckCCSID refuses a character set that DecodeText and EncodeText do not know.
func CheckCCSID(ccsid int32) error {
	if isUTF8(ccsid) || isUTF16(ccsid) || codePages()[ccsid] != nil || multibyteSets()[ccsid] != nil {
		return nil
	}
	return fmt.Errorf("CCSID %d is not one of those that qdesk knows, such as %s", ccsid, CommonCCSIDs)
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
	case isUTF16(ccsid):
		return decodeUTF16(encoding, data), nil
	}
	page := pageOf(ccsid)
	if page == nil {
		return multibyteSets()[ccsid].decode(data), nil
	}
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
	if isUTF16(ccsid) {
		for _, unit := range utf16.Encode([]rune(text)) {
			data = orderOf(encoding).AppendUint16(data, unit)
		}
		return data, nil
	}
	page := pageOf(ccsid)
	if page == nil {
		data, lacks, ok := multibyteSets()[ccsid].encode(text)
		if !ok {
			return nil, errLacks(ccsid, lacks)
		}
		return data, nil
	}
	for _, r := range text {
		b, ok := page.bytes[r]
		if !ok {
			return nil, errLacks(ccsid, r)
		}
		data = append(data, b)
	}
	return data, nil
}

func errLacks(ccsid int32, r rune) error { return fmt.Errorf("CCSID %d has no %q", ccsid, r) }
