package tibrv

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
)

// Display is a value that is neither a message nor an array, as a person reads it.
func (f Field) Display() string {
	text, exact := converter{layout: isoLayout + "Z"}.text(f)
	if exact && f.Type.info().width > 0 || f.Type == TypeString || f.Type == TypeXML || f.Type == TypeSubject {
		return text
	}
	return "0x" + hex.EncodeToString(f.raw())
}

// ParseDisplay reads a single value of a type, as Display writes it.
func ParseDisplay(t Type, text string) (Field, error) {
	isText := t == TypeString || t == TypeXML || t == TypeSubject
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex && !isText {
		return parseRaw(t, digits)
	}
	return converter{layout: isoLayout + "Z"}.parse(t, text)
}

// raw is a single value's bytes.
func (f Field) raw() []byte {
	if width := f.Type.info().width; width > 0 {
		return appendBigEndian(nil, f.bits, width)
	}
	return f.Bytes()
}

// text writes a single value, and reports whether parse would give it back.
func (c converter) text(f Field) (text string, exact bool) {
	switch info := f.Type.info(); {
	case f.Type == TypeString, f.Type == TypeSubject:
		if text, err := c.decode(f.data); err == nil {
			return text, true
		}
		return f.data, false
	case f.Type == TypeXML:
		_, err := converter{}.decode(f.data)
		return f.data, err == nil
	case f.Type == TypeBool:
		return strconv.FormatBool(f.Bool()), true
	case f.Type == TypeIPAddr32:
		return f.Addr().String(), true
	case f.Type == TypeDatetime:
		t, valid := f.Time()
		return t.Format(c.layout), valid && t.Year() >= 0 && t.Year() <= 9999
	case info.width == 0:
		return strings.ToUpper(hex.EncodeToString(f.Bytes())), true
	case info.wire == wireSigned:
		return strconv.FormatInt(f.Int(), 10), true
	case info.wire == wireFloat:
		return strconv.FormatFloat(f.Float(), 'g', -1, 8*info.width), !math.IsNaN(f.Float()) ||
			f.bits == Float("", f.Type, math.NaN()).bits
	}
	return strconv.FormatUint(f.bits, 10), true
}

// parse reads a single value. Only strings and XML keep the spaces around them.
func (c converter) parse(t Type, text string) (field Field, err error) {
	switch t {
	case TypeString, TypeSubject:
		field = Field{Type: t}
		field.data, err = c.encode(text)
		return field, err
	case TypeXML:
		return Field{Type: t, data: text}, nil
	}
	text = strings.TrimSpace(text)
	switch info := t.info(); {
	case info.width == 0:
		return parseRaw(t, text)
	case t == TypeDatetime:
		when, err := c.parseTime(text)
		return Datetime("", when), err
	case t == TypeIPAddr32:
		if address, _ := netip.ParseAddr(text); address.Is4() {
			return Addr("", address), nil
		}
		return field, fmt.Errorf("%.40q is not an IPv4 address", text)
	case t == TypeBool:
		value, err := strconv.ParseBool(text)
		return Bool("", value), describeNumber(t, text, err)
	case info.wire == wireSigned:
		n, err := strconv.ParseInt(text, 10, 8*info.width)
		return Int("", t, n), describeNumber(t, text, err)
	case info.wire == wireFloat:
		n, err := strconv.ParseFloat(text, 8*info.width)
		return Float("", t, n), describeNumber(t, text, err)
	default:
		n, err := strconv.ParseUint(text, 10, 8*info.width)
		return Uint("", t, n), describeNumber(t, text, err)
	}
}

func describeNumber(t Type, text string, err error) error {
	switch {
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%.40s does not fit in %s", text, t)
	case err != nil:
		return fmt.Errorf("%.40q is not a value of %s", text, t)
	}
	return nil
}

// parseRaw reads any single value from its bytes in hex.
func parseRaw(t Type, text string) (Field, error) {
	data, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	width := t.info().width
	switch {
	case err != nil:
		return Field{}, fmt.Errorf("%.40q is not pairs of hex digits", text)
	case t == TypeString && strings.Contains(string(data), "\x00"):
		return Field{}, errZeroByte
	case t >= rawType && typeOfWire(byte(t), len(data)) != t:
		return Field{}, fmt.Errorf("%s of %d bytes is %s; write it as that", t, len(data), typeOfWire(byte(t), len(data)))
	case width == 0:
		return Field{Type: t, data: string(data)}, nil
	case len(data) != width:
		return Field{}, fmt.Errorf("%s takes %d bytes, not %d", t, width, len(data))
	case t == TypeBool:
		return Bool("", data[0] != 0), nil
	}
	return Uint("", t, bigEndian(string(data))), nil
}
