package rows

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"qdesk/codec/textfile"
)

// charset is what is known of the bytes that lines are cut from.
type charset int

const (
	asciiSoFar charset = iota
	isUTF8
	guessed1252
	transcoded
)

func findEncoding(name string) encoding.Encoding {
	if found, _ := ianaindex.IANA.Encoding(name); found != nil {
		return found
	}
	found, _ := htmlindex.Get(name) // has the everyday names, such as utf8 and cp1252
	return found
}

// decode turns UTF-16 and a named encoding into UTF-8. Anything else is left
// for decodeLine, since the first telling byte may come late.
func decode(r io.Reader, name string) (io.Reader, charset, error) {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(2)
	if errors.Is(err, io.EOF) {
		return bytes.NewReader(start), asciiSoFar, nil
	} else if err != nil {
		return nil, 0, err
	}
	if string(start) == "\xef\xbb" {
		return textfile.NewReader(buffered), isUTF8, nil
	}
	var from encoding.Encoding
	switch {
	case string(start) == "\xff\xfe", string(start) == "\xfe\xff":
		return textfile.NewReader(buffered), transcoded, nil
	case name != "":
		from = findEncoding(name)
	case start[0] == 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case start[1] == 0:
		from = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	default:
		return buffered, asciiSoFar, nil
	}
	if from == unicode.UTF8 {
		return buffered, isUTF8, nil
	}
	return from.NewDecoder().Reader(buffered), transcoded, nil
}

// Western text has its accents between plain letters; Cyrillic, Greek or
// Japanese read as Windows-1252 has long runs of them.
var notWestern = regexp.MustCompile(`[^\x00-\x7f]{4}|\x{fffd}`)

// decodeLine takes a line that is not all ASCII. The first such line decides
// between UTF-8 and Windows-1252, and later ones must agree.
func (l *lines) decodeLine(text string) (string, error) {
	isValid := utf8.ValidString(text)
	switch {
	case l.charset == transcoded && strings.ContainsRune(text, utf8.RuneError):
		return text, errors.New("some bytes are not characters of the file's encoding: check --encoding")
	case l.charset == transcoded:
		return text, nil
	case l.charset == guessed1252 && isValid:
		return text, errors.New("the text is UTF-8 but an earlier line was not: choose with --encoding")
	case isValid:
		l.charset = isUTF8
		return text, nil
	case l.charset == isUTF8:
		return text, errors.New("the text is not UTF-8, which the file was taken to be: choose with --encoding")
	}
	western, err := charmap.Windows1252.NewDecoder().String(text)
	if err != nil || notWestern.MatchString(western) {
		return text, errors.New("the text is not UTF-8 and does not look like Windows-1252: name its encoding with --encoding")
	}
	if l.charset == asciiSoFar {
		l.charset = guessed1252
		l.note("line %d is not UTF-8, so the input is read as Windows-1252; --encoding names another", l.number)
	}
	return western, nil
}

func isASCII(text string) bool {
	var bits byte
	for ; len(text) >= 8; text = text[8:] {
		bits |= text[0] | text[1] | text[2] | text[3] | text[4] | text[5] | text[6] | text[7]
	}
	for i := range len(text) {
		bits |= text[i]
	}
	return bits < utf8.RuneSelf
}
