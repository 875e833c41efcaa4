// Package tuple is the sink's typed rows, and each message class that a row can be written as.
package tuple

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Type is the type of a row's column.
type Type uint8

// The twelve types.
const (
	Int8 Type = iota + 1
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Float32
	Float64
	Boolean
	RString
	Blob
)

// Native is a type of a native schema, such as Int or String.
type Native string

var types = [...]struct {
	name   string
	native Native
	// bits is a number's own size; width is its size in a bytes message, where unsigned types widen.
	bits, width int
	// dt is its name in a map or stream message.
	dt string
}{
	Int8: {"int8", "Byte", 8, 1, "i1"}, Uint8: {"uint8", "Short", 8, 2, "i2"},
	Int16: {"int16", "Short", 16, 2, "i2"}, Uint16: {"uint16", "Int", 16, 4, "i4"},
	Int32: {"int32", "Int", 32, 4, "i4"}, Uint32: {"uint32", "Long", 32, 8, "i8"},
	Int64:   {"int64", "Long", 64, 8, "i8"},
	Float32: {"float32", "Float", 32, 4, "r4"}, Float64: {"float64", "Double", 64, 8, "r8"},
	Boolean: {"boolean", "Boolean", 0, 1, "boolean"},
	RString: {"rstring", "String", 0, 0, ""}, Blob: {"blob", "Bytes", 0, 0, "bin.hex"},
}

func (t Type) String() string { return types[t].name }

// Native is the one native type that goes with t.
func (t Type) Native() Native { return types[t].native }

// IsInteger reports whether t is a whole number.
func (t Type) IsInteger() bool { return t >= Int8 && t <= Int64 }

// IsFloat reports whether t is float32 or float64.
func (t Type) IsFloat() bool { return t == Float32 || t == Float64 }

// HasLength reports whether a native schema may give t a length.
func (t Type) HasLength() bool { return t == RString || t == Blob }

func (t Type) isUnsigned() bool { return t == Uint8 || t == Uint16 || t == Uint32 }

// Type is the column type that holds every value of n, or 0 if n is not a native type.
func (n Native) Type() Type {
	for t := Int8; t <= Blob; t++ {
		if t.Native() == n && !t.isUnsigned() {
			return t
		}
	}
	return 0
}

// Column is one named value of a row.
type Column struct {
	Name string
	Type Type
}

// Schema is the columns of a row, in order.
type Schema []Column

// Index finds a column by its exact name, or is -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(column Column) bool { return column.Name == name })
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`) })

// ParseSchema reads a list such as "int32 id, rstring fname", with or without tuple<> around it.
func ParseSchema(text string) (Schema, error) {
	text = strings.TrimSpace(text)
	if inner, wrapped := strings.CutPrefix(text, "tuple<"); wrapped {
		text = strings.TrimSuffix(inner, ">")
	}
	var schema Schema
	var problems []error
	for part := range strings.SplitSeq(strings.TrimRight(text, ", \t\r\n"), ",") {
		column, err := parseColumn(part)
		if err == nil && schema.Index(column.Name) >= 0 {
			err = fmt.Errorf("the column %s is there twice", column.Name)
		}
		schema, problems = append(schema, column), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return schema, nil
}

func parseColumn(text string) (Column, error) {
	words := strings.Fields(text)
	if len(words) != 2 || !identifier().MatchString(words[1]) {
		return Column{}, fmt.Errorf("%q is not a type and a name, such as int32 id", strings.TrimSpace(text))
	}
	var names []string
	for t := Int8; t <= Blob; t++ {
		names = append(names, t.String())
		if strings.EqualFold(words[0], t.String()) {
			return Column{words[1], t}, nil
		}
	}
	return Column{}, fmt.Errorf("%s has the unknown type %q; the types are %s", words[1], words[0],
		strings.Join(names, ", "))
}
