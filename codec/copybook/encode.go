package copybook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Encode writes a value, as jq gives it, into a record.
//
// With the original bytes, it writes only the fields that changed. With nil, it builds a whole record,
// in which a field that is left out or null has its VALUE, or else spaces or zero.
func (l *Layout) Encode(value any, original []byte) ([]byte, error) {
	e := encoder{Layout: l, original: original, counts: map[*item]*count{}}
	var before reading
	var old *node
	unsure := false
	if original == nil {
		e.out, e.used = l.blanks(l.root.size), l.options.Arrays != "full"
	} else {
		if before, unsure = l.readMessage(original); before.err != nil {
			return nil, before.err
		}
		e.out, e.used, old = slices.Clone(original), before.used, &before.node
	}
	if value == nil {
		return nil, e.errorf(0, "it takes an object, not null")
	}
	end, err := e.group(l.root, target{old: old, value: value, isNew: old == nil})
	switch {
	case err != nil:
		return nil, err
	case e.resized != "" && unsure && l.shifts:
		return nil, fmt.Errorf("%s: this record does not show whether arrays take their full size; "+
			"set arrays to full or used", e.resized)
	case original == nil:
		e.out = e.room(0, end)
	case e.used && len(original) == l.root.size && before.end < len(original) && l.isUnset(original[before.end:]):
		e.out = e.room(0, min(end, len(original))) // it was padded to a fixed length, which stays
		for len(e.out) < len(original) {
			e.out = append(e.out, original[before.end])
		}
	}
	if err := e.checkChanges(); err != nil {
		return nil, err
	}
	// A count may also have changed through a field that redefines it.
	if after := l.read(e.out, e.used); after.err != nil {
		return nil, after.err
	} else if original != nil && !e.spliced && e.used && after.end != before.end {
		return nil, errors.New("the change alters the count of an array, but not the array")
	}
	return e.out, nil
}

type encoder struct {
	*Layout
	path
	original, out []byte
	used          bool
	counts        map[*item]*count
	changes       []change
	resized       string // the last array whose length changed
	spliced       bool   // bytes have moved
}

// target is a value and the place to write it.
type target struct {
	offset int
	value  any
	old    *node // nil where the original has nothing
	isNew  bool  // the bytes are blank, and what has no value needs its initial one
}

// change is a field that was written, and what it must read as in the end.
type change struct {
	item   *item
	offset int
	field  string
	value  any
}

// group and its like return where the item ends.
func (e *encoder) group(group *item, t target) (int, error) {
	fields, isObject := t.value.(map[string]any)
	if !isObject && (t.value != nil || t.old != nil) {
		return 0, e.errorf(t.offset, "it takes an object, not %s", kindOf(t.value))
	}
	unknown := maps.Clone(fields)
	for _, it := range group.children {
		if it.key != "" {
			delete(unknown, it.key)
		}
	}
	if len(unknown) > 0 {
		return 0, e.errorf(t.offset, "it has no field %.60q", slices.Min(slices.Collect(maps.Keys(unknown))))
	}
	for _, area := range group.areas {
		var err error
		if t.offset, err = e.area(area, fields, t); err != nil {
			return 0, err
		}
	}
	return t.offset + group.padding, nil
}

// area writes the items that share their bytes. In a new record, the first that has a value sets up the bytes.
func (e *encoder) area(area []*item, fields map[string]any, group target) (int, error) {
	first := max(0, slices.IndexFunc(area, func(it *item) bool { return fields[it.key] != nil }))
	end, changed := group.offset, ""
	for i, it := range area {
		t := target{offset: group.offset + it.slack, value: fields[it.key], isNew: group.isNew && i == first}
		if group.old != nil {
			t.old = &group.old.children[it.index]
		}
		if len(area) > 1 && !it.isRecord() {
			end = max(end, t.offset+it.extent())
		}
		// An unused redefinition is left out of a new record, and may be unreadable in a stored one.
		if len(area) > 1 && t.value == nil && !t.isNew && (t.old == nil || t.old.value == nil) {
			continue
		}
		if it.key == "" && t.old != nil {
			end = max(end, t.offset+t.old.end-t.old.start)
			continue
		}
		changes, spliced := len(e.changes), e.spliced
		e.enter(step{name: cmp.Or(it.key, it.name)})
		itemEnd, err := e.item(it, t)
		if err != nil {
			return 0, err
		}
		if len(e.changes) > changes || e.spliced != spliced {
			if changed != "" && it.isRecord() && e.spliced && t.old != nil {
				return 0, e.errorf(t.offset, "its change conflicts with that of %s, which shares its bytes", changed)
			}
			changed = it.name
		}
		e.leave()
		end = max(end, itemEnd)
	}
	return end, nil
}

func (e *encoder) item(it *item, t target) (int, error) {
	switch {
	case t.old != nil && t.old.value != nil && t.value == nil:
		return 0, e.errorf(t.offset, "a record cannot lose a field: give it a value, such as \"\" or 0")
	case t.old != nil && t.old.children == nil && t.old.end == 0 && t.old.value == nil:
		return 0, e.errorf(t.offset, "the stored record does not have this form")
	case it.occurs > 0:
		return e.array(it, t)
	}
	return e.occurrence(it, t)
}

func (e *encoder) occurrence(it *item, t target) (int, error) {
	if it.isGroup() {
		return e.group(it, t)
	}
	end := t.offset + it.size
	if t.isNew && t.value == nil {
		data, err := e.initialBytes(it)
		if err != nil {
			return 0, e.errorf(t.offset, "its VALUE does not fit: %v", err)
		}
		copy(e.room(t.offset, it.size), data)
	}
	changed := t.old == nil && t.value != nil || t.old != nil && !isSame(t.old.value, t.value)
	if it.isCount {
		e.counts[it] = &count{offset: t.offset, field: e.field(), value: t.value, settled: changed}
	}
	if !changed {
		return end, nil
	}
	return end, e.write(it, t.offset, e.field(), t.value)
}

func (e *encoder) room(offset, size int) []byte {
	e.out = append(e.out, e.blanks(max(0, offset+size-len(e.out)))...)
	return e.out[offset : offset+size]
}

func (e *encoder) write(it *item, offset int, field string, value any) error {
	stored := e.room(offset, it.size)
	// A redefinition may have written the value already, in bytes that only it can spell.
	if !isSame(e.readField(it, stored), value) {
		data, err := e.fieldBytes(it, value, stored)
		if err != nil {
			return &fitError{field: field, offset: offset, cause: err.Error()}
		}
		copy(stored, data)
	}
	e.changes = append(e.changes, change{it, offset, field, e.readField(it, stored)})
	return nil
}

// checkChanges finds a field that another, which shares its bytes, has overwritten.
func (e *encoder) checkChanges() error {
	for i, c := range e.changes {
		if e.readField(c.item, e.room(c.offset, c.item.size)) == c.value {
			continue
		}
		other := "an array"
		for _, later := range e.changes[i+1:] {
			if later.offset < c.offset+c.item.size && c.offset < later.offset+later.item.size {
				other = later.field
			}
		}
		return &fitError{field: c.field, offset: c.offset,
			cause: fmt.Sprintf("its value conflicts with that of %s, which shares its bytes", other)}
	}
	return nil
}
