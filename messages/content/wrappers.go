package content

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"qdesk/backend/snsmsg"
	"qdesk/codec/jsondoc"
	"qdesk/codec/tibrv"
)

// minBase64Text is the shortest base64 taken for text. Shorter words decode to
// something printable by chance too often.
const minBase64Text = 16

// The wrappers that need no settings.
var (
	Gzip   = &Format{Name: "gzip", Unwrap: gunzip, Wrap: regzip}
	Zlib   = &Format{Name: "zlib", Unwrap: unzlib, Wrap: rezlib}
	SNS    = &Format{Name: "sns", Title: "SNS envelope", Unwrap: openEnvelope, Wrap: closeEnvelope}
	Base64 = &Format{Name: "base64", Unwrap: decodeMeantBase64, Wrap: encodeBase64, Guess: true}
	// anyBase64 is no guess, since it is kept only where a chosen format fits what is inside.
	anyBase64 = &Format{
		Name: "base64", Wrap: encodeBase64, Unwrap: func(c *Content) ([]byte, error) { return decodeBase64(c.Data), nil },
	}

	wrappers = []*Format{Gzip, Zlib, SNS, Base64, UTF16, xmlCharset}
)

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b, 8}) }

func gunzip(c *Content) ([]byte, error) {
	if !isGzip(c.Data) {
		return nil, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(c.Data))
	if err != nil {
		return nil, err
	}
	return c.inflate(reader)
}

func (c *Content) inflate(reader io.Reader) ([]byte, error) {
	inner, err := io.ReadAll(io.LimitReader(reader, int64(MaxInflated-c.spent.inflated)+1))
	c.spent.inflated += len(inner)
	if c.spent.inflated > MaxInflated {
		return nil, ErrInflatesTooFar
	}
	return inner, err
}

func regzip(stored, inner []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	writer.Header = reader.Header
	return deflated(&out, writer, inner)
}

func deflated(out *bytes.Buffer, writer io.WriteCloser, inner []byte) ([]byte, error) {
	_, err := writer.Write(inner)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}

// startsLikeZlib knows the headers of the usual window. Other bytes start so by chance, and only the checksum tells.
func startsLikeZlib(data []byte) bool {
	return len(data) > 2 && data[0] == 0x78 && strings.IndexByte("\x01\x5e\x9c\xda", data[1]) >= 0
}

func unzlib(c *Content) ([]byte, error) {
	if !startsLikeZlib(c.Data) {
		return nil, nil
	}
	stream := bytes.NewReader(c.Data)
	reader, err := zlib.NewReader(stream)
	if err != nil {
		return nil, err
	}
	inner, err := c.inflate(reader)
	switch {
	case err != nil && !PastLimit(err) && Detect(c.Data) != Binary:
		return nil, nil // text may start with x^
	case err == nil && stream.Len() > 0:
		return nil, errors.New("other bytes follow it")
	}
	return inner, err
}

func isZlib(data []byte) bool {
	if !startsLikeZlib(data) {
		return false
	}
	_, err := unzlib(&Content{Data: data, spent: &budget{inflated: MaxInflated - 64<<10}}) // a good start is evidence enough
	return err == nil || PastLimit(err)
}

func rezlib(_, inner []byte) ([]byte, error) {
	var out bytes.Buffer
	return deflated(&out, zlib.NewWriter(&out), inner)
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

func closeEnvelope(stored, inner []byte) ([]byte, error) {
	value, _ := jsondoc.Decode(jsondoc.Trim(stored))
	envelope, _ := value.(map[string]any)
	for key := range envelope {
		if strings.EqualFold(key, "Message") && utf8.Valid(inner) {
			envelope[key] = string(inner)
			return jsondoc.Patch(stored, envelope, nil)
		}
	}
	return nil, errors.New("an SNS envelope holds only text")
}

func base64Of(text []byte) *base64.Encoding {
	if bytes.ContainsAny(text, "-_") {
		return base64.RawURLEncoding
	}
	return base64.RawStdEncoding
}

// decodeBase64 is nil for other text.
func decodeBase64(data []byte) []byte {
	text := jsondoc.Trim(data)
	if len(text) == 0 || bytes.ContainsAny(text[:min(len(text), 64)], `{<" .:`) {
		return nil
	}
	if data[0] == '\n' && isProtobuf(data, 0) {
		return nil // the space in front is a string's tag and length
	}
	inner, err := base64Of(text).Strict().AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil
	}
	return inner
}

// decodeMeantBase64 accepts only what decodes to something recognisable. Words, ids
// and digests are often valid base64, but of noise.
func decodeMeantBase64(c *Content) ([]byte, error) {
	if inner := decodeBase64(c.Data); inner != nil && isMeant(jsondoc.Trim(c.Data), inner) {
		return inner, nil
	}
	return nil, nil
}

func isMeant(text, inner []byte) bool {
	switch Detect(inner) {
	case JSON, XML:
		return len(text) > 4
	case Text:
		if len(text) >= minBase64Text && isMixedCase(text) && !bytes.ContainsFunc(inner, isUnprintable) {
			return true
		}
	}
	return isGzip(inner) || isZlib(inner) || tibrv.IsMessage(inner) || isProtobufInBase64(text, inner) ||
		len(text) >= minBase64Text && (utf16Of(inner) != nil || xmlCharsetOf(inner) != nil)
}

// isMixedCase rules out numbers, hex and codes in capitals.
func isMixedCase(text []byte) bool {
	return bytes.ContainsFunc(text, unicode.IsUpper) && bytes.ContainsFunc(text, unicode.IsLower)
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }

// encodeBase64 keeps the alphabet, the padding, the length of the lines and the space around them.
func encodeBase64(stored, inner []byte) ([]byte, error) {
	old := jsondoc.Trim(stored)
	encoding := base64Of(old)
	digits := len(old) - bytes.Count(old, []byte("\n")) - bytes.Count(old, []byte("\r"))
	if digits%4 == 0 {
		encoding = encoding.WithPadding(base64.StdPadding)
	}
	text := encoding.AppendEncode(nil, inner)
	if width := bytes.IndexAny(old, "\r\n"); width > 0 {
		lineEnd := old[width : len(old)-len(bytes.TrimLeft(old[width:], "\r\n"))]
		text = bytes.Join(slices.Collect(slices.Chunk(text, width)), lineEnd)
	}
	return bytes.Replace(stored, old, text, 1), nil
}
