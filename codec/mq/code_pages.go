package mq

import (
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// codePage is a character set of one byte a character.
type codePage struct {
	runes [256]rune
	bytes map[rune]byte
}

// pageOf is nil for any other set. A page is built when it is first used.
func pageOf(ccsid int32) *codePage {
	if build := codePages()[ccsid]; build != nil {
		return build()
	}
	return nil
}

func lazyPage(runeOf func(byte) rune) func() *codePage {
	return sync.OnceValue(func() *codePage {
		page := &codePage{bytes: make(map[rune]byte, 256)}
		for i := range page.runes {
			r := runeOf(byte(i))
			page.runes[i] = r
			if r != utf8.RuneError {
				page.bytes[r] = byte(i)
			}
		}
		return page
	})
}

var codePages = sync.OnceValue(func() map[int32]func() *codePage {
	pages := map[int32]func() *codePage{ccsidASCII: lazyPage(asciiRune)}
	// IBM gave a set a new number whenever it gained characters, such as the euro.
	for library, ccsids := range map[*charmap.Charmap][]int32{
		charmap.CodePage437: {437}, charmap.CodePage850: {850}, charmap.CodePage852: {852}, charmap.CodePage855: {855},
		charmap.CodePage858: {858}, charmap.CodePage860: {860}, charmap.CodePage862: {862}, charmap.CodePage863: {863},
		charmap.CodePage865: {865}, charmap.CodePage866: {866}, charmap.CodePage1047: {1047},

		charmap.ISO8859_1: {819}, charmap.ISO8859_2: {912}, charmap.ISO8859_3: {913}, charmap.ISO8859_4: {914},
		charmap.ISO8859_5: {915}, charmap.ISO8859_6: {1089}, charmap.ISO8859_7: {813, 4909, 9005},
		charmap.ISO8859_8: {916, 5012}, charmap.ISO8859_9: {920}, charmap.ISO8859_10: {919}, charmap.ISO8859_13: {921},
		charmap.ISO8859_15: {923},

		charmap.Windows874: {874, 1162}, charmap.Windows1250: {1250, 5346}, charmap.Windows1251: {1251, 5347},
		charmap.Windows1252: {1252, 5348}, charmap.Windows1253: {1253, 5349}, charmap.Windows1254: {1254, 5350},
		charmap.Windows1255: {1255, 5351, 9447}, charmap.Windows1256: {1256, 5352, 9448},
		charmap.Windows1257: {1257, 5353, 9449}, charmap.Windows1258: {1258, 5354},

		charmap.KOI8R: {878}, charmap.KOI8U: {1167, 1168}, charmap.Macintosh: {1275}, charmap.MacintoshCyrillic: {1283},
	} {
		for _, ccsid := range ccsids {
			pages[ccsid] = lazyPage(library.DecodeByte)
		}
	}
	for _, page := range nationalPages() {
		pages[page.ccsid], pages[page.withEuro] = lazyPage(page.runeOf), lazyPage(page.euroRuneOf)
	}
	return pages
})

func asciiRune(b byte) rune {
	if b >= utf8.RuneSelf {
		return utf8.RuneError
	}
	return rune(b)
}

// nationalPage is EBCDIC 37 with some characters moved. Its twin has the euro in place of the currency sign.
type nationalPage struct {
	ccsid, withEuro int32
	moved           map[byte]rune
}

func (p nationalPage) runeOf(b byte) rune {
	if r, isMoved := p.moved[b]; isMoved {
		return r
	}
	return charmap.CodePage037.DecodeByte(b)
}

func (p nationalPage) euroRuneOf(b byte) rune {
	if r := p.runeOf(b); r != '¤' {
		return r
	}
	return '€'
}

func nationalPages() []nationalPage {
	return []nationalPage{
		{37, 1140, nil}, // USA
		{273, 1141, map[byte]rune{ // Germany, Austria
			0x43: '{', 0x4A: 'Ä', 0x4F: '!', 0x59: '~', 0x5A: 'Ü', 0x5F: '^', 0x63: '[', 0x6A: 'ö', 0x7C: '§',
			0xA1: 'ß', 0xB0: '¢', 0xB5: '@', 0xBA: '¬', 0xBB: '|', 0xC0: 'ä', 0xCC: '¦', 0xD0: 'ü', 0xDC: '}',
			0xE0: 'Ö', 0xEC: '\\', 0xFC: ']',
		}},
		{277, 1142, map[byte]rune{ // Denmark, Norway
			0x47: '}', 0x4A: '#', 0x4F: '!', 0x5A: '¤', 0x5B: 'Å', 0x5F: '^', 0x67: '$', 0x6A: 'ø', 0x70: '¦',
			0x7B: 'Æ', 0x7C: 'Ø', 0x80: '@', 0x9C: '{', 0x9E: '[', 0x9F: ']', 0xA1: 'ü', 0xB0: '¢', 0xBA: '¬',
			0xBB: '|', 0xC0: 'æ', 0xD0: 'å', 0xDC: '~',
		}},
		{278, 1143, map[byte]rune{ // Finland, Sweden
			0x43: '{', 0x47: '}', 0x4A: '§', 0x4F: '!', 0x51: '`', 0x5A: '¤', 0x5B: 'Å', 0x5F: '^', 0x63: '#',
			0x67: '$', 0x6A: 'ö', 0x71: '\\', 0x79: 'é', 0x7B: 'Ä', 0x7C: 'Ö', 0x9F: ']', 0xA1: 'ü', 0xB0: '¢',
			0xB5: '[', 0xBA: '¬', 0xBB: '|', 0xC0: 'ä', 0xCC: '¦', 0xD0: 'å', 0xDC: '~', 0xE0: 'É', 0xEC: '@',
		}},
		{280, 1144, map[byte]rune{ // Italy
			0x44: '{', 0x48: '\\', 0x4A: '°', 0x4F: '!', 0x51: ']', 0x54: '}', 0x58: '~', 0x5A: 'é', 0x5F: '^',
			0x6A: 'ò', 0x79: 'ù', 0x7B: '£', 0x7C: '§', 0x90: '[', 0xA1: 'ì', 0xB0: '¢', 0xB1: '#', 0xB5: '@',
			0xBA: '¬', 0xBB: '|', 0xC0: 'à', 0xCD: '¦', 0xD0: 'è', 0xDD: '`', 0xE0: 'ç',
		}},
		{284, 1145, map[byte]rune{ // Spain
			0x49: '¦', 0x4A: '[', 0x5A: ']', 0x69: '#', 0x6A: 'ñ', 0x7B: 'Ñ', 0xA1: '¨', 0xB0: '¢', 0xBA: '^',
			0xBB: '!', 0xBD: '~',
		}},
		{285, 1146, map[byte]rune{ // United Kingdom
			0x4A: '$', 0x5B: '£', 0xA1: '¯', 0xB0: '¢', 0xB1: '[', 0xBA: '^', 0xBC: '~',
		}},
		{297, 1147, map[byte]rune{ // France
			0x44: '@', 0x48: '\\', 0x4A: '°', 0x4F: '!', 0x51: '{', 0x54: '}', 0x5A: '§', 0x5F: '^', 0x6A: 'ù',
			0x79: 'µ', 0x7B: '£', 0x7C: 'à', 0x90: '[', 0xA0: '`', 0xA1: '¨', 0xB0: '¢', 0xB1: '#', 0xB5: ']',
			0xBA: '¬', 0xBB: '|', 0xBD: '~', 0xC0: 'é', 0xD0: 'è', 0xDD: '¦', 0xE0: 'ç',
		}},
		{500, 1148, map[byte]rune{ // international
			0x4A: '[', 0x4F: '!', 0x5A: ']', 0x5F: '^', 0xB0: '¢', 0xBA: '¬', 0xBB: '|',
		}},
		{871, 1149, map[byte]rune{ // Iceland
			0x4A: 'Þ', 0x4F: '!', 0x5A: 'Æ', 0x5F: 'Ö', 0x79: 'ð', 0x7C: 'Ð', 0x8C: '`', 0x8E: '{', 0x9C: '}',
			0x9E: ']', 0xA1: 'ö', 0xAC: '@', 0xAE: '[', 0xB0: '¢', 0xBA: '¬', 0xBB: '|', 0xBE: '\\', 0xC0: 'þ',
			0xCC: '~', 0xD0: 'æ', 0xE0: '´', 0xEC: '^',
		}},
	}
}
