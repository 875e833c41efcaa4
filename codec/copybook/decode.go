package copybook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
)

// Decode reads one record from its stored bytes. It returns the record with an error where the rest is
// readable: a number has invalid bytes, and is then nil, or data follows the record.
func (l *Layout) Decode(data []byte) (Group, error) {
	switch r, _ := l.readMessage(data); {
	case r.err != nil:
		return nil, r.err
	case r.flaw != nil:
		return r.value.(Group), r.flaw
	default:
		return r.value.(Group), nil
	}
}

// node is an item, or an occurrence of it, as it is stored.
type node struct {
	start, end int
	value      any
	children   []node // of a group, by item.index; or the elements of an array
}

// reading is one way to read a record.
type reading struct {
	node
	used      bool // arrays take only the room in use
	flaw, err *fitError
}

func (r reading) isSound() bool { return r.err == nil && r.flaw == nil }

// readMessage finds how the arrays are stored. It is unsure if both ways give the same value.
func (l *Layout) readMessage(data []byte) (chosen reading, unsure bool) {
	read := func(used bool) reading {
		r := l.read(data, used)
		if rest := data[r.end:]; r.isSound() && !l.isUnset(rest) && !isLineEnding(rest) {
			r.flaw = &fitError{field: "the record", offset: r.end, cause: fmt.Sprintf("%d more bytes follow its end", len(rest))}
		}
		return r
	}
	if !l.variable || l.options.Arrays != "" {
		return read(l.options.Arrays == "used"), false
	}
	full, used := read(false), read(true)
	switch {
	case full.err != nil && (used.err == nil || len(data) < l.root.size):
		return used, false
	case !used.isSound():
		return full, full.err == nil && used.err == nil && full.end == used.end
	case !full.isSound() || !reflect.DeepEqual(full.value, used.value):
		return used, false // padded to a fixed length
	}
	return full, true
}

func isLineEnding(data []byte) bool { return string(data) == "\n" || string(data) == "\r\n" }

// read reads the record at the start of data.
func (l *Layout) read(data []byte, used bool) reading {
	d := decoder{Layout: l, data: data, used: used, counts: map[*item]storedCount{}}
	root, err := d.group(l.root, 0)
	root.end = min(root.end, len(data))
	return reading{node: root, used: used, flaw: d.flaw, err: err}
}

type decoder struct {
	*Layout
	path
	data   []byte
	used   bool
	counts map[*item]storedCount
	flaw   *fitError
}

type storedCount struct {
	number  json.Number // empty if it is blank
	invalid bool
}

func (d *decoder) group(group *item, offset int) (node, *fitError) {
	n := node{start: offset, children: make([]node, len(group.children))}
	for _, area := range group.areas {
		var err *fitError
		if offset, err = d.area(area, offset, n.children); err != nil {
			return node{}, err
		}
	}
	fields := make(Group, 0, len(group.children))
	for i, it := range group.children {
		if it.key != "" {
			fields = append(fields, Field{it.key, n.children[i].value})
		}
	}
	n.value, n.end = fields, offset+group.padding
	return n, nil
}

// area reads items that share their bytes, and returns where they end. Nothing says which of them
// is in use, so only what is wrong with all is wrong. One that cannot be read is nil.
func (d *decoder) area(area []*item, offset int, nodes []node) (int, *fitError) {
	var flaw, failure, cutShort *fitError
	earlier, end, soundEnd := d.flaw, offset, -1
	read, exact := false, false
	for _, it := range area {
		d.flaw = nil
		d.enter(step{name: cmp.Or(it.key, it.name)})
		n, err := d.item(it, offset+it.slack)
		d.leave()
		if len(area) > 1 && !it.isRecord() {
			end = max(end, offset+it.slack+it.extent())
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			if err.short {
				cutShort = cmp.Or(cutShort, err)
			}
			continue
		}
		nodes[it.index], end, flaw = n, max(end, n.end), cmp.Or(flaw, d.flaw)
		read, exact = true, exact || n.end == len(d.data)
		if d.flaw == nil {
			soundEnd = max(soundEnd, n.end)
		}
	}
	// A short form of the record, such as a header, does not explain the data that follows it.
	length := min(end, len(d.data))
	d.flaw = earlier
	if soundEnd < 0 || area[0].isRecord() && !d.isUnset(d.data[min(soundEnd, length):length]) {
		d.flaw = cmp.Or(earlier, flaw)
	}
	switch {
	case !read:
		return 0, failure
	case !exact:
		return end, cutShort
	}
	return end, nil
}

func (d *decoder) item(it *item, offset int) (node, *fitError) {
	if it.occurs == 0 {
		return d.occurrence(it, offset)
	}
	count, err := d.count(it, offset)
	if err != nil {
		return node{}, err
	}
	n := node{start: offset, end: offset}
	values := []any{}
	for i := range count {
		d.enter(step{index: i})
		element, err := d.occurrence(it, n.end)
		d.leave()
		if err != nil {
			return node{}, err
		}
		n.children, values, n.end = append(n.children, element), append(values, element.value), element.end
	}
	if !d.used || !it.shrinks {
		n.end += (it.occurs - count) * it.size
	}
	n.value = values
	return n, d.need(offset, n.end-offset)
}

func (d *decoder) count(it *item, offset int) (int, *fitError) {
	if it.counter == nil {
		return it.occurs, nil
	}
	stored := d.counts[it.counter]
	if stored.invalid {
		return 0, d.errorf(offset, "its count %s is not a number", it.counter.name)
	}
	count, err := strconv.Atoi(cmp.Or(string(stored.number), "0"))
	if err != nil || count < 0 || count > it.occurs {
		return 0, d.errorf(offset, "its count %s is %s, and there is room for %d", it.counter.name, stored.number, it.occurs)
	}
	return count, nil
}

func (d *decoder) need(offset, size int) *fitError {
	if offset+size <= len(d.data) {
		return nil
	}
	err := d.errorf(offset, "the record is cut short: it has %d of the %d bytes to this field's end",
		len(d.data), offset+size)
	err.short = true
	return err
}

func (d *decoder) occurrence(it *item, offset int) (node, *fitError) {
	if it.isGroup() {
		return d.group(it, offset)
	}
	if err := d.need(offset, it.size); err != nil {
		return node{}, err
	}
	n := node{start: offset, end: offset + it.size}
	if it.key == "" {
		return n, nil
	}
	stored := d.data[n.start:n.end]
	n.value = d.readField(it, stored)
	invalid := n.value == nil && !d.isUnset(stored)
	if invalid && d.flaw == nil {
		d.flaw = d.errorf(offset, "X'%X' is not a valid number", stored)
	}
	if it.isCount {
		number, _ := n.value.(json.Number)
		d.counts[it] = storedCount{number, invalid}
	}
	return n, nil
}
