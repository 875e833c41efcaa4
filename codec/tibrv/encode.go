package tibrv

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
)

// The largest payloads whose size takes one byte, and three.
const (
	maxShortSize = 119
	maxSize16    = 29_999
)

var errZeroByte = errors.New("a string cannot hold a zero byte")

// Append adds a message's encoding to dst.
func Append(dst []byte, message Message) ([]byte, error) {
	e := encoder{out: dst}
	if err := e.message(message); err != nil {
		return dst, err
	}
	if len(e.out)-len(dst) > MaxMessageBytes {
		return dst, errTooLarge
	}
	return e.out, nil
}

type encoder struct {
	budget
	out []byte
}

func (e *encoder) message(message Message) error {
	if err := cmp.Or(e.descend(), e.spendFields(len(message))); err != nil {
		return err
	}
	start := len(e.out)
	e.out = append(e.out, "\x00\x00\x00\x00"+magic...)
	for i := range message {
		field := &message[i]
		err := e.name(field)
		if err == nil {
			err = e.value(field)
		}
		if err != nil {
			return inField(field.Name, err)
		}
	}
	e.depth--
	setLength(e.out[start:])
	return nil
}

// setLength fills in a length word that counts itself and all that follows.
func setLength(data []byte) []byte {
	binary.BigEndian.PutUint32(data, uint32(len(data)))
	return data
}

func (f *Field) checkName() error {
	switch {
	case f.Nameless && f.ID != 0:
		return errors.New("a field with an id needs a name")
	case f.nameSize() > math.MaxUint8:
		return fmt.Errorf("its name is %d bytes too long", f.nameSize()-math.MaxUint8)
	case strings.IndexByte(f.Name, 0) >= 0:
		return errors.New("a name cannot hold a zero byte")
	}
	return nil
}

func (f *Field) nameSize() int {
	switch {
	case f.Nameless:
		return 0
	case f.ID != 0:
		return len(f.Name) + 3
	}
	return len(f.Name) + 1
}

func (e *encoder) name(f *Field) error {
	if err := f.checkName(); err != nil {
		return err
	}
	e.out = append(e.out, byte(f.nameSize()))
	if !f.Nameless {
		e.out = append(append(e.out, f.Name...), 0)
	}
	if f.ID != 0 {
		e.out = binary.BigEndian.AppendUint16(e.out, f.ID)
	}
	return nil
}

func (e *encoder) value(f *Field) error {
	info := f.Type.info()
	e.out = append(e.out, info.wire)
	switch f.Type {
	case TypeString:
		e.out = appendSize(e.out, len(f.data)+1)
		return e.text(f.data)
	case TypeMsg:
		e.out = append(e.out, size32)
		return e.message(f.nested)
	case TypeSubject:
		return e.subject(f.data)
	case TypeXML:
		return e.deflate(f.data)
	case TypeStringArray:
		return e.strings(f.nested)
	case TypeMsgArray:
		return e.messages(f.nested)
	}
	if info.width > 0 {
		e.out = appendBigEndian(append(e.out, byte(info.width)), f.bits, info.width)
	} else {
		e.out = append(appendSize(e.out, len(f.data)), f.data...)
	}
	return nil
}

func appendSize(dst []byte, size int) []byte {
	switch {
	case size <= maxShortSize:
		return append(dst, byte(size))
	case size <= maxSize16:
		return binary.BigEndian.AppendUint16(append(dst, size16), uint16(size+2))
	}
	return binary.BigEndian.AppendUint32(append(dst, size32), uint32(size+4))
}

func (e *encoder) text(text string) error {
	if strings.IndexByte(text, 0) >= 0 {
		return errZeroByte
	}
	e.out = append(append(e.out, text...), 0)
	return nil
}

func (e *encoder) strings(elements []Field) error {
	size := 4
	for i := range elements {
		size += len(elements[i].data) + 1
	}
	e.out = binary.BigEndian.AppendUint32(appendSize(e.out, size), uint32(len(elements)))
	for i := range elements {
		if err := e.text(elements[i].data); err != nil {
			return err
		}
	}
	return e.spendFields(len(elements))
}

func (e *encoder) messages(elements []Field) error {
	start := len(e.out) + 1
	e.out = binary.BigEndian.AppendUint32(append(e.out, size32, 0, 0, 0, 0), uint32(len(elements)))
	for i := range elements {
		if err := e.message(elements[i].nested); err != nil {
			return err
		}
	}
	setLength(e.out[start:])
	return e.spendFields(len(elements))
}

func (e *encoder) subject(subject string) error {
	count := strings.Count(subject, ".") + 1
	size := 1 + len(subject) + count + 1
	if count > math.MaxUint8 || size > maxSize16 {
		return errors.New("the subject is too long")
	}
	e.out = append(binary.BigEndian.AppendUint16(append(e.out, size16), uint16(size+2)), byte(count))
	for element := range strings.SplitSeq(subject, ".") {
		if len(element)+2 > math.MaxUint8 {
			return errors.New("an element of the subject is too long")
		}
		e.out = append(append(append(e.out, byte(len(element)+2)), element...), 0)
	}
	return nil
}

func (e *encoder) deflate(document string) error {
	if err := e.spendXML(len(document)); err != nil {
		return err
	}
	payload := bytes.NewBuffer(appendSize(nil, len(document)))
	stream := zlib.NewWriter(payload)
	_, _ = io.WriteString(stream, document) // a buffer takes everything
	_ = stream.Close()
	e.out = append(appendSize(e.out, payload.Len()), payload.Bytes()...)
	return nil
}
