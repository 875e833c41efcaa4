package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/codec/textfile"
)

// Reads start small for the sake of messages, and grow for files.
const minRead, maxRead = 512, 64 << 10

type line struct {
	number int
	text   string
	// err is set for bytes outside an encoding that was named.
	err error
}

// lines cuts the input at LF, CRLF or CR. Lines and their cells are slices of
// one string per read, so that a row costs no allocation.
type lines struct {
	input    countingReader
	encoding string
	decoded  *textfile.Reader
	readErr  error

	partial []byte // read, but not yet ended by a line break
	afterCR bool
	ready   string // whole lines, each ended by LF
	isText  bool   // of ready
	number  int
	held    *line
	notes   []string
}

type countingReader struct {
	io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

func newLines(r io.Reader, encoding string) *lines {
	l := &lines{input: countingReader{Reader: r}, encoding: encoding}
	l.decoded = textfile.NewReaderIn(&l.input, textfile.Encoding(encoding))
	return l
}

func (l *lines) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

func (l *lines) unread(last line) { l.held = &last }

func (l *lines) next() (line, error) {
	if held := l.held; held != nil {
		l.held = nil
		return *held, nil
	}
	for l.ready == "" {
		if err := l.fill(); err != nil {
			return line{}, err
		}
	}
	end := strings.IndexByte(l.ready, '\n')
	if end > maxRowBytes {
		return line{}, tooLong(l.number + 1)
	}
	l.number++
	next := line{number: l.number, text: strings.TrimPrefix(l.ready[:end], "\ufeff")} // left by joining files
	l.ready = l.ready[end+1:]
	switch {
	case l.isText || l.isDecoded(next.text):
	case l.encoding == "":
		// Another encoding would change the other rows too.
		return next, fmt.Errorf("line %d is not UTF-8: name the encoding, such as windows-1252, with --encoding", l.number)
	default:
		next.err = errors.New("some bytes are not characters of the encoding: check --encoding")
	}
	return next, nil
}

func (l *lines) isDecoded(text string) bool {
	return utf8.ValidString(text) && !l.decoded.Replaced(text)
}

// nextFilled passes over blank lines, and the Ctrl-Z that ends a DOS file.
func (l *lines) nextFilled() (line, error) {
	for {
		next, err := l.next()
		if text := strings.TrimSpace(next.text); err != nil || text != "" && text != "\x1a" {
			return next, err
		}
	}
}

func (l *lines) skip(count int) error {
	for range count {
		if _, err := l.next(); errors.Is(err, io.EOF) && l.number > 0 {
			return fmt.Errorf("--skip-rows is %d, but the input ends at line %d", count, l.number)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// fill reads once, and moves the lines that are complete to ready.
func (l *lines) fill() error {
	switch {
	case len(l.partial) > maxRowBytes:
		return tooLong(l.number + 1)
	case errors.Is(l.readErr, io.EOF) && len(l.partial) > 0:
		l.partial = append(l.partial, '\n')
		l.release(len(l.partial))
		return nil
	case errors.Is(l.readErr, io.EOF):
		return io.EOF
	case l.readErr != nil:
		return fmt.Errorf("line %d: %w", l.number+1, l.readErr)
	}
	old, size := len(l.partial), int(min(max(l.input.count, minRead), maxRead))
	buffer := slices.Grow(l.partial, size)[:old+size]
	var n int
	n, l.readErr = l.decoded.Read(buffer[old:])
	l.partial = buffer[:old+n]
	if end := bytes.LastIndexAny(l.partial[old:], "\r\n"); end >= 0 {
		l.release(old + end + 1)
	}
	return nil
}

func (l *lines) release(size int) {
	text := string(l.partial[:size])
	l.partial = l.partial[:copy(l.partial, l.partial[size:])]
	// A CR ends its line at once, so the LF of a CRLF may come with the next read.
	endsInCR := text[size-1] == '\r'
	if l.afterCR {
		text = strings.TrimPrefix(text, "\n")
	}
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	l.ready, l.isText, l.afterCR = text, l.isDecoded(text), endsInCR
}

func tooLong(number int) error {
	return fmt.Errorf("line %d: the row is longer than the limit of %d MiB, or a quote in it is never closed",
		number, maxRowBytes>>20)
}
