package tibrv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// Frame is a daemon's envelope around a body that stays encoded, so that it
// passes byte for byte and a damaged one harms nothing else.
type Frame struct {
	// Kind is the mtype, such as D for data or L for listen.
	Kind           string
	Subject, Reply string
	// Body is an encoded message, or the bytes of a bare STRING or OPAQUE.
	Body []byte
}

// Read takes the next message off a stream, undecoded. Memory grows with what
// arrives, not with the length that the message claims.
func Read(stream io.Reader) ([]byte, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return nil, err
	}
	length := int(min(binary.BigEndian.Uint32(header[:]), MaxMessageBytes+1))
	if string(header[4:]) != magic || length < headerBytes {
		return nil, fmt.Errorf("% x does not start a Rendezvous message", header)
	}
	if length > MaxMessageBytes {
		return nil, errTooLarge
	}
	data := header[:]
	for len(data) < length {
		grown := make([]byte, min(length, max(64<<10, 4*len(data))))
		if _, err := io.ReadFull(stream, grown[copy(grown, data):]); err != nil {
			return nil, err
		}
		data = grown
	}
	return data, nil
}

// DecodeFrame reads an envelope and skips the fields that it does not know. Body refers to data.
func DecodeFrame(data []byte) (frame Frame, err error) {
	if !IsMessage(data) {
		return frame, errors.New("it is not a whole Rendezvous message")
	}
	var d decoder
	for fields := string(data[headerBytes:]); fields != ""; {
		name, wire, payload, rest, ok := splitField(fields)
		if !ok {
			return Frame{}, errTruncated
		}
		end := len(data) - len(rest)
		raw := data[end-len(payload) : end : end]
		switch name, _, _ = strings.Cut(name, "\x00"); {
		case name == "data" && (Type(wire) == TypeMsg || Type(wire) == TypeOpaque):
			frame.Body = raw
		case name == "data" && Type(wire) == TypeString:
			frame.Body, _, _ = bytes.Cut(raw, []byte{0})
		case name == "data":
			frame.Body = wrapBare(data[len(data)-len(fields)+1+int(fields[0]) : end])
		case name == "mtype":
			frame.Kind, err = d.text(fields)
		case name == "sub":
			frame.Subject, err = d.text(fields)
		case name == "return":
			frame.Reply, err = d.text(fields)
		}
		if err != nil {
			return Frame{}, inField(name, err)
		}
		fields = rest
	}
	return frame, nil
}

// text copies the value of the first field, which would otherwise keep the whole frame alive.
func (d *decoder) text(fields string) (string, error) {
	var field Field
	_, err := d.field(fields, &field)
	return strings.Clone(field.Text()), err
}

// wrapBare makes a message of a bare value's type, size and payload, in the field _data_.
func wrapBare(value []byte) []byte {
	return setLength(append([]byte("\x00\x00\x00\x00"+magic+"\x07_data_\x00"), value...))
}

// Encode writes the frame. A listen or a cancel has no body. A body that is not
// a sound message goes bare: text as a STRING, and other bytes as an OPAQUE.
func (f Frame) Encode() ([]byte, error) {
	envelope := Message{SubjectField("sub", f.Subject), String("mtype", f.Kind)}
	if f.Reply != "" {
		envelope = append(envelope, String("return", f.Reply))
	}
	switch {
	case f.Kind == "L" || f.Kind == "C":
		envelope[0], envelope[1] = envelope[1], envelope[0]
	case isSound(f.Body):
		data, err := Append(nil, envelope)
		if err != nil {
			return nil, err
		}
		if data = append(append(data, "\x05data\x00\x01\x7a"...), f.Body...); len(data) > MaxMessageBytes {
			return nil, errTooLarge
		}
		return setLength(data), nil
	case utf8.Valid(f.Body) && bytes.IndexByte(f.Body, 0) < 0:
		envelope = append(envelope, String("data", string(f.Body)))
	default:
		envelope = append(envelope, Opaque("data", f.Body))
	}
	return Append(nil, envelope)
}

func isSound(body []byte) bool {
	if !IsMessage(body) {
		return false
	}
	_, err := Decode(body)
	return err == nil
}
