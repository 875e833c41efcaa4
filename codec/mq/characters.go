package mq

import (
	"slices"
	"unicode"
)

// lastNarrow ends the Latin, Greek and Cyrillic letters, each of which takes one column.
const lastNarrow = 0x52F

// Characters is the text column of a hex dump: one character of one column for each byte
// of data, in the content's character set, and a dot where the byte is none by itself.
// A set that is not known, and UTF-8, show only their ASCII.
func (c Content) Characters(data []byte) []rune {
	characters := make([]rune, len(data))
	page, set := pageOf(c.CCSID), multibyteSets()[c.CCSID]
	switch {
	case page != nil:
		for i, b := range data {
			characters[i] = page.runes[b]
		}
	case set != nil && !set.wide:
		set.singles(characters, data)
	case isUTF16(c.CCSID):
		order := orderOf(markedEncoding(c.Encoding, data))
		low := int(order.Uint16([]byte{0, 1}) & 1) // a character stands by the low byte of its pair
		for i := 0; i+1 < len(data); i += 2 {
			characters[i+low] = rune(order.Uint16(data[i:]))
		}
	default:
		for i, b := range data {
			if b <= unicode.MaxASCII {
				characters[i] = rune(b)
			}
		}
	}
	for i, r := range characters {
		if !unicode.IsPrint(r) || unicode.IsMark(r) || r > lastNarrow && r != '€' {
			characters[i] = '.'
		}
	}
	return characters
}

// Characters is [Content.Characters] of the first bytes of a message's data, up to a
// limit. Each header, and the body, is read in the character set that is stated for it.
func (r Reading) Characters(limit int) []rune {
	var characters []rune
	for _, part := range slices.Concat(r.storedHeaders, []storedPart{{r.Content, r.Body}}) {
		characters = append(characters, part.Characters(part.data[:min(len(part.data), limit-len(characters))])...)
	}
	return characters
}
