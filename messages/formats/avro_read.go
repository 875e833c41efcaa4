package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

const (
	maxAvroDepth = 500
	// maxAvroDecimalBytes hold any number of jsondoc.MaxDigits.
	maxAvroDecimalBytes = jsondoc.MaxDigits / 2
	// maxAvroSpelled bounds the text that comes from the schema, not from the bytes: a container brings its own.
	maxAvroSpelled = 64 << 20
)

var (
	errAvroTooDeep = content.LimitError(fmt.Sprintf("it is nested deeper than the limit of %d", maxAvroDepth))
	errAvroSpelled = content.LimitError(fmt.Sprintf("its names take more than the limit of %d MiB", maxAvroSpelled>>20))
	errAvroEnds    = errors.New("the body ends too soon")
)

// avroError is at a value, and in reading also at a byte.
type avroError struct {
	// steps are the path, innermost first.
	steps []string
	at    int
	err   error
}

func (e *avroError) Unwrap() error { return e.err }

func (e *avroError) Error() string {
	steps := slices.Clone(e.steps)
	slices.Reverse(steps)
	place := fmt.Sprintf(".%.200s", strings.TrimPrefix(strings.Join(steps, ""), "."))
	if e.at >= 0 {
		place += fmt.Sprint(", byte ", e.at)
	}
	return place + ": " + e.err.Error()
}

func asAvroError(err error, at int) *avroError {
	if placed, is := errors.AsType[*avroError](err); is {
		return placed
	}
	return &avroError{at: at, err: err}
}

// insideAvro adds a step, such as .name or [3], to the front of an error's path.
func insideAvro(err error, format string, step any) error {
	placed := asAvroError(err, -1)
	placed.steps = append(placed.steps, fmt.Sprintf(format, step))
	return placed
}

// avroValue is a value with its bytes.
type avroValue struct {
	// avroType is never a union, but the branch that was taken.
	*avroType
	// raw starts with the key, in a map. At start is the branch of a union, if any, and at payload the value itself.
	raw            []byte
	start, payload int32
	parts          []avroValue
	blocks         []avroBlock
}

// avroBlock is a run of the parts of an array, a map or a container file.
type avroBlock struct {
	raw []byte
	// end is the number of parts up to and in this block.
	end int
}

type avroReader struct {
	data      []byte
	at, depth int
	// values counts all that were read, or that a block has announced.
	values  int
	spelled int
}

func (r *avroReader) long() (int64, error) {
	n, size := binary.Varint(r.data[r.at:])
	if size == 0 {
		return 0, errAvroEnds
	} else if size < 0 {
		return 0, errors.New("a number has more than 64 bits")
	}
	r.at += size
	return n, nil
}

func (r *avroReader) take(size int64) ([]byte, error) {
	if size < 0 {
		return nil, fmt.Errorf("its length is %d", size)
	}
	if left := len(r.data) - r.at; size > int64(left) {
		return nil, fmt.Errorf("%w: it needs %d bytes, and has %d", errAvroEnds, size, left)
	}
	r.at += int(size)
	return r.data[r.at-int(size) : r.at], nil
}

func (r *avroReader) bytes() ([]byte, error) {
	size, err := r.long()
	if err != nil {
		return nil, err
	}
	return r.take(size)
}

func (r *avroReader) text() ([]byte, error) {
	text, err := r.bytes()
	if err == nil && !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8")
	}
	return text, err
}

func (r *avroReader) index(of int, what string) (int, error) {
	i, err := r.long()
	if err == nil && (i < 0 || i >= int64(of)) {
		return 0, fmt.Errorf("there is no %s %d; the schema has %d, from 0", what, i, of)
	}
	return int(i), err
}

// announce counts values before there is memory for them.
func (r *avroReader) announce(count int64, empty bool) error {
	if left := len(r.data) - r.at; count < 0 || !empty && count > int64(left) {
		return fmt.Errorf("%d elements cannot be in the %d bytes that are left", count, left)
	} else if count > int64(jsondoc.MaxValues-r.values) {
		return content.ErrTooManyValues
	}
	r.values += int(count)
	return nil
}

// whole reads a datum that must be all that is left.
func (r *avroReader) whole(t *avroType) (avroValue, error) {
	v, err := r.value(t, r.at)
	if err == nil && r.at < len(r.data) {
		err = fmt.Errorf("byte %d: the value ends here, but the body has %d bytes", r.at, len(r.data))
	}
	return v, err
}

// value reads what follows a key that starts at from.
func (r *avroReader) value(t *avroType, from int) (v avroValue, err error) {
	start := r.at
	if t.kind == "union" {
		branch, err := r.index(len(t.branches), "union branch")
		if err != nil {
			return v, asAvroError(err, start)
		}
		t = t.branches[branch]
	}
	v.avroType, v.start, v.payload = t, int32(start-from), int32(r.at-from)
	r.depth, r.spelled = r.depth+1, r.spelled+t.spelled
	switch {
	case r.spelled > maxAvroSpelled:
		err = errAvroSpelled
	case r.depth > maxAvroDepth:
		err = errAvroTooDeep
	case t.kind == "record":
		err = r.record(&v)
	case t.element != nil:
		err = r.collection(&v)
	default:
		err = r.scalar(t)
	}
	r.depth--
	if err != nil {
		return v, asAvroError(err, start)
	}
	v.raw = r.data[from:r.at]
	return v, nil
}

func (r *avroReader) record(v *avroValue) (err error) {
	if err := r.announce(int64(len(v.fields)), true); err != nil {
		return err
	}
	v.parts = make([]avroValue, len(v.fields))
	for i, field := range v.fields {
		if v.parts[i], err = r.value(field.avroType, r.at); err != nil {
			return insideAvro(err, ".%s", field.name)
		}
	}
	return nil
}

func (r *avroReader) collection(v *avroValue) error {
	for {
		start := r.at
		count, err := r.long()
		if err != nil || count == 0 {
			return err
		}
		if err := r.block(v, count); err != nil {
			return asAvroError(err, start)
		}
		v.blocks = append(v.blocks, avroBlock{r.data[start:r.at], len(v.parts)})
	}
}

// block follows its count, which is negative where the size in bytes comes next.
func (r *avroReader) block(v *avroValue, count int64) (err error) {
	var size int64
	isSized := count < 0
	if isSized {
		count = -count
		if size, err = r.long(); err != nil {
			return err
		}
	}
	start := r.at
	if err := r.elements(v, count); err != nil {
		return err
	}
	if isSized && size != int64(r.at-start) {
		return fmt.Errorf("a block of %d bytes says that it has %d", r.at-start, size)
	}
	return nil
}

func (r *avroReader) elements(v *avroValue, count int64) error {
	isMap := v.kind == "map"
	err := r.announce(count, v.element.empty && !isMap)
	if err != nil {
		return err
	}
	v.parts = slices.Grow(v.parts, int(count))
	for range count {
		from, key := r.at, []byte(nil)
		if isMap {
			if key, err = r.text(); err != nil {
				return asAvroError(fmt.Errorf("a key: %w", err), from)
			}
		}
		part, err := r.value(v.element, from)
		if err != nil && isMap {
			return insideAvro(err, ".%.60q", key)
		} else if err != nil {
			return insideAvro(err, "[%d]", len(v.parts))
		}
		v.parts = append(v.parts, part)
	}
	return nil
}

func (r *avroReader) scalar(t *avroType) (err error) {
	var data []byte
	switch t.kind {
	case "null":
	case "boolean":
		if data, err = r.take(1); err == nil && data[0] > 1 {
			err = fmt.Errorf("%d is no boolean", data[0])
		}
	case "int", "long":
		var n int64
		if n, err = r.long(); err == nil && t.kind == "int" && (n < math.MinInt32 || n > math.MaxInt32) {
			err = fmt.Errorf("%d is too large for an int", n)
		}
	case "float":
		_, err = r.take(4)
	case "double":
		_, err = r.take(8)
	case "enum":
		_, err = r.index(len(t.symbols), "symbol")
	case "string":
		_, err = r.text()
	case "bytes":
		data, err = r.bytes()
	case "fixed":
		data, err = r.take(int64(t.size))
	default:
		err = fmt.Errorf("the type %s is not known", t.kind)
	}
	if t.precision > 0 && len(data) > maxAvroDecimalBytes {
		err = content.LimitError(fmt.Sprintf("a decimal has more than the limit of %d bytes", maxAvroDecimalBytes))
	}
	return err
}

func (v *avroValue) node() content.Node {
	node := content.Node{Kind: content.Object, Type: v.title, Len: len(v.parts)}
	if v.kind != "record" && v.element == nil {
		node.Kind, node.Text = v.show(v.raw[v.payload:])
		return node
	}
	if v.kind == "array" {
		node.Kind = content.List
	}
	node.Child = func(i int) content.Node {
		part := &v.parts[i]
		child := part.node()
		switch v.kind {
		case "record":
			child.Name = v.fields[i].name
		case "map":
			child.Name = string(afterAvroLength(part.raw[:part.start]))
		}
		return child
	}
	return node
}

func afterAvroLength(raw []byte) []byte {
	_, size := binary.Varint(raw)
	return raw[size:]
}
