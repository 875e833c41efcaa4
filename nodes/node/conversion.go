package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/codec/xmldoc"
	"qdesk/messages/content"
	"qdesk/messages/formats"
)

// Conversion is what an input or output node does to a body. An Invalid error means that the body will never do,
// and any other that a converter is in trouble. What may quote the body is in the error's Quote.
type Conversion struct {
	// Settings give the exchange, which one send may override.
	Settings                Settings
	parse, encode, validate syntax
}

// syntax is a Syntax that has been looked up. It has a format or a word, or neither for none.
type syntax struct {
	format *content.Format
	word   Syntax
}

// KeyError is a mistake in one key of a node.
type KeyError struct {
	Key     string
	Problem string
}

func (e KeyError) Error() string { return e.Key + ": " + e.Problem }

// Conversion looks up the formats that the node names, without any I/O. Its error is a [KeyError].
func (s Settings) Conversion(reader content.Reader) (c Conversion, err error) {
	c.Settings = s
	if c.parse, err = lookUp(reader, "parse", s.Parse); err != nil {
		return c, err
	}
	if c.encode, err = lookUp(reader, "encode", s.Encode); err != nil {
		return c, err
	}
	if c.validate, err = lookUp(reader, "validate", s.Validation); err != nil {
		return c, err
	}
	switch f := c.encode.format; {
	case s.Deliver == deliverJSON && c.parse.isNone():
		return c, KeyError{"deliver", "json needs parse, to say what the body is"}
	case s.Deliver == deliverJSON && c.parse.word == CSV:
		return c, KeyError{"deliver", "json needs the names of the columns: define a csv format, and name it in parse"}
	case c.encode.word == JSON || c.encode.word == CSV:
		return c, KeyError{"encode", fmt.Sprintf("%s is not defined under formats; only xml needs no format", s.Encode)}
	case f != nil && f.Encode == nil && f.Wrap == nil && f.Check == nil:
		return c, KeyError{"encode", fmt.Sprintf("the format %s can be read, but not written", f.Name)}
	}
	return c, nil
}

func lookUp(reader content.Reader, key string, name Syntax) (syntax, error) {
	var names []string
	for _, format := range reader.Nameable() {
		if strings.EqualFold(format.Name, string(name)) {
			return syntax{format: format}, nil
		}
		names = append(names, format.Name)
	}
	switch {
	case name == "" || name == NoSyntax:
		return syntax{}, nil
	case checks[name] != nil:
		return syntax{word: name}, nil
	}
	return syntax{}, KeyError{
		key, fmt.Sprintf("%q is not defined under formats, and is not one of %s, xml, json, csv, none", name,
			strings.Join(names, ", ")),
	}
}

func (s syntax) isNone() bool { return s == syntax{} }

// Place is where the messages lie that the node's expressions read.
func (s Settings) Place() content.Place {
	if s.SequenceKey == "" && s.JobID == "" || s.From == nil {
		return content.Place{}
	}
	return content.Place{Context: s.From.ContextName(), Queue: s.From.Queue}
}

// FormatsUsed are those that the node names, and that of the queue whose messages its expressions read.
func (s Settings) FormatsUsed(reader content.Reader) []*content.Format {
	c, _ := s.Conversion(reader) // a name that is not defined uses no format
	used := []*content.Format{c.parse.format, c.encode.format, c.validate.format}
	if place := s.Place(); place.Queue != "" {
		used = append(used, reader.Claimant(place))
	}
	return slices.DeleteFunc(used, func(f *content.Format) bool { return f == nil })
}

// ChangesBody reports whether a message leaves the node with another body than it came with.
func (c Conversion) ChangesBody() bool {
	return c.Settings.ExchangeInUse() != NoExchange || c.Settings.Deliver == deliverJSON || !c.encode.isNone()
}

// RunsConverter reports whether parsing a body costs a run of a program.
func (c Conversion) RunsConverter() bool {
	return c.parse.format != nil && c.parse.format.Type == "command"
}

// Pack is the body that an output node sends for a message: encoded, validated, and put through the exchange.
func (c Conversion) Pack(message backend.Message) ([]byte, error) {
	if !c.encode.isNone() {
		body, err := c.encode.write(message)
		if err != nil {
			return nil, err
		}
		message = backend.Message{Body: body}
	}
	if _, err := c.validate.read(message, false); err != nil {
		return nil, err
	}
	return c.Settings.pack(message.Body)
}

// Unpack is the body that an input node delivers for a message: put through the exchange, and parsed.
func (c Conversion) Unpack(message backend.Message) ([]byte, error) {
	body, err := c.Settings.unpack(message.Body)
	if err != nil {
		return nil, err
	}
	if c.Settings.ExchangeInUse() != NoExchange {
		message = backend.Message{Body: body} // no MQ descriptor describes this one
	}
	return c.parse.read(message, c.Settings.Deliver == deliverJSON)
}

// read returns the body that fits, or its value.
func (s syntax) read(message backend.Message, asJSON bool) (body []byte, err error) {
	body = message.Body
	switch {
	case s.isNone():
		return body, nil
	case s.format == nil:
		if err := s.word.check(body); err != nil || !asJSON {
			return body, err
		}
		body, err = s.word.value(body)
		return body, refusal(err, "the body cannot be delivered as JSON")
	}
	read := content.Reader{As: s.format}.Read(message)
	if err := misfit(read); err != nil || !asJSON {
		return body, refusal(err, "the body does not fit %s", s.format)
	}
	// Not the view that is shown: its guesses at what strings hold must not change data.
	if read.Tree == nil {
		body, err = JSON.value(read.Data)
	} else {
		body, err = read.Tree.JSON()
	}
	return body, refusal(err, "the body cannot be delivered as JSON")
}

// misfit also covers the readings that never got as far as the chosen format.
func misfit(read *content.Content) error {
	switch err := read.Fits(); {
	case err != nil:
		return cmp.Or(errors.Unwrap(err), err)
	case read.Chosen == nil:
		return fmt.Errorf("it is %s", read.Format())
	}
	return nil
}

// write encodes the JSON that a message holds, inside any wrappers.
func (s syntax) write(message backend.Message) ([]byte, error) {
	document := content.Reader{}.Read(message).Data
	if s.format == nil {
		body, err := xmldoc.FromJSON(document)
		return body, refusal(err, "the body cannot be encoded as xml")
	}
	body, err := s.format.Write(document)
	return body, refusal(cmp.Or(errors.Unwrap(err), err), "the body cannot be encoded as %s", s.format)
}

// refusal words a format's error. nil stays nil.
func refusal(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return cmp.Or(ConverterTrouble(err), error(backend.Errorf(backend.Invalid, format, args...).WithQuote(err)))
}

// ConverterTrouble is nil unless a format's error may pass, so that the body is worth another attempt.
func ConverterTrouble(err error) error {
	if why := formats.Retryable(err); why != nil {
		return fmt.Errorf("%w: %s", ErrNoVerdict, why.Error())
	}
	return nil
}

// ErrNoVerdict is in each error of [ConverterTrouble].
var ErrNoVerdict = errors.New("the converter gave no answer")
