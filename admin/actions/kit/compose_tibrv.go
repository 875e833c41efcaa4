package kit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/codec/tibrv"
	"qdesk/messages/content"
)

// The parameters that make a message a TibrvMsg.
var (
	FieldParam = admin.Param{
		Name: "field", Role: admin.Compose, Type: admin.Content, Repeated: true,
		Help: "a field of a TibrvMsg, in place of BODY: NAME[:TYPE]=VALUE, such as qty:I32=5",
	}
	TibrvParam = admin.Param{
		Name: "tibrv", Role: admin.Compose, Choices: []string{"json", "xml"},
		Help: "make a TibrvMsg of a body in JSON or RvXML",
	}
)

// IsTibrv reports whether the draft makes its messages TibrvMsgs.
func (d Draft) IsTibrv() bool { return d.fields != nil || d.call.Args.Has(TibrvParam.Name) }

// messageOfFields encodes the values of a FieldParam, in order.
func messageOfFields(texts []string) ([]byte, error) {
	message := make(tibrv.Message, len(texts))
	for i, text := range texts {
		var err error
		if message[i], err = parseField(text); err != nil {
			return nil, backend.Errorf(backend.Invalid, "--field number %d cannot be read", i+1).WithQuote(err).
				WithHint(
					"write NAME=TEXT or NAME:TYPE=VALUE, with a type such as I32, U64, F64, BOOL, DATETIME, OPAQUE or I32ARRAY")
		}
	}
	body, err := tibrv.Append(nil, message)
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "the fields make no TibrvMsg").WithQuote(err)
	}
	return body, nil
}

func parseField(text string) (tibrv.Field, error) {
	name, value, hasValue := strings.Cut(text, "=")
	fieldType := tibrv.TypeString
	if at := strings.LastIndex(name, ":"); at >= 0 {
		var known bool
		if fieldType, known = tibrv.ParseType(name[at+1:]); !known {
			return tibrv.Field{}, fmt.Errorf("there is no type %q", name[at+1:])
		}
		name = name[:at]
	}
	if !hasValue || name == "" {
		return tibrv.Field{}, errors.New("it needs a name, and = before its value")
	}
	field, err := parseValue(fieldType, value)
	if err != nil {
		return field, fmt.Errorf("%s: %w", name, err)
	}
	field.Name = name
	return field, nil
}

// parseValue takes JSON for a nested message, and commas between the elements of an array.
func parseValue(fieldType tibrv.Type, text string) (tibrv.Field, error) {
	switch {
	case fieldType == tibrv.TypeMsg:
		message, err := messageOfJSON([]byte(text))
		return tibrv.Nested("", message), err
	case fieldType == tibrv.TypeMsgArray:
		return tibrv.Field{}, errors.New("an array of messages needs --tibrv")
	case fieldType.Element() == 0:
		return tibrv.ParseDisplay(fieldType, text)
	case text == "":
		return tibrv.Array("", fieldType), nil
	}
	var elements []tibrv.Field
	for part := range strings.SplitSeq(text, ",") {
		element, err := tibrv.ParseDisplay(fieldType.Element(), part)
		if err != nil {
			return element, err
		}
		elements = append(elements, element)
	}
	return tibrv.Array("", fieldType, elements...), nil
}

// convert applies a TibrvParam to a body. Without one, the body stays as it is.
func (d Draft) convert(body []byte) ([]byte, error) {
	syntax, read := d.call.Args.Text(TibrvParam.Name), messageOfJSON
	switch syntax {
	case "":
		return body, nil
	case "xml":
		read = tibrv.Format{}.FromXML
	}
	message, err := read(body)
	if err == nil {
		body, err = tibrv.Append(nil, message)
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "--tibrv %s cannot convert the body", syntax).WithQuote(err)
	}
	return body, nil
}

func messageOfJSON(document []byte) (tibrv.Message, error) {
	document = jsondoc.Trim(document)
	// Of a repeated key, only one value would be sent.
	if strict := jsontext.Value(document).Clone(); !strict.IsValid() {
		return nil, cmp.Or(strict.Format(), errors.New("it is not JSON"))
	}
	body, err := content.Tibrv.Write(document)
	if err != nil {
		return nil, err
	}
	message, err := tibrv.Decode(body)
	if err != nil {
		return nil, err
	}
	return inOrderOf(jsondoc.NewDecoder(document), tibrv.Nested("", message)).Message(), nil
}

// inOrderOf puts fields in the order of the valid JSON that they were made of, since some listeners read by position.
func inOrderOf(document *jsontext.Decoder, field tibrv.Field) tibrv.Field {
	if field.Type != tibrv.TypeMsg && field.Type != tibrv.TypeMsgArray {
		_ = document.SkipValue()
		return field
	}
	byName, parts := map[string]tibrv.Field{}, make([]tibrv.Field, field.Len())
	for i := range parts {
		parts[i] = field.Index(i)
		byName[parts[i].Name] = parts[i]
	}
	_, _ = document.ReadToken()
	for i, part := range parts {
		if field.Type == tibrv.TypeMsg {
			name, _ := document.ReadToken()
			part = byName[name.String()]
		}
		parts[i] = inOrderOf(document, part)
	}
	_, _ = document.ReadToken()
	if field.Type == tibrv.TypeMsg {
		return tibrv.Nested(field.Name, parts)
	}
	return tibrv.Array(field.Name, field.Type, parts...)
}
