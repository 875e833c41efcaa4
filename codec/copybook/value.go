package copybook

import (
	"encoding/json"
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

// MarshalJSON keeps the order of the fields.
func (g Group) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, field := range g {
		if i > 0 {
			out = append(out, ',')
		}
		value, err := json.Marshal(field.Value)
		if err != nil {
			return nil, err
		}
		out = fmt.Appendf(out, `"%s":%s`, field.Name, value) // a name has nothing to escape
	}
	return append(out, '}'), nil
}

// Plain is the group as jq and [Layout.Encode] take it.
func (g Group) Plain() map[string]any {
	fields := make(map[string]any, len(g))
	for _, field := range g {
		fields[field.Name] = plain(field.Value)
	}
	return fields
}

func plain(value any) any {
	switch value := value.(type) {
	case Group:
		return value.Plain()
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = plain(element)
		}
		return list
	}
	return value
}

// FitError says where bytes or a value do not fit the copybook.
type FitError struct {
	Field  string // such as ORDER.LINE[2].PRICE
	Offset int    // from 0, in the record
	Cause  string

	short bool // the bytes ended
}

func (e *FitError) Error() string {
	return fmt.Sprintf("%s at byte %d: %s", e.Field, e.Offset, e.Cause)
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

func (p *path) errorf(offset int, format string, args ...any) *FitError {
	return &FitError{Field: p.field(), Offset: offset, Cause: fmt.Sprintf(format, args...)}
}
