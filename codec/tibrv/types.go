package tibrv

import (
	"fmt"
	"strconv"
	"strings"
)

// Type is a field's type. The values are the ids of TIBCO's API.
type Type uint16

// The field types.
const (
	TypeMsg Type = 1
	// TypeSubject occurs only in a daemon's envelopes and answers.
	TypeSubject     Type = 2
	TypeDatetime    Type = 3
	TypeOpaque      Type = 7
	TypeString      Type = 8
	TypeBool        Type = 9
	TypeI8          Type = 14
	TypeU8          Type = 15
	TypeI16         Type = 16
	TypeU16         Type = 17
	TypeI32         Type = 18
	TypeU32         Type = 19
	TypeI64         Type = 20
	TypeU64         Type = 21
	TypeF32         Type = 24
	TypeF64         Type = 25
	TypeIPPort16    Type = 26
	TypeIPAddr32    Type = 27
	TypeEncrypted   Type = 32
	TypeI8Array     Type = 34
	TypeU8Array     Type = 35
	TypeI16Array    Type = 36
	TypeU16Array    Type = 37
	TypeI32Array    Type = 38
	TypeU32Array    Type = 39
	TypeI64Array    Type = 40
	TypeU64Array    Type = 41
	TypeF32Array    Type = 44
	TypeF64Array    Type = 45
	TypeXML         Type = 47
	TypeStringArray Type = 48
	TypeMsgArray    Type = 49

	// rawType plus a wire byte is a type that we do not know. Its bytes pass unchanged.
	rawType Type = 0x100
)

// The wire has one type byte for each family of numbers, and the size tells the width.
const (
	wireAddress  = 0x0a
	wireSigned   = 0x0b
	wireUnsigned = 0x0c
	wireFloat    = 0x0d
)

type typeInfo struct {
	name string
	wire byte
	// width is the size of a value, where that is fixed.
	width int
	// element is what an array holds.
	element Type
}

var types = [...]typeInfo{
	TypeMsg: {"MSG", 1, 0, 0}, TypeSubject: {"SUBJECT", 2, 0, 0}, TypeDatetime: {"DATETIME", 3, 8, 0},
	TypeOpaque: {"OPAQUE", 7, 0, 0}, TypeString: {"STRING", 8, 0, 0}, TypeBool: {"BOOL", 9, 1, 0},
	TypeI8: {"I8", wireSigned, 1, 0}, TypeU8: {"U8", wireUnsigned, 1, 0},
	TypeI16: {"I16", wireSigned, 2, 0}, TypeU16: {"U16", wireUnsigned, 2, 0},
	TypeI32: {"I32", wireSigned, 4, 0}, TypeU32: {"U32", wireUnsigned, 4, 0},
	TypeI64: {"I64", wireSigned, 8, 0}, TypeU64: {"U64", wireUnsigned, 8, 0},
	TypeF32: {"F32", wireFloat, 4, 0}, TypeF64: {"F64", wireFloat, 8, 0},
	TypeIPPort16: {"IPPORT16", wireAddress, 2, 0}, TypeIPAddr32: {"IPADDR32", wireAddress, 4, 0},
	TypeEncrypted: {"ENCRYPTED", 32, 0, 0}, TypeXML: {"XML", 47, 0, 0},
	TypeI8Array: {"I8ARRAY", 34, 0, TypeI8}, TypeU8Array: {"U8ARRAY", 35, 0, TypeU8},
	TypeI16Array: {"I16ARRAY", 36, 0, TypeI16}, TypeU16Array: {"U16ARRAY", 37, 0, TypeU16},
	TypeI32Array: {"I32ARRAY", 38, 0, TypeI32}, TypeU32Array: {"U32ARRAY", 39, 0, TypeU32},
	TypeI64Array: {"I64ARRAY", 40, 0, TypeI64}, TypeU64Array: {"U64ARRAY", 41, 0, TypeU64},
	TypeF32Array: {"F32ARRAY", 44, 0, TypeF32}, TypeF64Array: {"F64ARRAY", 45, 0, TypeF64},
	TypeStringArray: {"STRINGARRAY", 48, 0, TypeString}, TypeMsgArray: {"MSGARRAY", 49, 0, TypeMsg},
}

// byWire finds a type by its wire byte and width; a width of 0 is any size.
var byWire = func() (index [len(types)][9]Type) {
	for t, info := range types {
		if info.name != "" {
			index[info.wire][info.width] = Type(t)
		}
	}
	index[TypeBool][0] = TypeBool // older writers used four bytes
	return index
}()

func typeOfWire(wire byte, size int) Type {
	if int(wire) < len(byWire) {
		widths := &byWire[wire]
		if size < len(widths) && widths[size] != 0 {
			return widths[size]
		}
		if widths[0] != 0 {
			return widths[0]
		}
	}
	return rawType + Type(wire)
}

func (t Type) info() typeInfo {
	if int(t) < len(types) {
		return types[t]
	}
	return typeInfo{wire: byte(t)}
}

// Element is the type of an array's elements, and 0 for any other type.
func (t Type) Element() Type { return t.info().element }

// String is TIBCO's name for the type, without the TIBRVMSG_ prefix.
func (t Type) String() string {
	if name := t.info().name; name != "" {
		return name
	}
	return fmt.Sprintf("%s%d", rawPrefix, byte(t))
}

const (
	typePrefix = "TIBRVMSG_"
	rawPrefix  = "WIRE_"
)

// ParseType reads a type's name, in any case and with or without its prefix.
func ParseType(name string) (Type, bool) {
	name = strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(name)), typePrefix)
	if digits, isRaw := strings.CutPrefix(name, rawPrefix); isRaw {
		wire, err := strconv.ParseUint(digits, 10, 8)
		return rawType + Type(wire), err == nil
	}
	for t, info := range types {
		if name != "" && info.name == strings.Replace(name, "MESSAGE", "MSG", 1) {
			return Type(t), true
		}
	}
	return 0, false
}
