// Package search picks and groups messages by what they hold, under any
// wrappings. It reads only the message that it is given.
package search

import (
	"regexp"

	"qdesk/backend"
	"qdesk/codec/body"
)

// Query is a test of messages, safe for concurrent use. Nil matches them all.
type Query struct {
	pattern *regexp.Regexp
	program *program
}

// Compile makes the query that a message matches when it passes both the
// regular expression and the jq expression. It is nil when both are empty.
func Compile(grep, jq string) (*Query, error) {
	var query *Query
	if grep == "" && jq == "" {
		return query, nil
	}
	query = &Query{}
	var err error
	if grep != "" {
		if query.pattern, err = regexp.Compile(grep); err != nil {
			return nil, backend.Errorf(backend.Invalid, "%q is not a regular expression: %w", grep, err)
		}
	}
	if jq != "" {
		if query.program, err = compileProgram(jq); err != nil {
			return nil, err
		}
		if err := refuseAssignment(query.program.parsed); err != nil {
			return nil, err
		}
	}
	return query, nil
}

// Match reports whether the message passes. A jq expression passes when it
// gives anything but false and null; one that fails or runs too long does not.
func (q *Query) Match(message backend.Message) bool {
	if q == nil {
		return true
	}
	content := Content(message)
	if q.pattern != nil && !q.grep(message, content) {
		return false
	}
	return q.program == nil || q.program.first(message, content, func(value any) bool { return value != nil && value != false }) != nil
}

func (q *Query) grep(message backend.Message, content body.Content) bool {
	if q.pattern.Match(content.Data) || len(content.Layers) > 0 && q.pattern.Match(message.Body) {
		return true
	}
	for _, attribute := range attributesOf(message, content) {
		if q.pattern.Match(attribute.Value) || q.pattern.MatchString(attribute.Name+"="+string(attribute.Value)) {
			return true
		}
	}
	return false
}

// attributesOf lists the attributes in an SNS envelope, then the message's own.
func attributesOf(message backend.Message, content body.Content) []backend.Attribute {
	if content.Envelope == nil {
		return message.Attributes
	}
	var all []backend.Attribute
	for name, attribute := range content.Envelope.MessageAttributes {
		all = append(all, backend.Attribute{Name: name, Type: attribute.Type, Value: attribute.Bytes()})
	}
	return append(all, message.Attributes...)
}

// Field reads one value from messages, as a key to group or order them by. It
// is safe for concurrent use.
type Field struct{ program *program }

// CompileField makes the field that a jq expression gives.
func CompileField(jq string) (*Field, error) {
	compiled, err := compileProgram(jq)
	if err != nil {
		return nil, err
	}
	return &Field{compiled}, nil
}

// Of gives the field's first value that is not null: a string as it is, and
// anything else as JSON. It is "" when there is none, and for a nil Field.
func (f *Field) Of(message backend.Message) string {
	if f == nil {
		return ""
	}
	return textOf(f.program.first(message, Content(message), func(value any) bool { return value != nil }))
}
