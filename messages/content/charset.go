package content

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"qdesk/codec/textfile"
	"qdesk/codec/xmldoc"
)

// The character sets that a document itself shows.
var (
	UTF16      = charset("utf-16", "UTF-16", utf16Of)
	xmlCharset = charset("xml-encoding", "declared encoding", xmlCharsetOf)
)

// charset takes only bytes that it would write again, so that a change spoils no other character.
func charset(name, title string, of func(data []byte) encoding.Encoding) *Format {
	wrap := func(stored, text []byte) ([]byte, error) {
		return encoding.HTMLEscapeUnsupported(of(stored).NewEncoder()).Bytes(text)
	}
	return &Format{Name: name, Title: title, Wrap: wrap, Unwrap: func(c *Content) ([]byte, error) {
		from := of(c.Data)
		if from == nil {
			return nil, nil
		}
		text, err := from.NewDecoder().Bytes(c.Data)
		if err != nil || bytes.ContainsFunc(text, isBinaryControl) {
			return nil, err
		}
		if again, err := wrap(c.Data, text); err != nil || !bytes.Equal(again, c.Data) {
			return nil, errors.New("some bytes are no characters in it")
		}
		return text, nil
	}}
}

// utf16Of goes by a byte order mark or, as the standards of JSON and XML do, by the first character.
func utf16Of(data []byte) encoding.Encoding {
	if len(data) < 4 {
		return nil
	}
	switch string(data[:2]) {
	case "\xff\xfe":
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case "\xfe\xff":
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	switch {
	case len(data)%2 == 0 && startsWithAny(data, "{[<") && data[1] == 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data)%2 == 0 && startsWithAny(data[1:], "{[<") && data[0] == 0 && data[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// xmlCharsetOf is nil for UTF-8, whatever is declared: a system that carries only text has converted it already.
func xmlCharsetOf(data []byte) encoding.Encoding {
	if !declaresOtherThanUnicode(data) || utf8.Valid(data) {
		return nil
	}
	return textfile.Encoding(xmldoc.DeclaredEncoding(data))
}

func declaresOtherThanUnicode(data []byte) bool {
	if !bytes.HasPrefix(data, []byte("<?xml")) {
		return false
	}
	declared := strings.ToUpper(xmldoc.DeclaredEncoding(data))
	return declared != "" && !strings.HasPrefix(declared, "UTF")
}
