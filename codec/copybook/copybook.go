// Package copybook reads COBOL copybooks, and decodes and encodes the records that they describe.
package copybook

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"sync"

	"qdesk/codec/mq"
	"qdesk/codec/textfile"
)

// Limits, which [Parse] checks with every array at its largest.
const (
	MaxSourceBytes = 4 << 20
	maxEntries     = 50_000
	maxRecordBytes = 16 << 20
	maxValues      = 1_000_000
	maxDigits      = 38

	maxLines     = 4 * maxEntries
	maxLineBytes = 16 << 10           // with its continuations
	maxLevel     = 49                 // COBOL's own, which bounds the nesting
	maxReadBytes = 4 * maxRecordBytes // each REDEFINES reads its bytes again
)

// Options say what a copybook leaves to the compiler. An empty one follows from the CCSID or the record.
type Options struct {
	// CCSID is the character set of text and zoned numbers; 0 is 37.
	CCSID int32
	// ByteOrder is "big" or "little". Empty is big, but little for COMP-5 and floats outside EBCDIC.
	ByteOrder string
	// Floats is "hex" or "ieee". Empty is hex in EBCDIC.
	Floats string
	// Arrays says what room OCCURS DEPENDING ON takes: "full" or "used". Empty lets each record show it.
	Arrays string
	// Overpunch is how a sign is written into an ASCII digit: "letters" ({, A-R, }) or "native" (p-y).
	// Empty follows the stored field, or is native. Both are always read.
	Overpunch string
	// BigEndianMachine says that COMP-5 and floats are big-endian outside EBCDIC too, as on AIX.
	BigEndianMachine bool
}

// Check names an option that is wrong, as the settings spell it.
func (o Options) Check() error {
	for _, option := range []struct{ name, value, one, other string }{
		{"byte_order", o.ByteOrder, "big", "little"},
		{"floats", o.Floats, "hex", "ieee"},
		{"arrays", o.Arrays, "full", "used"},
		{"overpunch", o.Overpunch, "letters", "native"},
	} {
		if option.value != "" && option.value != option.one && option.value != option.other {
			return fmt.Errorf("%s must be %s or %s, not %q", option.name, option.one, option.other, option.value)
		}
	}
	if mq.IsWide(o.CCSID) {
		return fmt.Errorf("CCSID %d is UTF-16 or UTF-32: name the set of the PIC X fields; PIC N is UTF-16 anyway", o.CCSID)
	}
	return mq.CheckCCSID(o.CCSID)
}

// Layout is a parsed copybook. It is safe for concurrent use.
type Layout struct {
	options  Options
	ebcdic   bool
	space    byte
	root     *item
	variable bool // some array can take less than its full size
	shifts   bool // and fields follow such an array
	binary   bool // some field is not made of characters
}

// Parse reads a copybook in fixed or free format.
func Parse(source []byte, options Options) (*Layout, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if len(source) > MaxSourceBytes {
		return nil, fmt.Errorf("the copybook is larger than %d MiB", MaxSourceBytes>>20)
	}
	text, err := textfile.ReadAll(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	items, err := readItems(text)
	if err != nil {
		return nil, err
	}
	options.CCSID = cmp.Or(options.CCSID, 37)
	layout := &Layout{options: options, space: ' ', ebcdic: mq.IsEBCDIC(options.CCSID)}
	if layout.ebcdic {
		layout.space = 0x40
	}
	if err := layout.arrange(items); err != nil {
		return nil, err
	}
	return layout, nil
}

func (l *Layout) blanks(size int) []byte { return bytes.Repeat([]byte{l.space}, size) }

// isUnset reports spaces, low-values or high-values, which programs leave in what they do not use.
func (l *Layout) isUnset(data []byte) bool {
	return len(data) == 0 ||
		(data[0] == l.space || data[0] == 0 || data[0] == 0xFF) && bytes.Count(data, data[:1]) == len(data)
}

func (l *Layout) isLittleEndian(it *item) bool {
	if l.options.ByteOrder != "" {
		return l.options.ByteOrder == "little" && it.usage != compact
	}
	return !l.ebcdic && !l.options.BigEndianMachine && (it.usage == native || it.isFloat())
}

// pattern puts off compiling, so that only a command that reads a copybook pays for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// lineError is a fault in a copybook.
type lineError struct {
	line  int
	cause string
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.cause) }

func errorAt(line int, format string, args ...any) *lineError {
	return &lineError{line, fmt.Sprintf(format, args...)}
}
