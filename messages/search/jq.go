package search

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"

	"qdesk/backend"
	"qdesk/codec/body"
)

// program is a jq expression. Compiled with no options but its variables, it
// has an empty environment, and neither inputs nor modules.
type program struct {
	source string
	parsed *gojq.Query
	code   *gojq.Code
	// usesMessage spares the other expressions a second copy of each message.
	usesMessage bool
	usesBody    bool
	// inlineBytes is the largest message for which it needs no worker.
	inlineBytes int
}

func compileProgram(source string) (*program, error) {
	if err := checkLength(source); err != nil {
		return nil, err
	}
	var code *gojq.Code
	parsed, err := gojq.Parse(source)
	if err == nil {
		code, err = gojq.Compile(parsed, gojq.WithVariables([]string{"$message", "$attributes"}))
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%q is not a jq expression: %w", source, err).
			WithHint(`write it like .status == "failed" or $attributes.region == "eu"`)
	}
	return &program{
		source: source, parsed: parsed, code: code, inlineBytes: inlineBytes(source, parsed),
		usesMessage: strings.Contains(source, "$message"), usesBody: !ignoresInput(parsed),
	}, nil
}

// run finds the first output that is true or, if a value is wanted, that is not null.
func (p *program) run(message backend.Message, content body.Content, wantsValue bool) (result, error) {
	work := task{Program: p.source, Attributes: attributesOf(message, content), WantsValue: wantsValue}
	if p.usesBody {
		if content.PastLimit {
			return result{}, errBody(content.Stopped)
		}
		work.Body = content.Data
		if document := body.Document(work.Body); body.HasMoreValues(document, body.MaxValues) && json.Valid(document) {
			return result{}, errBody(fmt.Sprintf("it holds more than the limit of %d values", body.MaxValues))
		}
	}
	if p.usesMessage {
		work.Message, _ = message.MarshalJSON() // failing that, $message is null
	}
	size := work.size()
	if size > p.inlineBytes {
		return runInWorker(work)
	}
	input := inputOf(work)
	ctx, cancel := context.WithTimeout(context.Background(), runTimeFor(size))
	defer cancel()
	answer := p.first(ctx, input, wantsValue)
	if !answer.Found && ctx.Err() != nil {
		return result{}, errTooSlow(size)
	}
	return answer, nil
}

// input is a message as jq's values.
type input struct {
	body, message any
	attributes    map[string]any
}

func inputOf(work task) input {
	in := input{attributes: map[string]any{}}
	var isJSON bool
	if in.body, isJSON = decode(body.Document(work.Body)); !isJSON {
		in.body = string(work.Body)
	}
	if work.Message != nil {
		in.message, _ = decode(work.Message)
	}
	for _, attribute := range work.Attributes {
		in.attributes[attribute.Name] = valueOf(attribute)
	}
	return in
}

func (p *program) first(ctx context.Context, in input, wantsValue bool) result {
	outputs := p.code.RunWithContext(ctx, in.body, in.message, in.attributes)
	for {
		value, more := outputs.Next()
		switch _, failed := value.(error); {
		case failed || !more:
			return result{}
		case value != nil && wantsValue:
			if text := textOf(value); len(text) <= MaxFieldValue {
				return result{Found: true, Text: text}
			}
			return result{Found: true, TooLong: true}
		case value != nil && value != false:
			return result{Found: true}
		}
	}
}

// decode keeps numbers as their text, so that long ids stay exact.
func decode(data []byte) (value any, ok bool) {
	if body.HasMoreValues(data, body.MaxValues) {
		return nil, false // what only begins with such a document would be built all the same
	}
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
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := gojq.Marshal(value) // it cannot fail on jq's own values
	return string(encoded)
}
