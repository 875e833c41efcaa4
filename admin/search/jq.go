package search

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"qdesk/backend"
	"qdesk/codec/body"
)

// MaxRunTime is how long a jq expression may work on one message.
const MaxRunTime = time.Second

// program is a jq expression. Compiled with no options but its variables, it
// has an empty environment, and neither inputs nor modules.
type program struct {
	parsed *gojq.Query
	code   *gojq.Code
	// usesMessage spares the other expressions a second copy of each message.
	usesMessage bool
}

func compileProgram(source string) (*program, error) {
	var code *gojq.Code
	parsed, err := gojq.Parse(source)
	if err == nil {
		code, err = gojq.Compile(parsed, gojq.WithVariables([]string{"$message", "$attributes"}))
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%q is not a jq expression: %w", source, err).
			WithHint(`write it like .status == "failed" or $attributes.region == "eu"`)
	}
	return &program{parsed: parsed, code: code, usesMessage: strings.Contains(source, "$message")}, nil
}

// first returns the first output that is wanted, or nil.
func (p *program) first(message backend.Message, content body.Content, wanted func(any) bool) any {
	input, isJSON := decode(body.Document(content.Data))
	if !isJSON {
		input = string(content.Data)
	}
	var whole any
	if p.usesMessage {
		if encoded, err := message.MarshalJSON(); err == nil {
			whole, _ = decode(encoded)
		}
	}
	attributes := map[string]any{}
	for _, attribute := range attributesOf(message, content) {
		attributes[attribute.Name] = valueOf(attribute)
	}

	ctx, cancel := context.WithTimeout(context.Background(), MaxRunTime)
	defer cancel()
	outputs := p.code.RunWithContext(ctx, input, whole, attributes)
	for {
		value, more := outputs.Next()
		if _, failed := value.(error); failed || !more {
			return nil
		}
		if wanted(value) {
			return value
		}
	}
}

// decode keeps numbers as their text, so that long ids stay exact.
func decode(data []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil && decoder.InputOffset() == int64(len(data))
}

func valueOf(attribute backend.Attribute) any {
	switch attribute.BaseType() {
	case backend.BinaryType:
		return base64.StdEncoding.EncodeToString(attribute.Value)
	case backend.NumberType:
		if number, ok := decode(attribute.Value); ok {
			return number
		}
	}
	return string(attribute.Value)
}

func textOf(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	encoded, _ := gojq.Marshal(value) // it cannot fail on jq's own values
	return string(encoded)
}
