package copybook

import (
	"fmt"
	"strings"
)

// Group is a record or a group: its fields in the copybook's order.
type Group []Field

// Field has a Value that is a Group, a []any of values, a string, an exact json.Number, or nil.
type Field struct {
	Name  string
	Value any
}

// plain is a value as jq has it.
func plain(value any) any {
	switch value := value.(type) {
	case Group:
		fields := make(map[string]any, len(value))
		for _, field := range value {
			fields[field.Name] = plain(field.Value)
		}
		return fields
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = plain(element)
		}
		return list
	}
	return value
}

// fitError says where bytes or a value do not fit the copybook.
type fitError struct {
	field  string // such as ORDER.LINE[2].PRICE
	offset int    // from 0, in the record
	cause  string
	short  bool // the bytes ended
}

func (e *fitError) Error() string {
	return fmt.Sprintf("%s at byte %d: %s", e.field, e.offset, e.cause)
}

// path leads to the item at hand. It becomes text only for an error.
type path []step

type step struct {
	name  string // empty for an element of an array
	index int
}

func (p *path) enter(s step) { *p = append(*p, s) }
func (p *path) leave()       { *p = (*p)[:len(*p)-1] }

func (p *path) field() string {
	if len(*p) == 0 {
		return "the record"
	}
	var text strings.Builder
	for _, s := range *p {
		if s.name == "" {
			fmt.Fprintf(&text, "[%d]", s.index)
		} else {
			text.WriteString("." + s.name)
		}
	}
	return text.String()[1:]
}

func (p *path) errorf(offset int, format string, args ...any) *fitError {
	return &fitError{field: p.field(), offset: offset, cause: fmt.Sprintf(format, args...)}
}
