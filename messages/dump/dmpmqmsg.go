package dump

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qdesk/codec/textfile"
)

// dmpmqmsgParser reads the files of dmpmqmsg and of qload, which it grew from.
// The first letter of a line says what it is:
//
//	A  a field of the descriptor: A CCS 1208
//	N  a message with the default descriptor
//	X  data in hex, perhaps with the characters beside it: X 4869  <Hi>
//	S  data as a string, in which ~ escapes: S "say ~"Hi~""
//	T  a line of data
//	*  a comment
type dmpmqmsgParser struct {
	*reading
	// current is nil before the first message. given marks its fields that have had their line.
	current *mqMessage
	given   uint32
	// hasData and the others say which kinds of line it has had. lastIsData is of the whole file.
	hasData, hasHex, hasText, lastIsData bool
}

func startsDmpmqmsg(line []byte) bool {
	return line[0] == '*' || string(line) == "N" || bytes.HasPrefix(line, []byte("A "))
}

func (p *dmpmqmsgParser) line(line textfile.Line) error {
	text := bytes.TrimLeft(line.Text, " \t")
	letter, rest := text[0], text[min(2, len(text)):]
	p.lastIsData = false
	switch {
	case letter == '*':
		p.isPlain = p.isPlain || bytes.HasPrefix(rest, []byte("DMPMQMSG")) || bytes.HasPrefix(rest, []byte("QLOAD"))
		return nil
	case strings.IndexByte("ANXST", letter) < 0 || len(text) > 1 && text[1] != ' ':
		return fmt.Errorf("line %d: a line of dmpmqmsg starts with A, N, X, S or T and a blank, or with *", line.Number)
	case letter != 'A' && letter != 'N':
		p.lastIsData = true
		return onLine(line.Number, p.addData(letter, rest))
	}
	if p.current == nil || p.hasData || letter == 'N' {
		if err := p.finish(); err != nil {
			return err
		}
		*p = dmpmqmsgParser{reading: p.reading, current: newMQMessage(line.Number)}
	}
	if letter == 'N' {
		return nil
	}
	return onLine(line.Number, p.setField(string(rest)))
}

func (p *dmpmqmsgParser) setField(text string) error {
	code, value, _ := strings.Cut(text, " ")
	i := slices.IndexFunc(p.current.fields, func(f field) bool {
		return code == f.code || code != "" && code == f.hexCode
	})
	if i < 0 {
		return fmt.Errorf("%.3q is not the code of a descriptor's field, such as VER or CCS", code)
	}
	field := p.current.fields[i]
	if p.given&(1<<i) != 0 {
		return fmt.Errorf("the message on line %d has had its %s; its data, an X, S or T line, is missing",
			p.current.start, code)
	}
	p.given, p.isPlain = p.given|1<<i, true
	if code == field.hexCode {
		data, err := hex.DecodeString(strings.TrimSpace(value))
		if err != nil {
			return fmt.Errorf("%s is not pairs of hex digits", field.name)
		}
		value = string(data)
	}
	if strings.TrimSpace(value) == "" && field.text == nil {
		return nil
	}
	return field.set(value)
}

func (p *dmpmqmsgParser) addData(letter byte, text []byte) (err error) {
	m := p.current
	if m == nil {
		return errors.New("data comes before any descriptor, an A or N line")
	}
	switch letter {
	case 'X':
		// No line end is known to lie between text and bytes that cannot be printed.
		if p.hasText && !p.hasHex {
			m.data = bytes.TrimSuffix(m.data, []byte("\n"))
		}
		digits, beside, _ := bytes.Cut(bytes.TrimSpace(text), []byte(" "))
		if m.data, err = hex.AppendDecode(m.data, digits); err != nil ||
			len(beside) > 0 && bytes.TrimLeft(beside, " ")[0] != '<' {
			return errors.New("an X line holds pairs of hex digits, and then at most the characters between < and >")
		}
		p.hasHex = true
	case 'S':
		m.data, err = appendString(m.data, bytes.TrimSpace(text))
	case 'T':
		m.data, p.hasText = append(append(m.data, text...), '\n'), true
	}
	p.hasData, p.isPlain = true, p.isPlain || err == nil
	return errors.Join(err, m.checkSize())
}

func appendString(data, text []byte) ([]byte, error) {
	if len(text) == 0 || text[0] != '"' {
		return append(data, text...), nil
	}
	for i := 1; i < len(text); i++ {
		switch last := i == len(text)-1; {
		case text[i] == '"' && last:
			return data, nil
		case text[i] == '~' && !last && (text[i+1] == '"' || text[i+1] == '~'):
			i++
		case text[i] == '"' || text[i] == '~':
			return nil, errors.New(`within the quotes of an S line, " is written ~" and ~ is written ~~`)
		}
		data = append(data, text[i])
	}
	return nil, errors.New("the S line has no closing quote")
}

func (p *dmpmqmsgParser) finish() error {
	switch {
	case p.current == nil:
		return nil
	case !p.hasData:
		return fmt.Errorf("the message on line %d has no data, an X, S or T line", p.current.start)
	case p.hasText && p.hasHex:
		p.current.incomplete = "dmpmqmsg -dt does not keep where its lines end; unload it without -dt"
	}
	return p.emit(p.current.message(), place{line: p.current.start})
}

// end has only this to go by: the format states no length, and the tools end every line.
func (p *dmpmqmsgParser) end() error {
	if p.current == nil && !p.isPlain {
		return errUnknownKind(1)
	}
	if p.lastIsData && !p.input.endsLine {
		p.current.incomplete = "the file stops in the middle of its last line; if nothing is missing, end that line"
	}
	return p.finish()
}
