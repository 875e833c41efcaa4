package backend

import (
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	json "github.com/go-json-experiment/json/v1"
)

// Message is one message of any system. Its JSON form is exact to the byte.
type Message struct {
	// ID is given by the system. It is ignored when sending.
	ID         string
	Body       []byte
	Attributes []Attribute
	GroupID    string
	DedupID    string
	// Sequence is text because SQS counts in 128 bits.
	Sequence     string
	SentAt       time.Time
	ReceiveCount Count
	// Receipt confirms or releases a held message, from any process.
	Receipt string
	// Details are special to the system. When sending, a driver keeps the ones
	// that it can write (a trace header, a descriptor) and ignores the rest.
	Details Fields
	// Durable asks a system that has the choice to keep the message across a restart,
	// whatever its destination's default. A persistence in Details overrides it. It is not stored.
	Durable bool
	// Unreadable says why the body could not be read. Such a message can be listed, and nothing more.
	Unreadable error
}

// Attribute types. Each may carry a suffix, as in Number.int or Binary.gz.
const (
	StringType = "String"
	NumberType = "Number"
	BinaryType = "Binary"
)

// Attribute is a typed property of a message. A number is kept as its text.
type Attribute struct {
	Name  string
	Type  string
	Value []byte
}

// TextAttribute is an attribute of type String.
func TextAttribute(name, value string) Attribute {
	return Attribute{Name: name, Type: StringType, Value: []byte(value)}
}

// BaseType is the type without its suffix.
func (a Attribute) BaseType() string {
	base, _, _ := strings.Cut(a.Type, ".")
	return base
}

// Attribute returns the value of the first attribute of that name.
func (m Message) Attribute(name string) (string, bool) {
	for _, attribute := range m.Attributes {
		if attribute.Name == name {
			return string(attribute.Value), true
		}
	}
	return "", false
}

// Size counts the body and the attributes' names, types and values.
func (m Message) Size() int {
	size := len(m.Body)
	for _, attribute := range m.Attributes {
		size += len(attribute.Name) + len(attribute.Type) + len(attribute.Value)
	}
	return size
}

type messageJSON struct {
	ID           OptionalText `json:"id"`
	Body         *string      `json:"body,omitempty"`
	BodyBase64   []byte       `json:"body_base64,omitempty"`
	Attributes   []Attribute  `json:"attributes"`
	GroupID      OptionalText `json:"group_id"`
	DedupID      OptionalText `json:"dedup_id"`
	Sequence     OptionalText `json:"sequence"`
	SentAt       *time.Time   `json:"sent_at"`
	ReceiveCount Count        `json:"receive_count"`
	Receipt      OptionalText `json:"receipt"`
	Details      Fields       `json:"details"`
}

// MarshalJSON writes `body` when the body is UTF-8, and `body_base64` when it is not.
func (m Message) MarshalJSON() ([]byte, error) {
	out := messageJSON{
		ID: OptionalText(m.ID), Attributes: append([]Attribute{}, m.Attributes...),
		GroupID: OptionalText(m.GroupID), DedupID: OptionalText(m.DedupID), Sequence: OptionalText(m.Sequence),
		ReceiveCount: m.ReceiveCount, Receipt: OptionalText(m.Receipt), Details: m.Details,
	}
	out.Body, out.BodyBase64 = textOrBytes(m.Body, utf8.Valid(m.Body))
	if !m.SentAt.IsZero() {
		out.SentAt = new(m.SentAt.UTC())
	}
	return MarshalJSON(out)
}

// UnmarshalJSON reads what MarshalJSON writes. A message must name its body,
// so that some other JSON object is never taken for an empty message.
func (m *Message) UnmarshalJSON(data []byte) error {
	var in messageJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	return m.take(in)
}

// ReadOwnJSON is the quick way to read exactly what MarshalJSON writes. It reports false for anything else.
func (m *Message) ReadOwnJSON(data []byte) bool {
	var in messageJSON
	return jsonv2.Unmarshal(data, &in, jsonv2.RejectUnknownMembers(true)) == nil && m.take(in) == nil
}

func (m *Message) take(in messageJSON) error {
	if (in.Body == nil) == (in.BodyBase64 == nil) {
		return errors.New(`a message needs exactly one of "body" and "body_base64"`)
	}
	*m = Message{
		ID: string(in.ID), Body: eitherBytes(in.Body, in.BodyBase64),
		GroupID: string(in.GroupID), DedupID: string(in.DedupID), Sequence: string(in.Sequence),
		ReceiveCount: in.ReceiveCount, Receipt: string(in.Receipt), Details: in.Details,
	}
	m.Attributes = append(m.Attributes, in.Attributes...)
	if in.SentAt != nil {
		m.SentAt = *in.SentAt
	}
	return nil
}

type attributeJSON struct {
	Name        string  `json:"name"`
	Type        string  `json:"type"`
	Value       *string `json:"value,omitempty"`
	ValueBase64 []byte  `json:"value_base64,omitempty"`
}

// MarshalJSON writes `value_base64` for Binary types and for bytes that are not UTF-8.
func (a Attribute) MarshalJSON() ([]byte, error) {
	out := attributeJSON{Name: a.Name, Type: a.Type}
	out.Value, out.ValueBase64 = textOrBytes(a.Value, a.BaseType() != BinaryType && utf8.Valid(a.Value))
	return MarshalJSON(out)
}

// UnmarshalJSON reads what MarshalJSON writes. The type defaults to String.
func (a *Attribute) UnmarshalJSON(data []byte) error {
	in := attributeJSON{Type: StringType}
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Name == "" || (in.Value == nil) == (in.ValueBase64 == nil) {
		return errors.New(`an attribute needs a "name" and exactly one of "value" and "value_base64"`)
	}
	*a = Attribute{Name: in.Name, Type: in.Type, Value: eitherBytes(in.Value, in.ValueBase64)}
	return nil
}

func textOrBytes(data []byte, isText bool) (*string, []byte) {
	if isText || len(data) == 0 {
		return new(string(data)), nil
	}
	return nil, data
}

func eitherBytes(text *string, data []byte) []byte {
	if text != nil {
		return []byte(*text)
	}
	return data
}

// DumpLines is messages as a dump or the trash keeps them:
// one JSON object a line, without the receipts, which will have lapsed.
func DumpLines(messages []Message) (lines []byte, err error) {
	for _, message := range messages {
		message.Receipt = ""
		line, err := message.MarshalJSON()
		if err != nil {
			return nil, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return lines, nil
}
