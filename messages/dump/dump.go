// Package dump reads files of messages, qdesk's own and those of other tools, and writes them.
package dump

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"qdesk/backend"
	"qdesk/codec/textfile"
)

const (
	// maxValueBytes fits a message of 100 MiB, escaped.
	maxValueBytes = 640 << 20
	// maxPreamble is how many lines may come before the first of a kind that is saved from a terminal.
	maxPreamble = 10
	// incompleteDetail says why a message is not all there. It keeps the message from being sent, from any later file too.
	incompleteDetail = "incomplete"
)

// kind is a kind of file.
type kind struct {
	// expected says what such a file starts with.
	expected string
	starts   func(line []byte) bool
	// fromTerminal allows a prompt or a notice in front.
	fromTerminal bool
	parser       func(*reading) parser
}

// kinds are tried in order on a file's first line that is not blank.
var kinds = []kind{
	{
		expected: "JSON messages of qdesk, the aws CLI, Lambda, shoryuken or sqs-grep, which start with { or [",
		starts:   startsJSON, parser: func(r *reading) parser { return &jsonParser{reading: r} },
	},
	{
		expected: "the output of amqsbcg, which starts with AMQSBCG0", fromTerminal: true,
		starts: startsAmqsbcg, parser: func(r *reading) parser { return &amqsbcgParser{reading: r} },
	},
	{
		expected: "a file of dmpmqmsg or qload, which starts with * DMPMQMSG or * QLOAD",
		starts:   startsDmpmqmsg, parser: func(r *reading) parser { return &dmpmqmsgParser{reading: r} },
	},
}

// parser is given each line that is not blank, and emits each message as soon as it has all of it.
// Errors name their line.
type parser interface {
	line(textfile.Line) error
	end() error
}

// reading is one pass over a file.
type reading struct {
	input   tail
	drivers []backend.Driver
	// found takes each message, and reports whether to go on.
	found func(backend.Message, place) bool
	// isPlain is set by a parser that has seen what a dump would hold, and a body would not.
	isPlain bool
}

// place is where a message starts. Item counts from 1 where several start on one line.
type place struct{ line, item int }

func (p place) String() string {
	if p.item > 0 {
		return fmt.Sprintf("number %d from line %d", p.item, p.line)
	}
	return fmt.Sprintf("on line %d", p.line)
}

var errEnough = errors.New("no more messages are wanted")

func (r *reading) emit(message backend.Message, at place) error {
	if why := message.Details.Get(incompleteDetail); why.Known() {
		message.Unreadable = backend.Errorf(backend.Invalid, "it is not whole: %s", why)
	}
	if !r.found(message, at) {
		return errEnough
	}
	return nil
}

func (r *reading) run() error {
	var chosen parser
	var unknown error
	skipped := 0
	for line, err := range textfile.Lines(&r.input, maxValueBytes) {
		switch {
		case err != nil:
		case chosen != nil:
			err = chosen.line(line)
		default:
			if chosen = r.choose(line.Text, skipped > 0); chosen != nil {
				err = cmp.Or(chosen.line(line), checkLineEnds(line))
				break
			}
			unknown = cmp.Or(unknown, errUnknownKind(line.Number))
			if skipped++; skipped > maxPreamble {
				err = unknown
			}
		}
		if err != nil {
			return err
		}
	}
	if chosen == nil {
		return unknown
	}
	return chosen.end()
}

func (r *reading) choose(line []byte, afterPreamble bool) parser {
	for _, kind := range kinds {
		if (kind.fromTerminal || !afterPreamble) && kind.starts(bytes.TrimSpace(line)) {
			return kind.parser(r)
		}
	}
	return nil
}

// checkLineEnds keeps a whole file from passing for its first line, which may be a mere heading.
func checkLineEnds(first textfile.Line) error {
	if text := bytes.TrimSpace(first.Text); !startsJSON(text) && bytes.Contains(text, []byte("\r")) {
		return fmt.Errorf("line %d ends with CR alone; save the file with LF or CRLF", first.Number)
	}
	return nil
}

func errUnknownKind(line int) error {
	expected := make([]string, len(kinds))
	for i, kind := range kinds {
		expected[i] = kind.expected
	}
	return fmt.Errorf("line %d: it is not JSON, nor the start of any other dump; expected %s", line,
		strings.Join(expected, "; or "))
}

// tail notes whether what has been read ends with a line end.
type tail struct {
	io.Reader
	endsLine bool
}

func (t *tail) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	if text := bytes.TrimRight(p[:n], "\x00"); len(text) > 0 { // in UTF-16 a zero may follow
		t.endsLine = text[len(text)-1] == '\n'
	}
	return n, err
}

// Read yields the messages of any kind of dump. Each one's ID gains its line number. One that the file does
// not hold whole is Unreadable. An error names its line and ends the sequence.
func Read(r io.Reader, drivers []backend.Driver) iter.Seq2[backend.Message, error] {
	return read(r, drivers, true)
}

// ReadAsItIs is Read, but only a message without an ID is named by its line.
func ReadAsItIs(r io.Reader, drivers []backend.Driver) iter.Seq2[backend.Message, error] {
	return read(r, drivers, false)
}

func read(r io.Reader, drivers []backend.Driver, placesAll bool) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		pass := reading{input: tail{Reader: r}, drivers: drivers, found: func(message backend.Message, at place) bool {
			if message.ID == "" || placesAll {
				message.ID = strings.TrimPrefix(message.ID+" "+at.String(), " ")
			}
			return yield(message, nil)
		}}
		if err := pass.run(); err != nil && !errors.Is(err, errEnough) {
			yield(backend.Message{}, backend.Errorf(backend.Invalid, "%w", err))
		}
	}
}

// Recognise reports whether a file that could as well be one body is plainly a dump, though perhaps a damaged
// one. It reads no further than it must, or than a limit, and returns a reader of all of the file.
func Recognise(r io.Reader, drivers []backend.Driver, limit int64) (isDump bool, whole io.Reader) {
	var seen bytes.Buffer
	pass := reading{input: tail{Reader: io.TeeReader(io.LimitReader(r, limit), &seen)}, drivers: drivers}
	firstLine := 0
	pass.found = func(_ backend.Message, at place) bool {
		// A body is one value, and not a message on each of several lines.
		firstLine = cmp.Or(firstLine, at.line)
		pass.isPlain = pass.isPlain || at.line > firstLine
		return !pass.isPlain
	}
	_ = pass.run() // whoever reads the file meets the error again
	return pass.isPlain, io.MultiReader(&seen, r)
}
