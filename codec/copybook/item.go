package copybook

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const filler = "FILLER"

type signClause struct{ stated, leading, separate bool }

// item is a group or a field.
type item struct {
	// As the entry has them.
	name           string
	level, line    int
	picture        *picture
	usage          usage
	sign           signClause
	redefines      string
	occurs         int      // the most; 0 if it is no array
	dependsOn      []string // a name and its qualifiers
	initial        string
	initialRepeats bool
	synchronized   bool
	justified      bool
	blankWhenZero  bool

	parent   *item
	children []*item
	areas    [][]*item // the children, with those that share their bytes together
	index    int       // among the parent's children
	key      string    // in the value; empty if it is left out
	counter  *item
	isCount  bool
	shrinks  bool // the array may take only the room in use
	size     int  // of one occurrence, at its largest
	slack    int  // the bytes that SYNC puts before it
	padding  int  // and after each occurrence, within size
	boundary int
}

func (it *item) isGroup() bool { return len(it.children) > 0 }
func (it *item) isFloat() bool { return it.usage == shortFloat || it.usage == longFloat }
func (it *item) isText() bool  { return it.picture != nil && it.picture.text }
func (it *item) extent() int   { return it.size * max(1, it.occurs) }

// isRecord reports an 01 level. Several are forms of one record, each with its own length.
func (it *item) isRecord() bool { return it.level == 1 || it.level == 77 }

func (it *item) errorf(format string, args ...any) error {
	return errorAt(it.line, "%s: %s", it.name, fmt.Sprintf(format, args...))
}

// arrange nests the items, and gives each its size.
func (l *Layout) arrange(items []*item) error {
	l.root = &item{name: "the record", line: items[0].line}
	hasRecord := slices.ContainsFunc(items, func(it *item) bool { return it.level != 77 })
	last := l.root
	for _, it := range items {
		if it.level == 77 && hasRecord {
			continue // a variable of the program
		}
		parent := last
		for parent.level >= it.level || it.isRecord() && parent != l.root {
			parent = parent.parent
		}
		if parent.picture != nil {
			return it.errorf("it is under %s, which has a picture", parent.name)
		}
		if err := parent.adopt(it); err != nil {
			return err
		}
		last = it
	}
	a := arranger{Layout: l, fields: map[string][]*item{}}
	return a.place(l.root, 0, 1, false)
}

func (it *item) adopt(child *item) error {
	child.parent, child.index = it, len(it.children)
	it.children = append(it.children, child)
	last := len(it.areas) - 1
	switch {
	case child.isRecord() && last >= 0 && !it.children[0].isRecord():
		return child.errorf("level 01 follows fields that have none")
	case child.isRecord() && last >= 0:
	case child.redefines == "" || child.isRecord():
		it.areas = append(it.areas, []*item{child})
		return nil
	case last < 0 || !slices.ContainsFunc(it.areas[last], func(other *item) bool {
		return strings.EqualFold(other.name, child.redefines)
	}):
		return child.errorf("it redefines %s, which is not the field before it", child.redefines)
	}
	it.areas[last] = append(it.areas[last], child)
	return nil
}

type arranger struct {
	*Layout
	fields       map[string][]*item // so far in this record, by upper-case name
	values, read int
	afterArray   bool
}

// place sizes an item that lies at an offset, and is there so many times in a record.
func (a *arranger) place(it *item, offset, times int, redefined bool) error {
	times *= max(1, it.occurs)
	if a.values += times; a.values > maxValues {
		return it.errorf("the record has more than %d values", maxValues)
	}
	if it.isRecord() {
		a.fields, a.afterArray = map[string][]*item{}, false
	}
	if err := a.findCounter(it); err != nil {
		return err
	}
	it.shrinks = it.counter != nil && !redefined
	var err error
	if it.isGroup() {
		err = a.placeChildren(it, offset, times, redefined)
	} else {
		err = a.placeField(it, offset, times)
	}
	if err != nil {
		return err
	}
	if it.size > (maxRecordBytes-offset)/max(1, it.occurs) || a.read > maxReadBytes {
		return it.errorf("the record is longer than %d MiB, or %d with its redefinitions",
			maxRecordBytes>>20, maxReadBytes>>20)
	}
	if it.shrinks {
		a.variable, a.afterArray = true, true
		for outer := it.parent; outer != nil; outer = outer.parent {
			a.shifts = a.shifts || outer.occurs > 1
		}
	}
	return nil
}

func (a *arranger) placeChildren(group *item, offset, times int, redefined bool) error {
	group.boundary = 1
	seen := map[string]int{}
	for _, area := range group.areas {
		size := 0
		for _, it := range area {
			it.usage, it.sign = cmp.Or(it.usage, group.usage), it.inheritedSign()
			it.synchronized = it.synchronized || group.synchronized
			if err := a.place(it, offset+group.size, times, redefined || len(area) > 1 && !it.isRecord()); err != nil {
				return err
			}
			size, group.boundary = max(size, it.slack+it.extent()), max(group.boundary, it.boundary)
			if strings.EqualFold(it.name, filler) &&
				!slices.ContainsFunc(it.children, func(c *item) bool { return c.key != "" }) {
				continue
			}
			it.key = it.name
			if seen[it.name]++; seen[it.name] > 1 {
				it.key = fmt.Sprintf("%s (%d)", it.name, seen[it.name])
			}
		}
		group.size += size
	}
	if group.occurs > 0 {
		group.padding = gap(group.size, group.boundary)
		group.size += group.padding
	}
	return nil
}

// inheritedSign is the item's SIGN clause, or its group's, which applies only to signed numbers.
func (it *item) inheritedSign() signClause {
	if it.sign.stated || it.picture != nil && !it.picture.signed {
		return it.sign
	}
	return it.parent.sign
}

func gap(offset, boundary int) int { return (boundary - offset%boundary) % boundary }

func (a *arranger) placeField(it *item, offset, times int) error {
	if err := it.measure(); err != nil {
		return err
	}
	it.boundary = 1
	if it.synchronized && (it.usage == binary || it.usage == native || it.isFloat()) {
		it.boundary = min(it.size, 8)
		if a.ebcdic && !it.isFloat() {
			it.boundary = min(it.size, 4) // IBM aligns even 8-byte integers on a word
		}
	}
	it.slack = gap(offset, it.boundary)
	a.read += it.size * times
	a.shifts, a.binary = a.shifts || a.afterArray, a.binary || it.usage > display
	name := strings.ToUpper(it.name)
	a.fields[name] = append(a.fields[name], it)
	return nil
}

func (it *item) measure() error {
	if it.usage == address && it.picture == nil {
		it.usage, it.picture = native, &picture{digits: 9}
	}
	p := it.picture
	switch {
	case it.usage == shortFloat && p == nil:
		it.size = 4
	case it.usage == longFloat && p == nil:
		it.size = 8
	case p == nil:
		return it.errorf("it has neither a picture nor fields")
	case it.usage <= national:
		it.measureCharacters()
	case p.text || p.edited || it.isFloat() || it.usage == address:
		return it.errorf("its picture does not go with its usage")
	case it.usage == packed:
		it.size = p.digits/2 + 1
	case it.usage == compact:
		it.size = int(math.Ceil(float64(p.digits) * math.Log2(10) / 8))
	case p.digits <= 4:
		it.size = 2
	case p.digits <= 9:
		it.size = 4
	case p.digits <= 18:
		it.size = 8
	default:
		it.size = int(math.Ceil((float64(p.digits)*math.Log2(10) + 1) / 8))
	}
	return nil
}

// measureCharacters also makes an edited picture of each number that is more than zoned digits.
func (it *item) measureCharacters() {
	p := it.picture
	if it.sign.separate && !p.text {
		p.length, p.signed, p.edited = p.length+1, false, true
		if it.sign.leading {
			p.mask = "+" + p.mask
		} else {
			p.mask += "+"
		}
	}
	it.size = p.length
	if p.national || it.usage == national {
		it.usage, it.size = national, 2*p.length
	}
	p.edited = p.edited || it.usage == national || it.blankWhenZero
}

func (a *arranger) findCounter(it *item) error {
	if it.dependsOn == nil {
		return nil
	}
	if it.occurs == 0 {
		return it.errorf("DEPENDING ON needs OCCURS")
	}
	for _, field := range slices.Backward(a.fields[strings.ToUpper(it.dependsOn[0])]) {
		qualifiers := it.dependsOn[1:]
		for outer := field.parent; outer != nil && len(qualifiers) > 0; outer = outer.parent {
			if strings.EqualFold(outer.name, qualifiers[0]) {
				qualifiers = qualifiers[1:]
			}
		}
		if len(qualifiers) > 0 {
			continue
		}
		if field.isFloat() || field.isText() || field.picture.scale != 0 || field.occurs > 0 {
			return it.errorf("it depends on %s, which is not a whole number", field.name)
		}
		it.counter, field.isCount = field, true
		return nil
	}
	return it.errorf("it depends on %s, which is not a field before it in the record", it.dependsOn[0])
}
