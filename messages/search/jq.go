package search

import (
	"context"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/itchyny/gojq"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

var variables = gojq.WithVariables([]string{"$message", "$attributes", untypedVariable})

// program is a jq expression. Compiled with no options but its variables, it
// has an empty environment, and neither inputs nor modules.
type program struct {
	source string
	parsed *gojq.Query
	code   *gojq.Code
	// exact is the same with our own arithmetic and comparisons.
	exact func() (*gojq.Code, error)
	// usesMessage spares the other expressions a second copy of each message.
	usesMessage bool
	usesBody    bool
	// fields, unless nil, are all that it can read of an object.
	fields []string
	// unwraps says that it opens wrapped strings itself, and literals are the strings that it quotes.
	unwraps  bool
	literals []string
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
		code, err = gojq.Compile(parsed, variables)
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%q is not a jq expression: %w", source, err).
			WithHint(`write it like .status == "failed" or $attributes.region == "eu"`)
	}
	p := &program{
		source: source, parsed: parsed, code: code, inlineBytes: inlineBytes(source, parsed),
		exact:       sync.OnceValues(func() (*gojq.Code, error) { return compileExact(source) }),
		usesMessage: strings.Contains(source, "$message"),
	}
	fields, known := fieldsRead(parsed)
	p.usesBody = !known || len(fields) > 0
	if known {
		p.fields = fields
	}
	everyNode(reflect.ValueOf(parsed), func(node any) bool {
		switch node := node.(type) {
		case *gojq.String:
			p.literals = append(p.literals, node.Str)
		case *gojq.Term:
			p.unwraps = p.unwraps || node.Format == "@base64d" || node.Func != nil && node.Func.Name == "fromjson"
		}
		return true
	})
	return p, nil
}

// run gives the expression the body as the screen shows it and, if it fails on that, more plainly.
// It returns the answer with the view that gave it, or else the first failure.
func (p *program) run(body *content.Content, wants want) (result, content.View, error) {
	work := task{Program: p.source, Attributes: body.Attributes(), Wants: wants}
	if p.usesMessage {
		work.Message, _ = body.Message().MarshalJSON() // failing that, $message is null
	}
	if !p.usesBody && wants != wantBody {
		answer, err := p.evaluate(work)
		return answer, content.View{}, err
	}
	shown, err := body.Shown()
	if err != nil {
		return result{}, shown, errBody(err.Error())
	}
	views := append([]content.View{shown}, body.Plainer()...)
	if len(views) > 1 && (p.unwraps && body.Format() == content.JSON || slices.ContainsFunc(p.literals, body.IsStored)) {
		slices.Reverse(views) // it is written for the text as stored
	}
	var first result
	for i, view := range views {
		work.Body = view
		answer, err := p.evaluate(work)
		if answer.Failure == "" || err != nil {
			return answer, view, err
		}
		if i == 0 {
			first = answer
		}
	}
	return first, shown, nil
}

// evaluate sends a worker the view, so it needs to know no format.
func (p *program) evaluate(work task) (result, error) {
	size := work.size()
	if size > p.inlineBytes {
		return runInWorker(work)
	}
	ctx, cancel := context.WithTimeout(context.Background(), runTimeFor(size))
	defer cancel()
	answer := p.first(ctx, p.inputOf(work), work.Wants)
	if !answer.Found && ctx.Err() != nil {
		return result{}, errTooSlow(size)
	}
	return answer, nil
}

// input is a message as jq's values.
type input struct {
	body, message any
	attributes    map[string]any
	untyped       bool
}

func (p *program) inputOf(work task) input {
	in := input{attributes: map[string]any{}, untyped: work.Body.Untyped}
	isPart := false
	if p.fields != nil && !work.Body.IsText {
		in.body, isPart = jsondoc.DecodeFields(jsondoc.Trim(work.Body.Data), p.fields)
	}
	if !isPart {
		in.body = work.Body.Value()
	}
	if work.Message != nil {
		in.message, _ = jsondoc.Decode(work.Message)
	}
	for _, attribute := range work.Attributes {
		in.attributes[attribute.Name] = valueOf(attribute)
	}
	return in
}

func (p *program) first(ctx context.Context, in input, wants want) result {
	code := p.code
	if wants == wantBody || in.untyped {
		var err error
		if code, err = p.exact(); err != nil {
			return failure(err)
		}
	}
	outputs := code.RunWithContext(ctx, in.body, in.message, in.attributes, in.untyped)
	if wants == wantBody {
		return onlyOutput(outputs)
	}
	for {
		value, more := outputs.Next()
		switch err, failed := value.(error); {
		case failed:
			return failure(err)
		case !more:
			return result{}
		case value != nil && wants == wantField:
			if text := textOf(value); len(text) <= maxFieldValue {
				return result{Found: true, Text: text}
			}
			return result{Found: true, TooLong: true}
		case value != nil && value != false:
			return result{Found: true}
		}
	}
}

func failure(err error) result { return result{Failure: fmt.Sprintf("%.300s", err)} }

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
