package copybook

import (
	"encoding/json"
	"slices"
	"strconv"

	"qdesk/codec/jsondoc"
)

// count is a field that arrays depend on. It follows its array, unless it was itself
// changed or another array has settled it.
type count struct {
	offset  int
	field   string
	value   any
	settled bool
}

func (e *encoder) array(it *item, t target) (int, error) {
	list, isList := t.value.([]any)
	switch {
	case !isList && t.value != nil:
		return 0, e.errorf(t.offset, "it takes an array, not %s", kindOf(t.value))
	case len(list) > it.occurs, it.counter == nil && t.old != nil && len(list) != it.occurs:
		return 0, e.errorf(t.offset, "it has %d elements, and the copybook says %d", len(list), it.occurs)
	case it.counter == nil:
		list = slices.Concat(list, make([]any, it.occurs-len(list)))
	default:
		if err := e.settleCount(it, t, len(list)); err != nil {
			return 0, err
		}
	}
	sources := sourcesOf(t.old, list)
	if t.old != nil || t.isNew {
		e.moveElements(it, t, sources)
	}
	end := t.offset
	for i, value := range list {
		e.enter(step{index: i})
		var err error
		element := target{offset: end, value: value, old: sources[i], isNew: t.isNew || t.old != nil && sources[i] == nil}
		if end, err = e.occurrence(it, element); err != nil {
			return 0, err
		}
		e.leave()
	}
	if !e.used || !it.shrinks {
		end += (it.occurs - len(list)) * it.size
	}
	return end, nil
}

func (e *encoder) settleCount(it *item, t target, length int) error {
	kept := t.old != nil && len(t.old.children) == length
	if t.old != nil && !kept {
		e.resized = e.field()
	}
	c, number := e.counts[it.counter], json.Number(strconv.Itoa(length))
	switch {
	case kept && !it.shrinks, t.value == nil && !t.isNew:
		return nil // it may be in a redefinition that is not in use
	case c == nil:
		return e.errorf(t.offset, "its count %s is not in the value", it.counter.name)
	case c.value == nil && kept, isSame(number, c.value):
	case c.settled:
		return e.errorf(t.offset, "it has %d elements, and its count %s is %v", length, c.field, c.value)
	default:
		if err := e.write(it.counter, c.offset, c.field, number); err != nil {
			return err
		}
		c.value = number
	}
	c.settled = true
	return nil
}

// sourcesOf finds the stored element behind each value. A group that has only moved, as when
// one before it is deleted, takes its fillers and signs along.
func sourcesOf(old *node, list []any) []*node {
	sources := make([]*node, len(list))
	if old == nil {
		return sources
	}
	for i, from := range jsondoc.Align(plain(old.value).([]any), list) {
		if from >= 0 {
			sources[i] = &old.children[from]
		}
	}
	return sources
}

// moveElements lays out the bytes of each source, and blanks for new elements and dropped ones.
func (e *encoder) moveElements(it *item, t target, sources []*node) {
	size := it.extent()
	if t.old != nil {
		size = t.old.end - t.old.start
		inPlace := len(sources) == len(t.old.children)
		for i := 0; inPlace && i < len(sources); i++ {
			inPlace = sources[i] == &t.old.children[i]
		}
		if inPlace {
			return
		}
	}
	var data []byte
	for _, source := range sources {
		if source == nil {
			data = append(data, e.blanks(it.size)...)
		} else {
			data = append(data, e.original[source.start:source.end]...)
		}
	}
	if e.used && it.shrinks {
		e.room(t.offset, size)
		e.out, e.spliced = slices.Replace(e.out, t.offset, t.offset+size, data...), true
		return
	}
	if t.old != nil {
		data = append(data, e.blanks(max(0, len(t.old.children)-len(sources))*it.size)...)
	}
	copy(e.room(t.offset, len(data)), data)
}
