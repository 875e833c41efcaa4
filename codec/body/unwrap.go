package body

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// The limits of Unwrap. Past one it stops, and Content.Stopped says so.
const (
	MaxInflated = 16 << 20 // bytes out of all the gzip layers of one body
	MaxLayers   = 8
)

var (
	errTooManyLayers  = fmt.Errorf("more than %d layers", MaxLayers)
	errInflatesTooFar = fmt.Errorf("it inflates past %d MiB", MaxInflated>>20)
)

// maxEnvelopeValues is far more than SNS writes. A document with more is left as it is.
const maxEnvelopeValues = 10_000

// minBase64Text is the shortest base64 taken for text. Shorter words decode to
// something printable by chance too often.
const minBase64Text = 16

// Layer is one wrapping.
type Layer string

// The wrappings that Unwrap removes.
const (
	Gzip   Layer = "gzip"
	Base64 Layer = "base64"
	SNS    Layer = "SNS envelope"
)

// Content is what a body holds under its wrappings.
type Content struct {
	Data   []byte
	Format Format
	// Layers were removed in this order. With none, Data is the body itself.
	Layers []Layer
	// Envelope is the outermost SNS envelope, if there was one.
	Envelope *Envelope
	// Stopped says why Data is still wrapped, if it is.
	Stopped string
	// PastLimit is set if a limit stopped it, rather than damage: there is content that was not seen.
	PastLimit bool
}

// Envelope is what SNS puts around a message, unless delivery is raw.
type Envelope struct {
	Type              string
	MessageID         string `json:"MessageId"`
	TopicARN          string `json:"TopicArn"`
	Subject           string
	Timestamp         string
	SequenceNumber    json.Number
	Message           *string
	MessageAttributes map[string]EnvelopeAttribute
}

// EnvelopeAttribute is an attribute as published. A Binary value is base64.
type EnvelopeAttribute struct{ Type, Value string }

// Bytes is the value as it was published.
func (a EnvelopeAttribute) Bytes() []byte {
	if data, err := base64.StdEncoding.DecodeString(a.Value); err == nil && strings.HasPrefix(a.Type, "Binary") {
		return data
	}
	return []byte(a.Value)
}

// Unwrap removes gzip, base64 and SNS envelopes, in any order.
func Unwrap(raw []byte) Content {
	content, room := Content{Data: raw}, MaxInflated
	for {
		inner, layer, envelope, err := peel(content.Data, room)
		if layer != "" && len(content.Layers) == MaxLayers {
			err = errTooManyLayers
		}
		if err != nil {
			content.Stopped = fmt.Sprintf("%s not unwrapped: %v", layer, err)
			content.PastLimit = errors.Is(err, errTooManyLayers) || errors.Is(err, errInflatesTooFar)
		}
		if layer == "" || err != nil {
			content.Format = Detect(content.Data)
			return content
		}
		if layer == Gzip {
			room -= len(inner)
		}
		if content.Envelope == nil {
			content.Envelope = envelope
		}
		content.Data, content.Layers = inner, append(content.Layers, layer)
	}
}

// peel removes the outermost layer, which is "" when there is none.
func peel(data []byte, room int) ([]byte, Layer, *Envelope, error) {
	if isGzip(data) {
		inner, err := inflate(data, room)
		return inner, Gzip, nil, err
	}
	if envelope := ReadEnvelope(data); envelope != nil {
		return []byte(*envelope.Message), SNS, envelope, nil
	}
	if inner, ok := decodeBase64(data); ok {
		return inner, Base64, nil, nil
	}
	return nil, "", nil, nil
}

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b, 8}) }

func inflate(data []byte, room int) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	inner, err := io.ReadAll(io.LimitReader(reader, int64(room)+1))
	if len(inner) > room {
		return nil, errInflatesTooFar
	}
	return inner, err
}

// ReadEnvelope returns nil if data is not an SNS notification.
func ReadEnvelope(data []byte) *Envelope {
	if !bytes.Contains(data, []byte(`"TopicArn"`)) || HasMoreValues(data, maxEnvelopeValues) {
		return nil
	}
	var envelope Envelope
	if json.Unmarshal(Document(data), &envelope) != nil || envelope.Type != "Notification" || envelope.TopicARN == "" || envelope.Message == nil {
		return nil
	}
	return &envelope
}

// decodeBase64 accepts only what decodes to something recognisable. Words, ids
// and digests are often valid base64, but of noise.
func decodeBase64(data []byte) ([]byte, bool) {
	text := Document(data)
	if len(text) == 0 || bytes.ContainsAny(text, `{<" `) {
		return nil, false
	}
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	inner, err := encoding.Strict().AppendDecode(nil, bytes.TrimRight(text, "="))
	if err != nil {
		return nil, false
	}
	switch Detect(inner) {
	case JSON, XML:
		return inner, len(text) > 4
	case Text:
		return inner, len(text) >= minBase64Text && isMixedCase(string(text)) && !bytes.ContainsFunc(inner, isUnprintable)
	default:
		return inner, isGzip(inner)
	}
}

// isMixedCase rules out numbers, hex and codes in capitals.
func isMixedCase(text string) bool {
	return strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower)
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
