// Package tibrv is TIBCO Rendezvous's message format: the binary encoding, and
// RvXML, which rv.xsd describes.
//
// TIBCO does not publish the encoding. This is checked against recordings of
// sassrv, an independent implementation, and three bodies written by TIBCO's library.
package tibrv

import (
	"math"
	"net/netip"
	"time"
)

// The limits of one message, in either form.
const (
	MaxMessageBytes = 64 << 20
	// MaxXMLBytes bounds all of a message's XML fields together, once inflated.
	MaxXMLBytes = 16 << 20
	MaxDepth    = 64
	// MaxFields counts nested fields and the elements of string and message arrays.
	MaxFields = 1_000_000
)

// Message is a list of fields. Order counts, and names may repeat.
type Message []Field

// Field is one typed value. Make one with the function for its type.
type Field struct {
	Name string
	// Nameless is not the same as the empty name.
	Nameless bool
	// ID is 0 for none.
	ID   uint16
	Type Type

	// A value is in one of these, by its type. Strings are bytes in no known character set.
	bits   uint64
	data   string
	nested []Field
}

// Get returns the first field of that name. Without one, the zero Field's accessors give zero values.
func (m Message) Get(name string) (Field, bool) {
	for i := range m {
		if m[i].Name == name && !m[i].Nameless {
			return m[i], true
		}
	}
	return Field{}, false
}

// String is a STRING field. The text cannot hold a zero byte.
func String(name, text string) Field { return Field{Name: name, Type: TypeString, data: text} }

// Opaque is an OPAQUE field.
func Opaque(name string, data []byte) Field {
	return Field{Name: name, Type: TypeOpaque, data: string(data)}
}

// XMLField is an XML field. It is compressed on the wire.
func XMLField(name string, document []byte) Field {
	return Field{Name: name, Type: TypeXML, data: string(document)}
}

// SubjectField is a dotted subject, as an envelope carries it.
func SubjectField(name, subject string) Field {
	return Field{Name: name, Type: TypeSubject, data: subject}
}

// Nested is a MSG field.
func Nested(name string, message Message) Field {
	return Field{Name: name, Type: TypeMsg, nested: message}
}

// Bool is a BOOL field.
func Bool(name string, value bool) Field {
	field := Field{Name: name, Type: TypeBool}
	if value {
		field.bits = 1
	}
	return field
}

// Int is a field of any whole-number, port or address type. It keeps the bits that fit.
func Int(name string, t Type, value int64) Field { return Uint(name, t, uint64(value)) }

// Uint is Int for an unsigned value.
func Uint(name string, t Type, value uint64) Field {
	spare := 64 - 8*t.info().width
	return Field{Name: name, Type: t, bits: value << spare >> spare}
}

// Float is an F32 or F64 field.
func Float(name string, t Type, value float64) Field {
	if t == TypeF32 {
		return Uint(name, t, uint64(math.Float32bits(float32(value))))
	}
	return Uint(name, t, math.Float64bits(value))
}

// Addr is an IPADDR32 field, for an IPv4 address.
func Addr(name string, address netip.Addr) Field {
	bytes := address.As4()
	return Uint(name, TypeIPAddr32, bigEndian(string(bytes[:])))
}

// Datetime is a DATETIME field, to the microsecond.
//
// TIBCO documents 40 bits of seconds and 24 of microseconds, but no order;
// sassrv writes 32 of each. This layout is both: the low 32 bits of the
// seconds, then their top 8, then the microseconds.
func Datetime(name string, t time.Time) Field {
	seconds := uint64(t.Unix())
	return Uint(name, TypeDatetime, seconds<<32|seconds>>32&0xff<<24|uint64(t.Nanosecond()/1000))
}

// Array is a field of an array type. The elements' names and types are ignored.
func Array(name string, t Type, elements ...Field) Field {
	field := Field{Name: name, Type: t}
	width := t.Element().info().width
	var packed []byte
	for _, element := range elements {
		if width > 0 {
			packed = appendBigEndian(packed, element.bits, width)
		} else {
			field.nested = append(field.nested, Field{
				Nameless: true, Type: t.Element(), data: element.data, nested: element.nested,
			})
		}
	}
	field.data = string(packed)
	return field
}

// Text is the bytes of a STRING, SUBJECT, XML or OPAQUE field, or one of an unknown type.
func (f Field) Text() string { return f.data }

// Bytes is a copy of Text.
func (f Field) Bytes() []byte { return []byte(f.data) }

// Message is the value of a MSG field.
func (f Field) Message() Message { return f.nested }

// Bool is the value of a BOOL field.
func (f Field) Bool() bool { return f.bits != 0 }

// Uint is the value of an unsigned number or a port.
func (f Field) Uint() uint64 { return f.bits }

// Int is the value of a whole number or a port.
func (f Field) Int() int64 {
	if info := f.Type.info(); info.wire == wireSigned {
		spare := 64 - 8*info.width
		return int64(f.bits<<spare) >> spare
	}
	return int64(f.bits)
}

// Float is the value of an F32 or F64 field.
func (f Field) Float() float64 {
	if f.Type == TypeF32 {
		return float64(math.Float32frombits(uint32(f.bits)))
	}
	return math.Float64frombits(f.bits)
}

// Addr is the value of an IPADDR32 field.
func (f Field) Addr() netip.Addr {
	return netip.AddrFrom4([4]byte(appendBigEndian(nil, f.bits, 4)))
}

// Time is the value of a DATETIME field, in UTC. It is not valid if the microseconds overflow.
func (f Field) Time() (t time.Time, valid bool) {
	seconds, micros := int64(int8(f.bits>>24))<<32|int64(f.bits>>32), int64(f.bits&0xffffff)
	return time.Unix(seconds, micros*1000).UTC(), micros < 1e6
}

// Len counts an array's elements.
func (f Field) Len() int {
	if width := f.Type.Element().info().width; width > 0 {
		return len(f.data) / width
	}
	return len(f.nested)
}

// Index is one element of an array, as a nameless field.
func (f Field) Index(i int) Field {
	element := f.Type.Element()
	if width := element.info().width; width > 0 {
		return Field{Nameless: true, Type: element, bits: bigEndian(f.data[i*width : (i+1)*width])}
	}
	return f.nested[i]
}

func bigEndian(data string) (n uint64) {
	for i := range len(data) {
		n = n<<8 | uint64(data[i])
	}
	return n
}

func appendBigEndian(dst []byte, n uint64, width int) []byte {
	for shift := 8 * (width - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}
