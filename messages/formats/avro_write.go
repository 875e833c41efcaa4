package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

// maxAvroSteps bounds the values that are written, or tried for a branch: unions inside unions multiply.
const maxAvroSteps = 2 * jsondoc.MaxValues

var errAvroTooManySteps = content.LimitError(fmt.Sprintf("it cannot be written within the limit of %d steps",
	maxAvroSteps))

type avroWriter struct{ steps, depth int }

// write appends a value in the place of an old one, if there was one.
func (w *avroWriter) write(out []byte, t *avroType, old *avroValue, value any) ([]byte, error) {
	written, err := w.attempt(out, t, old, value)
	if errors.Is(err, errAvroOtherType) {
		err = fmt.Errorf("it takes %s, not %.40s", t.wanted(), jsondoc.Marshal(value))
	}
	if err != nil {
		return nil, asAvroError(err, -1)
	}
	return written, nil
}

func (t *avroType) wanted() string {
	switch {
	case t.kind == "union":
		words := make([]string, len(t.branches))
		for i, branch := range t.branches {
			words[i] = branch.wanted()
		}
		return strings.Join(words, " or ")
	case t.clock != nil:
		return fmt.Sprintf("a time such as %q", t.clock.example())
	case t.precision > 0, t.kind == "int", t.kind == "long", t.kind == "float", t.kind == "double":
		return "a number"
	case t.kind == "record", t.kind == "map":
		return "an object"
	case t.kind == "array":
		return "an array"
	case t.kind == "boolean":
		return "true or false"
	case t.kind == "null":
		return "null"
	}
	return "a string"
}

func (w *avroWriter) attempt(out []byte, t *avroType, old *avroValue, value any) ([]byte, error) {
	if w.steps++; w.steps > maxAvroSteps {
		return nil, errAvroTooManySteps
	}
	if t.kind == "union" {
		return w.union(out, t, old, value)
	}
	w.depth++
	defer func() { w.depth-- }()
	object, isObject := value.(map[string]any)
	_, isList := value.([]any)
	switch {
	case w.depth > maxAvroDepth:
		return nil, errAvroTooDeep
	case t.kind == "record" && isObject:
		return w.record(out, t, old, object)
	case t.kind == "map" && isObject, t.kind == "array" && isList:
		return w.collection(out, t, old, value)
	}
	return t.appendScalar(out, value)
}

// union stays in the old branch if that can hold the value, and else takes the first that can.
func (w *avroWriter) union(out []byte, t *avroType, old *avroValue, value any) ([]byte, error) {
	refusal := errAvroOtherType
	if old != nil {
		written, err := w.attempt(append(out, old.raw[old.start:old.payload]...), old.avroType, old, value)
		if err == nil {
			return written, nil
		}
		refusal = err
	}
	for i, branch := range t.branches {
		if old != nil && branch == old.avroType {
			continue
		}
		written, err := w.attempt(binary.AppendVarint(out, int64(i)), branch, nil, value)
		if err == nil || content.PastLimit(err) {
			return written, err
		}
		if errors.Is(refusal, errAvroOtherType) {
			refusal = err
		}
	}
	return nil, refusal
}

// change appends one value, without the key that it has in a map.
func (w *avroWriter) change(out []byte, t *avroType, old *avroValue, value any) ([]byte, error) {
	if old != nil && jsondoc.Same(old.node().Value(), value) {
		return append(out, old.raw[old.start:]...), nil
	}
	return w.write(out, t, old, value)
}

// record gives the missing fields of a new record their defaults.
func (w *avroWriter) record(out []byte, t *avroType, old *avroValue, object map[string]any) (_ []byte, err error) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if !slices.ContainsFunc(t.fields, func(f avroField) bool { return f.name == name }) {
			return nil, insideAvro(fmt.Errorf("%s has no such field", t.title), ".%s", name)
		}
	}
	for i, field := range t.fields {
		switch value, has := object[field.name]; {
		case has && old != nil:
			out, err = w.change(out, field.avroType, &old.parts[i], value)
		case has:
			out, err = w.write(out, field.avroType, nil, value)
		case old == nil && field.byDefault != nil:
			var preset []byte
			preset, err = field.byDefault()
			out = append(out, preset...)
		default:
			err = fmt.Errorf("it is missing, and a %s always has it", t.title)
		}
		if err != nil {
			return nil, insideAvro(err, ".%s", field.name)
		}
	}
	return out, nil
}

func (w *avroWriter) collection(out []byte, t *avroType, old *avroValue, value any) ([]byte, error) {
	if old == nil {
		old = &avroValue{avroType: t}
	}
	out, err := w.blocks(out, old, value, func(out, was []byte, count int, data []byte) ([]byte, error) {
		if oldCount, _ := binary.Varint(was); oldCount < 0 {
			return appendAvroBytes(binary.AppendVarint(out, -int64(count)), data), nil
		}
		return append(binary.AppendVarint(out, int64(count)), data...), nil
	})
	return append(out, 0), err
}

// avroFramer appends a block of so many parts, in the manner of the one that it replaces, if any.
type avroFramer func(out, was []byte, count int, data []byte) ([]byte, error)

// blocks leaves each part in its block as far as the new order allows, and keeps the blocks that do not change.
func (w *avroWriter) blocks(out []byte, old *avroValue, value any, frame avroFramer) ([]byte, error) {
	changes, err := old.node().Changes(value)
	if err != nil {
		return nil, err
	}
	blocks := old.blocks
	if len(blocks) == 0 {
		blocks = []avroBlock{{}}
	}
	next, first := 0, 0
	for b, block := range blocks {
		var data []byte
		count, untouched := 0, true
		for ; next < len(changes) && (changes[next].From < block.end || b == len(blocks)-1); next, count = next+1, count+1 {
			untouched = untouched && changes[next].Same && changes[next].From == first+count
			if data, err = w.part(data, old, changes[next], next); err != nil {
				return nil, err
			}
		}
		if untouched && first+count == block.end {
			out = append(out, block.raw...)
		} else if count > 0 {
			if out, err = frame(out, block.raw, count, data); err != nil {
				return nil, err
			}
		}
		first = block.end
	}
	return out, nil
}

func (w *avroWriter) part(out []byte, whole *avroValue, change content.Change, index int) ([]byte, error) {
	var old *avroValue
	if change.From >= 0 {
		old = &whole.parts[change.From]
		if change.Same {
			return append(out, old.raw...), nil
		}
		out = append(out, old.raw[:old.start]...)
	} else if whole.kind == "map" {
		out = appendAvroBytes(out, []byte(change.Name))
	}
	out, err := w.write(out, whole.element, old, change.Value)
	if err != nil && whole.kind == "map" {
		return nil, insideAvro(err, ".%.60q", change.Name)
	} else if err != nil {
		return nil, insideAvro(err, "[%d]", index)
	}
	return out, nil
}
