package copybook

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
)

// A framing takes the first record off what is left of a file.
type framing func(file []byte) (record, rest []byte, err error)

// Records splits a file of records: one after another, one to a line, or each behind a
// record descriptor word. An error ends the sequence.
func (l *Layout) Records(file []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		frame := l.findFraming(file)
		for rest := file; len(rest) > 0; {
			record, next, err := frame(rest)
			if err != nil {
				yield(nil, fmt.Errorf("it starts at byte %d of the file: %w", len(file)-len(rest), err))
				return
			}
			if !yield(record, nil) {
				return
			}
			rest = next
		}
	}
}

// findFraming picks the one that reads the start of the file best, and of equals the first.
func (l *Layout) findFraming(file []byte) framing {
	var framings []framing
	if _, _, err := behindDescriptor(file); err == nil {
		framings = append(framings, behindDescriptor)
	}
	switch {
	case !l.ebcdic && !l.binary && len(file) != l.root.size && bytes.Contains(bytes.TrimRight(file, "\r\n"), []byte("\n")):
		framings = append(framings, l.line)
	case l.variable && l.options.Arrays == "":
		framings = append(framings, l.fixed, l.counted)
	case l.variable && l.options.Arrays == "used":
		framings = append(framings, l.counted)
	default:
		framings = append(framings, l.fixed)
	}
	best, least := framings[0], math.MaxInt
	for i := 0; len(framings) > 1 && i < len(framings) && least > 0; i++ {
		if damage := l.damage(file, framings[i]); damage < least {
			best, least = framings[i], damage
		}
	}
	return best
}

// damage counts the bytes at the start of a file that are in a flawed record, and twice those that cannot be read.
func (l *Layout) damage(file []byte, frame framing) (damage int) {
	left := min(len(file), max(64<<10, 16*l.root.size))
	for left > 0 {
		record, rest, err := frame(file)
		if err != nil {
			return damage + 2*left
		}
		size := min(left, len(file)-len(rest))
		if r, _ := l.readMessage(record); r.err != nil {
			damage += 2 * size
		} else if r.flaw != nil {
			damage += size
		}
		file, left = rest, left-size
	}
	return damage
}

// fixed needs nothing of a record's own, so a bad count does not hide the records after it.
func (l *Layout) fixed(file []byte) (record, rest []byte, err error) {
	return l.cut(file, min(l.root.size, len(file)))
}

func (l *Layout) counted(file []byte) (record, rest []byte, err error) {
	r := l.read(file, true)
	if r.err != nil {
		return nil, nil, r.err
	}
	return l.cut(file, r.end)
}

// cut leaves a line ending that closes the file with the last record.
func (l *Layout) cut(file []byte, end int) (record, rest []byte, err error) {
	if end == 0 || l.root.size > len(file[end:]) && isLineEnding(file[end:]) {
		end = len(file)
	}
	return file[:end], file[end:], nil
}

// line puts back the spaces that COBOL's line sequential files and FTP take off the end of a line.
func (l *Layout) line(file []byte) (record, rest []byte, err error) {
	record, rest, ended := bytes.Cut(file, []byte("\n"))
	if ended {
		record = bytes.TrimSuffix(record, []byte("\r"))
		record = slices.Concat(record, l.blanks(max(0, l.root.size-len(record))))
	}
	return record, bytes.TrimLeft(rest, "\r\n"), nil
}

var errNoDescriptor = errors.New("its record descriptor word is damaged, or the file is cut short")

// behindDescriptor reads the RDW of z/OS: two bytes of a length that counts the word itself, and two of zero.
func behindDescriptor(file []byte) (record, rest []byte, err error) {
	const word = 4
	if len(file) < word || file[2] != 0 || file[3] != 0 {
		return nil, nil, errNoDescriptor
	}
	end := int(file[0])<<8 | int(file[1])
	if end <= word || end > len(file) {
		return nil, nil, errNoDescriptor
	}
	return file[word:end], file[end:], nil
}
