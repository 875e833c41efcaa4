package copybook

import (
	"bytes"
	"fmt"
	"iter"
)

// probedRecords is how many records show how a file is framed.
const probedRecords = 1000

// framing is how records follow each other in a file.
type framing struct {
	used      bool
	separator string
}

// Records splits a file of records, which follow each other directly or each after a line ending.
// An error ends the sequence.
func (l *Layout) Records(file []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		start := 0
		frame := l.findFraming(file)
		for r := range l.readAll(file, frame) {
			if r.err != nil {
				yield(nil, fmt.Errorf("from byte %d: %w", start, r.err))
				return
			}
			if !yield(file[start:start+r.end], nil) {
				return
			}
			start += r.end + len(frame.separator)
		}
	}
}

func (l *Layout) readAll(file []byte, frame framing) iter.Seq[reading] {
	return func(yield func(reading) bool) {
		for rest := file; len(rest) > 0; {
			r := l.read(rest, frame.used)
			var separated bool
			rest, separated = bytes.CutPrefix(rest[r.end:], []byte(frame.separator))
			if r.err == nil && len(rest) > 0 && (!separated || r.end == 0) {
				r.err = &FitError{Field: "the record", Offset: r.end, Cause: "the next record does not start here"}
			}
			if !yield(r) || r.err != nil || string(rest) == "\n" && l.Size() > 1 {
				return
			}
		}
	}
}

// findFraming picks the framing that reads the file to its end with the fewest flaws, or else
// the one that reads the most sound records.
func (l *Layout) findFraming(file []byte) framing {
	ways := []bool{l.options.Arrays == "used"}
	if l.variable && l.options.Arrays == "" {
		ways = []bool{false, true}
	}
	var best framing
	bestScore := 0 // while none reads a record, the last and plainest gives the error
	for _, used := range ways {
		for _, separator := range []string{"\r\n", "\n", ""} {
			frame := framing{used, separator}
			if score := l.score(file, frame); score > bestScore || bestScore == 0 {
				best, bestScore = frame, score
			}
		}
	}
	return best
}

func (l *Layout) score(file []byte, frame framing) int {
	sound, flawed := 0, 0
	for r := range l.readAll(file, frame) {
		switch {
		case r.err != nil:
			return 2*sound + flawed
		case r.flaw != nil:
			flawed++
		default:
			sound++
		}
		if sound+flawed == probedRecords {
			break
		}
	}
	return 4*probedRecords - flawed
}
