package node

import (
	"cmp"
	"fmt"
	"strings"

	"qdesk/backend"
	"qdesk/codec/tibrv"
)

// Exchange is how a body becomes a TibrvMsg on output, or a TibrvMsg a body on input. It is read in any case.
type Exchange string

// The exchanges.
const (
	// NoExchange passes the body unchanged, as the empty Exchange does.
	NoExchange Exchange = "none"

	BLOBToRVBinary Exchange = "BLOBToRVBinary"
	BLOBToRVString Exchange = "BLOBToRVString"
	BLOBToRVXML    Exchange = "BLOBToRVXML"
	XMLToRVMessage Exchange = "XMLToRVMessage"

	RVBinaryToBLOB Exchange = "RVBinaryToBLOB"
	RVStringToBLOB Exchange = "RVStringToBLOB"
	RVXMLToBLOB    Exchange = "RVXMLToBLOB"
	RVMessageToXML Exchange = "RVMessageToXML"
)

// Exchanges lists those of a kind of node.
func Exchanges(kind Kind) []Exchange {
	if kind == Output {
		return []Exchange{BLOBToRVBinary, BLOBToRVString, BLOBToRVXML, XMLToRVMessage, NoExchange}
	}
	return []Exchange{RVBinaryToBLOB, RVStringToBLOB, RVXMLToBLOB, RVMessageToXML, NoExchange}
}

// fieldTypes has the exchanges that carry the body in one field.
var fieldTypes = map[Exchange]tibrv.Type{
	BLOBToRVBinary: tibrv.TypeOpaque, BLOBToRVString: tibrv.TypeString, BLOBToRVXML: tibrv.TypeXML,
	RVBinaryToBLOB: tibrv.TypeOpaque, RVStringToBLOB: tibrv.TypeString, RVXMLToBLOB: tibrv.TypeXML,
}

// ExchangeInUse is the node's exchange as its constant spells it. An unknown one stays as it was written.
func (s Settings) ExchangeInUse() Exchange {
	for _, known := range Exchanges(s.Kind) {
		if strings.EqualFold(string(known), string(s.Exchange)) {
			return known
		}
	}
	return cmp.Or(s.Exchange, NoExchange)
}

func (s Settings) format() tibrv.Format {
	return tibrv.Format{Datetime: s.DatetimeFormat, Encoding: s.Encoding}
}

func (s Settings) validateExchange() error {
	exchange := s.ExchangeInUse()
	_, hasField := fieldTypes[exchange]
	switch err := oneOf("exchange", exchange, Exchanges(s.Kind)...); {
	case err != nil:
		return invalid("%w, which are those of an %s node", err, s.Kind)
	case hasField && s.Field == "":
		return invalid("exchange %s needs a field: the name of the TibrvMsg field that holds the body", exchange)
	case !hasField && s.Field != "":
		return invalid("field names where an exchange keeps the body, and exchange %s has no use for it", exchange)
	case s.Kind == Input && exchange == NoExchange && s.format() != (tibrv.Format{}):
		return invalid("datetime_format and encoding need an exchange")
	}
	if err := s.format().Validate(); err != nil {
		return invalid("%w", err)
	}
	// The field's name must fit on the wire.
	name, err := s.format().EncodeString(s.Field)
	if err == nil {
		_, err = tibrv.Append(nil, tibrv.Message{tibrv.Opaque(name, nil)})
	}
	if err != nil {
		return invalid("field: %w", err)
	}
	return nil
}

// pack applies an output node's exchange to a body.
func (s Settings) pack(body []byte) ([]byte, error) {
	if s.ExchangeInUse() == NoExchange {
		return body, nil
	}
	message, err := s.compose(body)
	if err == nil {
		body, err = tibrv.Append(nil, message)
	}
	return body, s.exchangeError(err)
}

// exchangeError takes any words but this package's own for the codec's, which may quote the body.
func (s Settings) exchangeError(err error) error {
	switch backend.KindOf(err) {
	case "":
		return nil
	case backend.Invalid:
		return fmt.Errorf("%s: %w", s.ExchangeInUse(), err)
	}
	return backend.Errorf(backend.Invalid, "%s cannot convert the body", s.ExchangeInUse()).WithQuote(err)
}

func (s Settings) compose(body []byte) (tibrv.Message, error) {
	name, err := s.format().EncodeString(s.Field)
	if err != nil {
		return nil, err
	}
	switch fieldTypes[s.ExchangeInUse()] {
	case tibrv.TypeOpaque:
		return tibrv.Message{tibrv.Opaque(name, body)}, nil
	case tibrv.TypeString:
		text, err := s.format().EncodeString(string(body))
		return tibrv.Message{tibrv.String(name, text)}, err
	case tibrv.TypeXML:
		return tibrv.Message{tibrv.XMLField(name, body)}, XML.check(body)
	default:
		return s.format().FromXML(body)
	}
}

// unpack applies an input node's exchange to a body.
func (s Settings) unpack(body []byte) ([]byte, error) {
	if s.ExchangeInUse() == NoExchange {
		return body, nil
	}
	body, err := s.extract(body)
	return body, s.exchangeError(err)
}

func (s Settings) extract(body []byte) ([]byte, error) {
	message, err := tibrv.Decode(body)
	if err != nil {
		return nil, err
	}
	want, hasField := fieldTypes[s.ExchangeInUse()]
	if !hasField {
		return s.format().ToXML(message)
	}
	name, err := s.format().EncodeString(s.Field)
	switch field, found := message.Get(name); {
	case err != nil:
		return nil, err
	case !found:
		return nil, invalid("the message has no field %q", s.Field)
	case field.Type != want:
		return nil, invalid("field %q is of type %s, not %s", s.Field, field.Type, want)
	case want == tibrv.TypeString:
		text, err := s.format().DecodeString(field.Text())
		return []byte(text), err
	default:
		return field.Bytes(), nil
	}
}
