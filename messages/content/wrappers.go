package content

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"
	"unicode"

	"qdesk/backend/snsmsg"
	"qdesk/codec/jsondoc"
)

// minBase64Text is the shortest base64 taken for text. Shorter words decode to
// something printable by chance too often.
const minBase64Text = 16

// The wrappers.
var (
	Gzip   = &Format{Name: "gzip", Unwrap: inflate}
	SNS    = &Format{Name: "sns", Title: "SNS envelope", Unwrap: openEnvelope}
	Base64 = &Format{Name: "base64", Unwrap: decodeBase64}
)

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b, 8}) }

func inflate(c *Content) ([]byte, error) {
	if !isGzip(c.Data) {
		return nil, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(c.Data))
	if err != nil {
		return nil, err
	}
	inner, err := io.ReadAll(io.LimitReader(reader, int64(MaxInflated-c.inflated)+1))
	if c.inflated += len(inner); c.inflated > MaxInflated {
		return nil, errInflatesTooFar
	}
	return inner, err
}

func openEnvelope(c *Content) ([]byte, error) {
	envelope := snsmsg.Read(c.Data)
	if envelope == nil {
		return nil, nil
	}
	if c.Envelope == nil {
		c.Envelope = envelope
	}
	return []byte(*envelope.Message), nil
}

// decodeBase64 accepts only what decodes to something recognisable. Words, ids
// and digests are often valid base64, but of noise.
func decodeBase64(c *Content) ([]byte, error) {
	text := jsondoc.Trim(c.Data)
	if len(text) == 0 || bytes.ContainsAny(text, `{<" `) {
		return nil, nil
	}
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	inner, err := encoding.Strict().AppendDecode(nil, bytes.TrimRight(text, "="))
	if err != nil || !isMeant(text, inner) {
		return nil, nil //nolint:nilerr // It is some other text.
	}
	return inner, nil
}

func isMeant(text, inner []byte) bool {
	switch Detect(inner) {
	case JSON, XML:
		return len(text) > 4
	case Text:
		return len(text) >= minBase64Text && isMixedCase(string(text)) && !bytes.ContainsFunc(inner, isUnprintable)
	default:
		return isGzip(inner)
	}
}

// isMixedCase rules out numbers, hex and codes in capitals.
func isMixedCase(text string) bool {
	return strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower)
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
