// Package textfile reads text as people save it: with or without a byte order
// mark, in UTF-8 or UTF-16, with any line ending.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte order mark and turns the UTF-16 that one announces
// into UTF-8. Other bytes pass unchanged, valid or not.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	// Peeking further only after a likely first byte keeps a slow pipe from waiting.
	if first, _ := buffered.Peek(1); len(first) == 0 || first[0] < 0xef {
		return buffered
	}
	if mark, _ := buffered.Peek(3); bytes.Equal(mark, []byte("\ufeff")) {
		_, _ = buffered.Discard(len(mark))
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(encoding.Nop.NewDecoder()))
}

// Line is one line without its ending. Numbers start at 1.
type Line struct {
	Number int
	Text   []byte
}

// Lines yields the lines that are not blank. An error ends the sequence.
func Lines(r io.Reader, maxLineBytes int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		scanner := bufio.NewScanner(NewReader(r))
		scanner.Buffer(nil, maxLineBytes+len("\r\n"))
		number := 1
		for ; scanner.Scan(); number++ {
			if len(bytes.TrimSpace(scanner.Bytes())) == 0 {
				continue
			}
			if !yield(Line{number, bytes.Clone(scanner.Bytes())}, nil) {
				return
			}
		}
		switch err := scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Line{}, fmt.Errorf("line %d is longer than the limit of %d bytes", number, maxLineBytes))
		case err != nil:
			yield(Line{}, fmt.Errorf("line %d: %w", number, err))
		}
	}
}
