package mq

import (
	"bytes"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// multibyte is a character set in which a character may take several bytes.
type multibyte struct {
	encoding.Encoding
	// wide says that even ASCII does.
	wide bool
	// has, if set, says whether the set has a character of the library's, which is a larger one.
	has func(character []byte) bool
}

var multibyteSets = sync.OnceValue(func() map[int32]*multibyte {
	sets := map[int32]*multibyte{}
	add := func(set multibyte, ccsids ...int32) {
		for _, ccsid := range ccsids {
			sets[ccsid] = &set
		}
	}
	add(multibyte{Encoding: japanese.ShiftJIS}, 932, 942, 943)
	add(multibyte{Encoding: japanese.EUCJP}, 954, 5050, 33722)
	add(multibyte{Encoding: japanese.ISO2022JP}, 5054)
	add(multibyte{Encoding: korean.EUCKR}, 1363)
	add(multibyte{Encoding: korean.EUCKR, has: isEUC}, 949, 970)
	add(multibyte{Encoding: simplifiedchinese.GBK}, 1386)
	add(multibyte{Encoding: simplifiedchinese.GBK, has: isEUC}, 1381, 1383)
	add(multibyte{Encoding: simplifiedchinese.GB18030}, 1392, 5488)
	add(multibyte{Encoding: traditionalchinese.Big5}, 1375, 5471)
	add(multibyte{Encoding: traditionalchinese.Big5, has: isPlainBig5}, 950, 1370, 1373)
	add(multibyte{Encoding: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), wide: true}, 1201)
	add(multibyte{Encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), wide: true}, 1202, 1203)
	add(multibyte{Encoding: unicode.UTF16(unicode.BigEndian, unicode.UseBOM), wide: true}, 1204, 1205)
	add(multibyte{Encoding: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), wide: true}, 1232, 1233)
	add(multibyte{Encoding: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), wide: true}, 1234, 1235)
	add(multibyte{Encoding: utf32.UTF32(utf32.BigEndian, utf32.UseBOM), wide: true}, 1236, 1237)
	return sets
})

// isEUC leaves out what Windows added, which has a lower byte.
func isEUC(character []byte) bool { return character[0] >= 0xA1 && character[len(character)-1] >= 0xA1 }

// isPlainBig5 leaves out Hong Kong's additions, which lie around it and in its gap.
func isPlainBig5(character []byte) bool {
	code := int(character[0])<<8 | int(character[len(character)-1])
	return code >= 0xA140 && code <= 0xC67E || code >= 0xC940 && code <= 0xF9FE
}

func (s *multibyte) decode(data []byte) string {
	text, _ := s.NewDecoder().Bytes(data) // a decoder replaces what it cannot read
	return string(text)
}

// encode returns the first character that the set lacks, if it fails.
func (s *multibyte) encode(text string) (data []byte, lacks rune, ok bool) {
	encoder, decoder := s.NewEncoder(), s.NewDecoder()
	checked := map[rune]bool{}
	for _, r := range text {
		if checked[r] {
			continue
		}
		checked[r] = true
		// The library writes some characters as others that look like them.
		letter := []byte(string(r))
		character, err := encoder.Bytes(letter)
		back, _ := decoder.Bytes(character)
		if err != nil || !bytes.Equal(back, letter) || r >= utf8.RuneSelf && s.has != nil && !s.has(character) {
			return nil, r, false
		}
	}
	data, err := encoder.Bytes([]byte(text))
	return data, utf8.RuneError, err == nil
}

// singles sets the character of each byte that is one by itself. The later bytes of a longer one may look like ASCII.
func (s *multibyte) singles(characters []rune, data []byte) {
	const longest = 4
	decoder := s.NewDecoder()
	var text [longest * utf8.UTFMax]byte
	for at := 0; at < len(data); {
		var written, read int
		for size := 1; read == 0 && size <= min(longest, len(data)-at); size++ {
			written, read, _ = decoder.Transform(text[:], data[at:at+size], false) // it reads nothing of a part
		}
		if read == 1 {
			characters[at], _ = utf8.DecodeRune(text[:written])
		}
		at += max(read, 1)
	}
}
