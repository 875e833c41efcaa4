package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/codec/subject"
)

// Override replaces some of an output node's settings for the messages of one send.
type Override struct {
	Subject  string   `json:"subject"`
	Exchange Exchange `json:"exchange,omitempty"`
	Field    string   `json:"field,omitempty"`
}

// Apply keeps the node's field only for an exchange that has a use for one.
func (o Override) Apply(s Settings) (Settings, error) {
	s.Subject, s.Exchange = cmp.Or(o.Subject, s.Subject), cmp.Or(o.Exchange, s.Exchange)
	if _, hasField := fieldTypes[s.ExchangeInUse()]; !hasField || o.Field != "" {
		s.Field = o.Field
	}
	return s, cmp.Or(backend.AsInvalid(subject.ValidateLiteral(s.Subject)), s.validateExchange())
}

// Overrides are what the messages of an output node's queue may choose by their attributes.
type Overrides struct {
	// Subjects are the patterns that a message's rv_subject may match. Each starts with an element that is no wildcard.
	Subjects []string `yaml:"subjects"`
	// Exchanges are those that a message's rv_exchange may name.
	Exchanges []Exchange `yaml:"exchanges"`
	// Fields are those that a message's rv_field may name.
	Fields []string `yaml:"fields"`
}

func (o Overrides) given() bool { return len(o.Subjects)+len(o.Exchanges)+len(o.Fields) > 0 }

func (s Settings) validateOverrides() error {
	if s.Overrides.given() && (s.From == nil || s.Failure == nil) {
		return invalid("overrides needs from, and a failure destination for the messages that ask for what it does not allow")
	}
	for _, pattern := range s.Overrides.Subjects {
		switch first, _, _ := strings.Cut(pattern, "."); {
		case subject.ValidatePattern(pattern) != nil:
			return invalid("overrides: %w", subject.ValidatePattern(pattern))
		case subject.HasWildcard(first):
			return invalid("overrides: %s would let a message choose a subject of any application: start it with a name, as in ORDERS.>",
				pattern)
		case strings.HasPrefix(first, "_") && first != "_INBOX" && first != "_LOCAL":
			return invalid("overrides: %s is reserved: of the subjects that start with _, only _INBOX and _LOCAL may be sent on",
				pattern)
		}
	}
	for _, exchange := range s.Overrides.Exchanges {
		known := Settings{Kind: Output, Exchange: exchange}.ExchangeInUse()
		if err := oneOf("overrides: exchange", known, Exchanges(Output)...); err != nil {
			return err
		}
	}
	for _, field := range s.Overrides.Fields {
		if _, err := (Override{Exchange: BLOBToRVBinary, Field: field}).Apply(s); err != nil || field == "" {
			return invalid("overrides: %q cannot name a field", field)
		}
	}
	return nil
}

// subjectsSent are the patterns of all that an output node may send on from its queue.
func (s Settings) subjectsSent() []string {
	return append([]string{s.Subject}, s.Overrides.Subjects...)
}

// SendsOn reports whether a subject is an output node's own, or one that its overrides allow.
func (s Settings) SendsOn(literal string) bool {
	return slices.ContainsFunc(s.subjectsSent(), func(pattern string) bool { return subject.Match(pattern, literal) })
}

// Overridden returns the settings for one message of an output node's queue, and the message without the attributes
// that chose them, so that they steer no later node. A node with no overrides reads none. The error is Invalid.
func (s Settings) Overridden(message backend.Message) (Settings, backend.Message, error) {
	if !s.Overrides.given() {
		return s, message, nil
	}
	var refusal error
	read := func(attribute string, allows func(string) bool) string {
		value, has := message.Attribute(attribute)
		if has && (value == "" || !allows(value)) && refusal == nil {
			// The value is the message's, and so stays out of the log.
			refusal = backend.Errorf(backend.Invalid, "the node's overrides do not allow this %s", attribute).
				WithQuote(fmt.Errorf("%q", value))
		}
		return value
	}
	override := Override{
		Subject:  read(SubjectAttribute, s.SendsOn),
		Exchange: Exchange(read(ExchangeAttribute, s.allowsExchange)),
		Field: read(FieldAttribute, func(field string) bool {
			return field == s.Field || slices.Contains(s.Overrides.Fields, field)
		}),
	}
	overridden, err := override.Apply(s)
	if err != nil {
		err = backend.Errorf(backend.Invalid, "the message's overrides are not valid").WithQuote(err)
	}
	message.Attributes = Without(message.Attributes, SubjectAttribute, ExchangeAttribute, FieldAttribute)
	return overridden, message, cmp.Or(refusal, err)
}

func (s Settings) allowsExchange(name string) bool {
	is := func(exchange Exchange) bool { return strings.EqualFold(string(exchange), name) }
	return is(s.ExchangeInUse()) || slices.ContainsFunc(s.Overrides.Exchanges, is)
}
