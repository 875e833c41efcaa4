package tibrv

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

const (
	// headerBytes is a message's length word and magic number.
	headerBytes = 8
	magic       = "\x99\x55\xee\xaa"

	// A size is one byte, or one of these and a number that counts itself.
	size16 = 0x79
	size32 = 0x7a
)

var (
	errTruncated = errors.New("it runs past the end of the message")
	errTooDeep   = fmt.Errorf("messages are nested more than %d deep", MaxDepth)
	errTooMany   = fmt.Errorf("there are more than %d fields", MaxFields)
	errTooLarge  = fmt.Errorf("the message is larger than the limit of %d MiB", MaxMessageBytes>>20)
	errXMLLarge  = fmt.Errorf("the XML is larger than the limit of %d MiB", MaxXMLBytes>>20)
)

// IsMessage reports whether data starts like a message of exactly its length.
func IsMessage(data []byte) bool {
	return len(data) >= headerBytes && string(data[4:headerBytes]) == magic &&
		bigEndian(string(data[:4])) == uint64(len(data))
}

// Decode reads exactly one message. The result does not refer to data.
func Decode(data []byte) (Message, error) {
	if len(data) > MaxMessageBytes {
		return nil, errTooLarge
	}
	var d decoder
	// One copy serves as every name and string.
	message, rest, err := d.message(string(data))
	if err == nil && rest != "" {
		return nil, fmt.Errorf("%d bytes follow the end of the message", len(rest))
	}
	return message, err
}

// budget is what one message has used of its limits.
type budget struct{ depth, fields, xmlBytes int }

func (b *budget) spendFields(n int) error {
	if b.fields += n; b.fields > MaxFields {
		return errTooMany
	}
	return nil
}

func (b *budget) spendXML(n int) error {
	if b.xmlBytes += n; b.xmlBytes > MaxXMLBytes {
		return errXMLLarge
	}
	return nil
}

func (b *budget) descend() error {
	if b.depth++; b.depth > MaxDepth {
		return errTooDeep
	}
	return nil
}

// fieldError names the field at fault. Of nested ones it keeps the innermost.
type fieldError struct {
	name string
	err  error
}

func (e fieldError) Error() string { return fmt.Sprintf("field %q: %v", e.name, e.err) }

func (e fieldError) Unwrap() error { return e.err }

func inField(name string, err error) error {
	if errors.As(err, new(fieldError)) {
		return err
	}
	return fieldError{name, err}
}

type decoder struct{ budget }

func (d *decoder) message(data string) (message Message, rest string, err error) {
	if len(data) < headerBytes || data[4:headerBytes] != magic {
		return nil, "", errors.New("it does not start with a Rendezvous message's length and 99 55 ee aa")
	}
	length := bigEndian(data[:4])
	if length < headerBytes || length > uint64(len(data)) {
		return nil, "", fmt.Errorf("the message says it has %d bytes, and %d are there", length, len(data))
	}
	if err := d.descend(); err != nil {
		return nil, "", err
	}
	fields, rest := data[headerBytes:length], data[length:]
	count := countFields(fields)
	if err := d.spendFields(count); err != nil {
		return nil, "", err
	}
	if count > 0 {
		message = make(Message, count)
	}
	for i := range message {
		if fields, err = d.field(fields, &message[i]); err != nil {
			return nil, "", inField(message[i].Name, err)
		}
	}
	d.depth--
	return message, rest, nil
}

// countFields counts a last field that is cut short too, so that reading it finds the fault.
func countFields(data string) (count int) {
	for ; data != ""; count++ {
		_, _, _, data, _ = splitField(data)
	}
	return count
}

// splitField gives a MSG field's payload with its length word, which is also the field's size.
func splitField(data string) (name string, wire byte, payload, rest string, ok bool) {
	end := 1 + int(data[0])
	if len(data) < end+2 {
		return "", 0, "", "", false
	}
	name, wire, data = data[1:end], data[end], data[end+1:]
	size, start, ok := readSize(data)
	if !ok || size > uint64(len(data)-start) {
		return name, wire, "", "", false
	}
	end = start + int(size)
	if Type(wire) == TypeMsg && data[0] == size32 {
		start = 1
	}
	return name, wire, data[start:end], data[end:], true
}

// readSize returns a size and how many bytes it took.
func readSize(data string) (size uint64, taken int, ok bool) {
	width := 0
	switch {
	case data == "":
		return 0, 0, false
	case data[0] == size16:
		width = 2
	case data[0] == size32:
		width = 4
	default:
		return uint64(data[0]), 1, true
	}
	if len(data) <= width {
		return 0, 0, false
	}
	size = bigEndian(data[1 : 1+width])
	return size - uint64(width), 1 + width, size >= uint64(width)
}

func (d *decoder) field(data string, f *Field) (rest string, err error) {
	name, wire, payload, rest, ok := splitField(data)
	f.Name, f.Nameless = name, name == ""
	if end := strings.IndexByte(name, 0); end >= 0 {
		f.Name = name[:end]
		if len(name) >= end+3 {
			f.ID = uint16(bigEndian(name[end+1 : end+3]))
		}
	}
	if !ok {
		return "", errTruncated
	}
	f.Type = typeOfWire(wire, len(payload))
	return rest, d.value(payload, f)
}

func (d *decoder) value(payload string, f *Field) (err error) {
	switch f.Type {
	case TypeString:
		f.data, _, _ = strings.Cut(payload, "\x00")
	case TypeBool:
		f.bits = Bool("", strings.Trim(payload, "\x00") != "").bits
	case TypeMsg:
		f.nested, _, err = d.message(payload)
	case TypeSubject:
		f.data, err = decodeSubject(payload)
	case TypeXML:
		f.data, err = d.inflate(payload)
	case TypeStringArray, TypeMsgArray:
		f.nested, err = d.elements(payload, f.Type.Element())
	default:
		info := f.Type.info()
		if info.width > 0 {
			f.bits = bigEndian(payload)
			break
		}
		f.data = payload
		if info.element != 0 && len(payload)%info.element.info().width != 0 {
			err = fmt.Errorf("%d bytes are not a whole number of %s elements", len(payload), info.element)
		}
	}
	return err
}

func (d *decoder) elements(payload string, t Type) (elements []Field, err error) {
	if len(payload) < 4 || bigEndian(payload[:4]) > uint64(len(payload)-4) {
		return nil, errTruncated
	}
	count, payload := int(bigEndian(payload[:4])), payload[4:]
	if err := d.spendFields(count); err != nil || count == 0 {
		return nil, err
	}
	elements = make([]Field, count)
	for i := range elements {
		element := &elements[i]
		var ended bool
		element.Nameless, element.Type = true, t
		if t == TypeMsg {
			element.nested, payload, err = d.message(payload)
		} else if element.data, payload, ended = strings.Cut(payload, "\x00"); !ended {
			err = errTruncated
		}
		if err != nil {
			return nil, err
		}
	}
	return elements, nil
}

func decodeSubject(payload string) (string, error) {
	if payload == "" {
		return "", errTruncated
	}
	subject := make([]byte, 0, len(payload))
	count, payload := int(payload[0]), payload[1:]
	for i := range count {
		if payload == "" || payload[0] < 2 || int(payload[0]) > len(payload) {
			return "", errTruncated
		}
		if i > 0 {
			subject = append(subject, '.')
		}
		subject, payload = append(subject, payload[1:payload[0]-1]...), payload[payload[0]:]
	}
	return string(subject), nil
}

// inflate trusts the stated length only as a bound: memory grows with what really comes out.
func (d *decoder) inflate(payload string) (string, error) {
	size, start, ok := readSize(payload)
	if !ok {
		return "", errTruncated
	}
	if err := d.spendXML(int(min(size, MaxXMLBytes+1))); err != nil {
		return "", err
	}
	var text strings.Builder
	stream, err := zlib.NewReader(strings.NewReader(payload[start:]))
	if err == nil {
		_, err = io.Copy(&text, io.LimitReader(stream, int64(size)+1))
	}
	if err != nil {
		return "", fmt.Errorf("its XML does not inflate: %w", err)
	}
	if uint64(text.Len()) != size {
		return "", fmt.Errorf("its XML does not inflate to the %d bytes that it states", size)
	}
	return text.String(), nil
}

// Split yields the messages or daemon frames of a file, in which they stand one after another.
// What is no whole message comes as the last, so that Decode can say what is wrong with it.
func Split(file []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for rest, more := file, true; more; more = len(rest) > 0 {
			frame, err := Read(bytes.NewReader(rest))
			if err != nil {
				frame = rest
			}
			if !yield(frame, nil) {
				return
			}
			rest = rest[len(frame):]
		}
	}
}
