// Package search picks, groups and rewrites messages by what they hold, under any
// wrappings. It reads only the message that it is given.
//
// Neither gojq nor regexp can be held to a limit of memory, or stopped within a step. So an expression
// runs in this process only where its form and the message's size prove it cheap, and otherwise in a
// worker process, which ends at a limit and takes nothing with it.
package search

import (
	"fmt"

	"qdesk/messages/content"
)

// Query is a test of messages, safe for concurrent use. Nil matches them all.
type Query struct {
	pattern *pattern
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
		if query.pattern, err = compilePattern(grep); err != nil {
			return nil, err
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

// Test reports whether the message passes. A jq expression passes when it gives anything but false and null.
// Where the answer is no only because it failed, or the body could not be decoded, that is counted as a miss.
// An error means that there is no answer: past a limit it is Invalid.
func (q *Query) Test(body *content.Content, misses *Misses) (bool, error) {
	if q == nil {
		return true, nil
	}
	answer, err := result{Found: true}, error(nil)
	if q.pattern != nil {
		answer.Found, err = q.pattern.test(body)
	}
	if q.program != nil && answer.Found {
		answer, _, err = q.program.run(body, wantTruth)
	} else if q.program != nil && err == nil && body.Unread() == nil {
		return false, nil // the jq expression was not tried, so this says nothing of whether it can work
	}
	return answer.Found, misses.count(body, answer, err)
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

// Read gives the field's first value that is not null: a string as it is, and anything else
// as JSON. It is "" when there is none, and for a nil Field. Its errors are those of [Query.Test].
func (f *Field) Read(body *content.Content, misses *Misses) (string, error) {
	if f == nil {
		return "", nil
	}
	answer, _, err := f.program.run(body, wantField)
	if answer.TooLong {
		err = errBody(fmt.Sprintf("the expression gives more than the limit of %d KiB", maxFieldValue>>10))
	}
	return answer.Text, misses.count(body, answer, err)
}
