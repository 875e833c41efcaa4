package mqsc

import (
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/backend"
)

const (
	// maxCommandBytes is twice the longest command that IBM MQ takes.
	maxCommandBytes = 64 << 10
	// MaxCommands is above what dmpmqcfg writes for a large queue manager.
	MaxCommands = 50_000

	blanks = " \t"
	// dosEnd is the Ctrl-Z with which some Windows tools end a file.
	dosEnd = "\x1a"
)

// endings leave runmqsc.
var endings = []string{"END", "EXIT", "QUIT"}

// Statement is one command of a script, with its continued lines joined.
type Statement struct {
	// Line is where it starts, counted from 1.
	Line int
	Text string
	Command
}

// Script is the commands that runmqsc would run.
type Script struct {
	Statements []Statement
	// Unread is the first line after END that is neither blank nor a comment, or 0.
	Unread int
}

// ParseScript reads a whole script, and refuses it if any command cannot be read. After + a command goes on from the
// next line's first word, and after - from its start. Its errors never repeat the text, which may hold a password.
func ParseScript(text string) (Script, error) {
	var r scriptReader
	for line := range strings.Lines(strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), dosEnd)) {
		r.line++
		if err := r.read(strings.TrimRight(line, blanks+"\r\n")); err != nil {
			return Script{}, err
		}
		if r.script.Unread > 0 {
			break
		}
	}
	if r.continued != 0 {
		return Script{}, errAt(r.start, "the MQSC command ends with %c, and no line follows", r.continued)
	}
	return r.script, nil
}

type scriptReader struct {
	script Script
	// line is the one being read, and start the first of the command in pending.
	line, start int
	pending     strings.Builder
	// continued is the sign that ended the last line, or 0.
	continued byte
	ended     bool
}

func errAt(line int, format string, args ...any) *backend.Error {
	return backend.Errorf(backend.Invalid, "line %d: "+format, append([]any{line}, args...)...)
}

func (r *scriptReader) read(line string) error {
	switch {
	case strings.ContainsAny(line, "\r\x00") && !r.ended: // in a comment too, where it could hide commands
		return errAt(r.line, "it holds a NUL, or a carriage return that ends no line").
			WithHint("save the script as UTF-8, with LF or CRLF line ends")
	case line == "" || line[0] == '*':
		return nil
	case r.ended:
		r.script.Unread = r.line
		return nil
	case !utf8.ValidString(line):
		return errAt(r.line, "it is not UTF-8").WithHint("save the script as UTF-8")
	case r.continued == 0:
		r.start = r.line
	case r.continued == '+':
		line = strings.TrimLeft(line, blanks)
	}
	r.continued = 0
	if last := line[len(line)-1]; last == '+' || last == '-' {
		line, r.continued = line[:len(line)-1], last
	}
	if r.pending.Len()+len(line) > maxCommandBytes {
		return errAt(r.start, "the command is longer than the limit of %d KiB", maxCommandBytes>>10)
	}
	r.pending.WriteString(line)
	if r.continued != 0 {
		return nil
	}
	defer r.pending.Reset()
	return r.add(r.pending.String())
}

func (r *scriptReader) add(joined string) error {
	text, after := cutAtSemicolon(joined)
	text, after = strings.TrimSpace(text), strings.TrimLeft(after, blanks+";")
	switch {
	case after != "" && after[0] != '*':
		return errAt(r.line, "text follows the semicolon that ends a command").WithHint("start each command on a new line")
	case text == "":
		return nil
	case text[0] == '*':
		return errAt(r.start, "a comment's * must be the first character of its line")
	case slices.Contains(endings, strings.ToUpper(text)):
		r.ended = true
		return nil
	case len(r.script.Statements) == MaxCommands:
		return errAt(r.start, "the script has more than the limit of %d commands", MaxCommands).WithHint("split it")
	}
	command, err := ParseCommand(text)
	if err != nil {
		return errAt(r.start, "%w", err).
			WithHint("close every quote and bracket, and end a line with + where its command goes on")
	}
	r.script.Statements = append(r.script.Statements, Statement{r.start, text, command})
	return nil
}

// cutAtSemicolon cuts at the first that is not within quotes.
func cutAtSemicolon(text string) (before, after string) {
	quoted := false
	for i, c := range text {
		if c == '\'' {
			quoted = !quoted
		} else if c == ';' && !quoted {
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}
