package tuple

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

// appendBytes counts lengths in bytes, so a cut may split a character, as the original does.
func (c *Codec) appendBytes(dst []byte, row Row) (body []byte, truncated bool) {
	for i := range c.fields {
		f := &c.fields[i]
		value := &row[f.column]
		switch f.t {
		case Float32:
			dst = c.appendNumber(dst, uint64(math.Float32bits(float32(value.Float))), 4)
		case Float64:
			dst = c.appendNumber(dst, math.Float64bits(value.Float), 8)
		case RString, Blob:
			text := value.Text[:min(len(value.Text), f.mostBytes())]
			truncated = truncated || len(text) < len(value.Text)
			if f.Length < 0 {
				dst = c.appendNumber(dst, uint64(len(text)), -f.Length)
			}
			dst = appendBlanks(append(dst, text...), f.Length-len(text))
		default:
			dst = c.appendNumber(dst, uint64(value.Int), types[f.t].width)
		}
	}
	return dst, truncated
}

func (f *field) mostBytes() int {
	switch {
	case f.HasLength && f.Length >= 0:
		return f.Length
	case f.Length == -2:
		return math.MaxUint16
	}
	return math.MaxInt
}

func appendBlanks(dst []byte, n int) []byte {
	const blanks = "                                "
	for ; n > 0; n -= len(blanks) {
		dst = append(dst, blanks[:min(n, len(blanks))]...)
	}
	return dst
}

func (c *Codec) appendNumber(dst []byte, n uint64, width int) []byte {
	if !c.LittleEndian {
		n = bits.ReverseBytes64(n << (64 - 8*width))
	}
	return binary.LittleEndian.AppendUint64(dst, n)[:len(dst)+width]
}

func (c *Codec) number(data []byte) (n uint64) {
	for i, b := range data {
		if c.LittleEndian {
			n |= uint64(b) << (8 * i)
		} else {
			n = n<<8 | uint64(b)
		}
	}
	return n
}

func (c *Codec) decodeBytes(body []byte) ([]Decoded, error) {
	decoded := make([]Decoded, len(c.fields))
	for i, f := range c.fields {
		size, err := c.sizeOf(i, body)
		if f.Length < 0 && err == nil {
			body = body[-f.Length:]
		}
		if err == nil && size > uint64(len(body)) {
			err = fmt.Errorf("it takes %d bytes, and %d are left", size, len(body))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		decoded[i], body = Decoded{Column{f.Name, f.t}, c.value(f.t, body[:size])}, body[size:]
	}
	if len(body) > 0 {
		return nil, fmt.Errorf("%d bytes follow the last attribute", len(body))
	}
	return decoded, nil
}

// sizeOf is the size of the ith value, not counting a prefix. One with no length takes what the later ones leave.
func (c *Codec) sizeOf(i int, body []byte) (uint64, error) {
	f := c.fields[i]
	if size, fixed := f.fixedSize(); fixed {
		return uint64(size), nil
	}
	if f.HasLength {
		if len(body) < -f.Length {
			return 0, fmt.Errorf("its length takes %d bytes, and %d are left", -f.Length, len(body))
		}
		return c.number(body[:-f.Length]), nil
	}
	left := len(body)
	for _, later := range c.fields[i+1:] {
		size, fixed := later.fixedSize()
		if !fixed {
			return 0, fmt.Errorf("neither it nor %s has a fixed length, so nothing says where it ends", later.Name)
		}
		left -= size
	}
	return uint64(max(left, 0)), nil
}

func (f field) fixedSize() (size int, fixed bool) {
	if f.t.HasLength() {
		return f.Length, f.HasLength && f.Length >= 0
	}
	return types[f.t].width, true
}

func (c *Codec) value(t Type, data []byte) Value {
	switch spare := 64 - 8*len(data); {
	case t.HasLength():
		return Value{Text: string(data)}
	case t == Float32:
		return Value{Float: float64(math.Float32frombits(uint32(c.number(data))))}
	case t == Float64:
		return Value{Float: math.Float64frombits(c.number(data))}
	default:
		return Value{Int: int64(c.number(data)<<spare) >> spare}
	}
}
