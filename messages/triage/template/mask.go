// Package template sorts failure texts into causes, with no settings.
//
// [Mask] takes out of one text whatever is plainly a value. A [Miner] compares the masked texts, finds the places where
// names vary, and gives each cause a template. [Parse] turns a template back into a test that chooses exactly the texts
// of its cause.
//
// In a template, <n>, <id>, <time>, <host>, <url>, <path> and <email> each stand for any masked value, <name> also for
// a word that is not ordinary vocabulary, <*> also for an ordinary word, <words> for a few words or none, and a final
// <...> for the rest of the text.
package template

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Of whatever exceeds a limit, the middle is dropped: a chain of errors has its root at one end or the other.
const (
	// maxText is how many bytes of a text Mask reads: half from its start and half from its end.
	maxText = 128 << 10
	// maxMasked is the most bytes that Mask returns.
	maxMasked = 1000

	maxMessage = 4 << 10 // bytes of a message, once its stack frames are gone
	maxWords   = 64      // words of a masked message
	maxWord    = 120     // bytes of a word or a frame; a longer word is a value
	ellipsis   = " … "
)

const (
	aNumber  = "<n>"
	anID     = "<id>"
	aTime    = "<time>"
	aHost    = "<host>"
	aURL     = "<url>"
	aPath    = "<path>"
	anEmail  = "<email>"
	anyName  = "<name>"
	anyValue = "<*>"
	anyWords = "<words>"
	anyTail  = "<...>"
)

var placeholders = []string{aNumber, anID, aTime, aHost, aURL, aPath, anEmail, anyName, anyValue, anyWords, anyTail}

// Mask reduces a stack trace to its exception, message and top frame, and replaces ids, numbers, addresses, times and
// paths by placeholders. Status and error codes stay. The result is one printable line, and is never empty.
func Mask(text string) string {
	message, frame := reduceTrace(keepEnds(text, maxText))
	m := masker{out: make([]byte, 0, 256), valueEnd: -1}
	m.scan(keepEnds(message, maxMessage))
	masked := keepEnds(string(keepEndWords(m.out)), maxMasked-maxWord-len(" [at ]"))
	if frame != "" {
		masked = strings.TrimLeft(masked+" [at "+frame+"]", " ")
	}
	if masked == "" {
		return "(no text)"
	}
	return masked
}

// keepEnds cuts the middle out of a text of more than limit bytes.
func keepEnds(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	half := (limit - len(ellipsis)) / 2
	return strings.ToValidUTF8(s[:half], " ") + ellipsis + strings.ToValidUTF8(s[len(s)-half:], " ")
}

// keepEndWords counts in words, so that texts whose names differ in length are cut at the same place.
func keepEndWords(s []byte) []byte {
	if bytes.Count(s, []byte{' '}) < maxWords {
		return s
	}
	words := bytes.Split(s, []byte{' '})
	words = append(append(words[:maxWords*2/3], []byte("…")), words[len(words)-maxWords/4:]...)
	return bytes.Join(words, []byte{' '})
}

// masker writes the masked form of one message.
type masker struct {
	out          []byte
	spaced       bool   // white space is waiting to be written
	last, before string // the two words before this one; a placeholder counts as a word
	valueEnd     int    // where in out the last placeholder ends
}

func (m *masker) scan(s string) {
	for s != "" {
		n := 1
		switch c := s[0]; {
		case c <= ' ' || c == 0x7f:
			m.spaced = true
		case isEscapedSpace(s):
			m.spaced, n = true, 2
		case c == '\\' && len(s) > 1 && (s[1] == '"' || s[1] == '\\'):
		case c == '<' && placeholderAt(s) != "":
			n = len(placeholderAt(s))
			m.value(anID)
		case c == '(' && m.valueEnd == len(m.out) && measureLen(s) > 0: // 2048 bytes (2 KB)
			m.spaced, n = false, measureLen(s)
		case c == ':' && addressLen(s) > 0:
			n = addressLen(s)
			m.value(aHost)
		default:
			if n = wordLen(s); n > 0 {
				n = m.word(s, n)
				break
			}
			var r rune
			if r, n = utf8.DecodeRuneInString(s); r == utf8.RuneError || !unicode.IsPrint(r) {
				m.spaced = true
			} else {
				m.write(s[:n])
			}
		}
		s = s[n:]
	}
}

// word writes the word s[:n] or the value that starts with it, and returns how much of s it used.
func (m *masker) word(s string, n int) int {
	word := s[:n]
	if placeholder, length := longValue(s, n); length > 0 {
		m.value(placeholder)
		return length
	}
	afterValue := m.valueEnd == len(m.out)
	placeholder := placeholderFor(word)
	switch {
	case afterValue && roleOf(strings.TrimSuffix(word, "/s"))&measure != 0 && !strings.HasPrefix(s[n:], "="):
		m.spaced = false
		return n
	case placeholder != "" && !m.isCode(word, s[n:]):
		m.value(placeholder)
		return n
	case n >= 3 && isUpper(word[0]) && roleOf(word)&calendar != 0 && (afterValue || startsDate(s[n:])):
		m.value(aTime)
		return n
	}
	m.write(word)
	m.last, m.before = word, m.last
	return n
}

// value writes the placeholder for some text. The parts of a date or an address are one value, and so is a list.
func (m *masker) value(placeholder string) {
	sideBySide := m.spaced && m.valueEnd == len(m.out)
	alike := placeholder == m.last || isNumeric(placeholder) && isNumeric(m.last) ||
		placeholder == aTime || m.last == aTime
	if !m.followsValue() || sideBySide && !alike {
		m.write(placeholder)
		m.last, m.before, m.valueEnd = placeholder, m.last, len(m.out)
		return
	}
	m.out, m.spaced = m.out[:m.valueEnd], false
	if placeholder == aTime {
		m.last = aTime
	}
}

// isNumeric is true of ids too, since one may be all digits by chance.
func isNumeric(placeholder string) bool { return placeholder == aNumber || placeholder == anID }

func (m *masker) followsValue() bool {
	if m.valueEnd < 0 || len(m.out)-m.valueEnd != 1 {
		return m.valueEnd == len(m.out)
	}
	between := m.out[m.valueEnd]
	return between == ',' || !m.spaced && strings.IndexByte(":-/+.#|", between) >= 0
}

func (m *masker) write(s string) {
	if m.spaced && len(m.out) > 0 {
		m.out = append(m.out, ' ')
	}
	m.out, m.spaced = append(m.out, s...), false
}

func placeholderAt(s string) string {
	for _, p := range placeholders {
		if strings.HasPrefix(s, p) {
			return p
		}
	}
	return ""
}

// wordLen is the length of the word that starts s, or 0. A word holds the marks that join names, paths and numbers.
func wordLen(s string) int {
	if c := s[0]; c == '-' || c == '+' || c == '.' || c == '@' || c == '%' {
		if len(s) == 1 || c == '%' || !isDigit(s[1]) && s[1] != '/' {
			return 0
		}
	}
	end, wide := 0, false
	for i := 0; i < len(s); {
		c, size := s[i], 1
		switch {
		case c >= utf8.RuneSelf:
			var r rune
			r, size = utf8.DecodeRuneInString(s[i:])
			if !unicode.IsLetter(r) && !unicode.IsMark(r) || i > 0 && wide != isWide(r) {
				return end
			}
			wide = isWide(r)
		case wide:
			return end
		case isAlnum(c) || c == '_' || c == '/' || c == '$' || c == '%':
		case c == '.' || c == '-' || c == '+' || c == '@' || c == '~',
			c == '\\' && i+1 < len(s) && (isUpper(s[i+1]) || s[i+1] == '\\'),
			c == '\'' && (i > 1 || s[0] == 'O') && isAlnum(s[i-1]) && span(s[i+1:], isAlnum) > 0: // can't, not b'text'
			i++
			continue
		default:
			return end
		}
		i += size
		end = i
	}
	return end
}

// isWide reports a letter of a script that is written without spaces.
func isWide(r rune) bool { return r >= 0x2e80 }

func isEscapedSpace(s string) bool {
	return len(s) > 1 && s[0] == '\\' && (s[1] == 'n' || s[1] == 't' || s[1] == 'r')
}

func isDigit(c byte) bool { return c-'0' < 10 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isLower(c byte) bool { return c-'a' < 26 }
func isAlnum(c byte) bool { return isLower(c|0x20) || isDigit(c) }
func isHex(c byte) bool   { return isDigit(c) || (c|0x20)-'a' < 6 }

// span is the length of the run of bytes at the start of s that pass the test.
func span(s string, test func(byte) bool) int {
	n := 0
	for n < len(s) && test(s[n]) {
		n++
	}
	return n
}

// firstWord is the word that follows any of the given marks at the start of s.
func firstWord(s, marks string) string {
	if s = strings.TrimLeft(s, marks); s == "" {
		return ""
	}
	return s[:wordLen(s)]
}
