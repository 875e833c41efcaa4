package dump

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
	"qdesk/codec/textfile"
)

// section is a part of amqsbcg's output, by its title between stars.
type section string

const (
	betweenMessages   section = ""
	descriptorSection section = "Message descriptor"
	propertiesSection section = "Message properties"
	deadLetterSection section = "Dead Letter Header"
	dataSection       section = "Message"
)

// amqsbcgParser reads what IBM's sample browser prints, and skips its account of its own calls.
type amqsbcgParser struct {
	*reading
	section section
	// current is nil between messages.
	current *mqMessage
	// pending is a field's name, whose value is on the next line.
	pending string
	// length is that of the whole data, or -1 until it is stated.
	length     int
	properties []backend.Attribute
	// dead is set where a recent amqsbcg has printed the header as fields, and left it out of the hex.
	dead        *mq.DeadLetter
	deadVersion int32
}

func startsAmqsbcg(line []byte) bool {
	return slices.ContainsFunc([]string{"AMQSBCG0 - ", "MQGET of message number", "****" + string(descriptorSection)},
		func(start string) bool {
			return bytes.HasPrefix(line, []byte(start))
		})
}

func (p *amqsbcgParser) line(line textfile.Line) error {
	p.isPlain = true
	text := strings.TrimSpace(string(line.Text))
	switch {
	case strings.HasPrefix(text, "****"):
		return p.enter(section(strings.Trim(text, "* ")), line.Number)
	case p.section == descriptorSection:
		return onLine(line.Number, p.setFields(p.current.fields, text))
	case p.section == deadLetterSection:
		return onLine(line.Number, p.setFields(p.deadLetterFields(), text))
	case p.section == propertiesSection:
		p.addProperty(text)
		return nil
	case p.section == dataSection && p.length < 0:
		return onLine(line.Number, p.setLength(text))
	}
	if offset, rest, isData := cutOffset(text); isData {
		return onLine(line.Number, p.addData(offset, rest))
	}
	if !strings.HasPrefix(text, "MQ") && !strings.HasPrefix(text, "No more messages") {
		return nil
	}
	if err := p.end(); err != nil {
		return err
	}
	if call, outcome, failed := strings.Cut(text, "failed with "); failed && !strings.HasPrefix(call, "MQCLOSE") &&
		!strings.HasPrefix(call, "MQDISC") {
		return fmt.Errorf("line %d: amqsbcg did not read the whole queue: %.30sfailed with %.40s", line.Number, call, outcome)
	}
	return nil
}

func (p *amqsbcgParser) enter(title section, line int) error {
	switch title {
	case propertiesSection, deadLetterSection, dataSection:
		if p.current == nil || p.section == dataSection {
			return fmt.Errorf("line %d: expected ****%s**** before ****%s****", line, descriptorSection, title)
		}
		p.section = title
		if title == deadLetterSection {
			p.dead = &mq.DeadLetter{}
		}
		return nil
	}
	err := p.end()
	if title == descriptorSection {
		*p = amqsbcgParser{reading: p.reading, section: title, current: newMQMessage(line), length: -1}
	}
	return err
}

func (p *amqsbcgParser) deadLetterFields() []field {
	h := p.dead
	return []field{
		{name: "Version", number: &p.deadVersion}, {name: "Reason", number: (*int32)(&h.Reason)},
		{name: "DestQName", text: &h.DestQ, size: 48}, {name: "DestQMgrName", text: &h.DestQMgr, size: 48},
		{name: "Encoding", number: &h.Encoding}, {name: "CodedCharSetId", number: &h.CCSID},
		{name: "Format", text: &h.Format, size: 8},
		{name: "PutApplType", number: &h.PutApplType}, {name: "PutApplName", text: &h.PutApplName, size: 28},
		{name: "PutDate", text: &h.PutDate, size: 8}, {name: "PutTime", text: &h.PutTime, size: 8},
	}
}

// setFields reads a line such as "PutDate  : '20240301'    PutTime  : '10203040'".
func (p *amqsbcgParser) setFields(fields []field, text string) error {
	if strings.HasPrefix(text, "** ") {
		return nil
	}
	// The name of a reason follows it in brackets.
	for text, p.pending = p.pending+text, ""; text != "" && text[0] != '['; text = strings.TrimSpace(text) {
		name, rest, _ := strings.Cut(text, ":")
		name, rest = strings.TrimSpace(name), strings.TrimSpace(rest)
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 && name != "StrucId" {
			return fmt.Errorf("expected a field of the %s, such as Format : 'MQSTR   '", strings.ToLower(string(p.section)))
		}
		if rest == "" {
			p.pending = name + ":"
			return nil
		}
		value, after, ok := cutValue(rest, name != "StrucId" && name != "PutDate")
		if !ok {
			return fmt.Errorf("%s has no closing quote", name)
		}
		text = after
		if i < 0 {
			continue
		}
		if err := fields[i].set(value); err != nil {
			return err
		}
	}
	return nil
}

// cutValue reads a word, 'text' or X'hex'. Nothing is escaped, so a text that ends its line goes to the last quote.
func cutValue(text string, endsLine bool) (value, rest string, ok bool) {
	quoted, isQuoted := strings.CutPrefix(strings.TrimPrefix(text, "X"), "'")
	if !isQuoted {
		value, rest, _ = strings.Cut(text, " ")
		return value, rest, true
	}
	if end := strings.LastIndex(quoted, "'"); endsLine && end >= 0 {
		return quoted[:end], quoted[end+1:], true
	}
	return strings.Cut(quoted, "'")
}

// addProperty keeps every property for looking at. Only some are printed so that they could be sent again.
func (p *amqsbcgParser) addProperty(text string) {
	if text == "None" {
		return
	}
	name, printed, isProperty := strings.Cut(text, " : ")
	value, rest, isClosed := cutValue(printed, true)
	attribute, isExact := backend.TextAttribute(name, value), isProperty && isClosed && rest == ""
	switch data, err := hex.DecodeString(value); {
	case strings.HasPrefix(printed, "X'") && err == nil:
		attribute.Type, attribute.Value = backend.BinaryType, data
	case !strings.HasPrefix(printed, "'"):
		isExact = false
	}
	if isProperty {
		p.properties = append(p.properties, attribute)
	}
	if !isExact || strings.Contains(name, ".") || strings.HasPrefix(name, "JMS") {
		p.current.incomplete = inexactProperties
	}
}

const inexactProperties = "amqsbcg printed its properties without their types and folders; run it with 3 for 1, or use dmpmqmsg"

// setLength reads "length - 179 of 179 bytes", or an older amqsbcg's "length - 179 bytes".
func (p *amqsbcgParser) setLength(text string) error {
	words := strings.Fields(text)
	if len(words) >= 4 && words[0] == "length" {
		if length, err := strconv.ParseUint(words[len(words)-2], 10, 31); err == nil {
			p.length = int(length)
			return nil
		}
	}
	return errors.New(`expected the message's length, as in "length - 7 of 7 bytes"`)
}

func cutOffset(text string) (offset int, rest string, ok bool) {
	digits, rest, _ := strings.Cut(text, ":")
	n, err := strconv.ParseUint(digits, 16, 31)
	return int(n), rest, err == nil && len(digits) == 8
}

func (p *amqsbcgParser) addData(offset int, text string) (err error) {
	m := p.current
	if m == nil {
		return fmt.Errorf("expected ****%s**** before a message's data", descriptorSection)
	}
	if offset != len(m.data) {
		return fmt.Errorf("expected the data at %08X, not at %08X; lines are missing or repeated", len(m.data), offset)
	}
	digits, _, _ := strings.Cut(text, "'")
	if m.data, err = hex.AppendDecode(m.data, []byte(strings.Join(strings.Fields(digits), ""))); err != nil {
		return errors.New("expected pairs of hex digits, and then the characters in quotes")
	}
	if len(m.data) > p.length {
		return fmt.Errorf("there is more data than the %d bytes that the message's length states", p.length)
	}
	return m.checkSize()
}

// end ends the message that is being read, if there is one.
func (p *amqsbcgParser) end() error {
	m := p.current
	if m == nil {
		return nil
	}
	if p.length < 0 {
		return fmt.Errorf("the message on line %d stops before its length and its data", m.start)
	}
	if len(m.data) < p.length {
		m.incomplete = fmt.Sprintf("amqsbcg's output has %d of its %d bytes; dmpmqmsg saves all", len(m.data), p.length)
	}
	if p.dead != nil {
		m.data = append(p.deadLetterBytes(), m.data...)
	}
	message, err := p.withProperties(m.message())
	if err != nil {
		m.incomplete = cmp.Or(m.incomplete, inexactProperties)
		message = m.message()
	}
	p.current, p.section = nil, betweenMessages
	return p.emit(message, place{line: m.start})
}

func (p *amqsbcgParser) withProperties(message backend.Message) (backend.Message, error) {
	if len(p.properties) == 0 {
		return message, nil
	}
	message.Attributes = append(message.Attributes, p.properties...)
	return mqmsg.ChangeProperties(message, p.properties, nil)
}

// deadLetterBytes undoes a slip of amqsbcg, which prints the numbers in its own machine's byte order.
func (p *amqsbcgParser) deadLetterBytes() []byte {
	if bits.ReverseBytes32(uint32(p.deadVersion)) == 1 {
		for _, field := range p.deadLetterFields() {
			if field.number != nil {
				*field.number = int32(bits.ReverseBytes32(uint32(*field.number)))
			}
		}
	}
	return p.dead.Bytes(p.current.md.Encoding, mq.CCSIDUTF8) // which leaves the text's bytes as they were printed
}
