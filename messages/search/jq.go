package search

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/itchyny/gojq"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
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
func (p *program) run(message backend.Message, body *content.Content, wantsValue bool) (result, error) {
	work := task{Program: p.source, Attributes: body.Attributes(message), WantsValue: wantsValue}
	if p.usesMessage {
		work.Message, _ = message.MarshalJSON() // failing that, $message is null
	}
	if !p.usesBody {
		return p.evaluate(work, nil, 0)
	}
	if body.PastLimit() {
		return result{}, errBody(body.Err.Error())
	}
	var unseen error
	if body.Tree != nil {
		tree, size, err := body.Tree.Value()
		if err != nil {
			unseen = errBody(err.Error())
		} else if answer, err := p.evaluate(work, tree, size); !answer.Failed || err != nil {
			return answer, err
		}
		if body.MQ != nil && body.MQ.Kind != "" {
			return result{}, unseen // PCF and JMS bodies are their fields alone
		}
	}
	// An expression that does not fit the fields, such as contains("x"), gets the text that they were read from.
	work.Body = body.Data
	if document := jsondoc.Trim(work.Body); jsondoc.HasMoreValues(document, jsondoc.MaxValues) && json.Valid(document) {
		return result{}, errBody(content.ErrTooManyValues.Error())
	}
	answer, err := p.evaluate(work, nil, 0)
	if answer.Found || err != nil {
		return answer, err
	}
	return answer, unseen
}

// evaluate reads a tree's value, unless that is nil, in place of the task's body.
// A worker is sent that value, so it needs to know no format.
func (p *program) evaluate(work task, tree any, treeSize int) (result, error) {
	size := work.size() + treeSize
	if size > p.inlineBytes {
		if tree != nil {
			work.Body, _ = gojq.Marshal(tree) // it cannot fail on jq's own values
		}
		return runInWorker(work)
	}
	input := inputOf(work)
	if tree != nil {
		input.body = tree
	}
	ctx, cancel := context.WithTimeout(context.Background(), runTimeFor(size))
	defer cancel()
	answer := p.first(ctx, input, work.WantsValue)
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
	in := input{body: content.Value(work.Body), attributes: map[string]any{}}
	if work.Message != nil {
		in.message, _ = jsondoc.Decode(work.Message)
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
			return result{Failed: failed}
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

func valueOf(attribute backend.Attribute) any {
	switch attribute.BaseType() {
	case backend.BinaryType:
		return base64.StdEncoding.EncodeToString(attribute.Value)
	case backend.NumberType:
		if number, ok := jsondoc.Decode(attribute.Value); ok {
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
