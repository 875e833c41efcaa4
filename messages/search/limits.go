package search

import (
	"errors"
	"time"

	"qdesk/backend"
)

// The limits of an expression. Those of a body are in packages content and jsondoc.
const (
	maxExpression  = 32 << 10  // bytes of a jq or regular expression
	maxPatternSize = 100_000   // steps of a regular expression, with its counted repeats written out
	maxMemory      = 128 << 20 // bytes that it may take on top of the message
	maxFieldValue  = 64 << 10  // bytes of what a Field gives
	// maxRunTime is how long it may work on one message, and as long again for each runTimeBytes of that.
	maxRunTime   = time.Second
	runTimeBytes = 4 << 20
)

// ErrBodyPastLimit marks a refusal that is due to one message. Any other is due to the expression or
// the machine, and is likely to come again with the next message.
var ErrBodyPastLimit = errors.New("the body cannot be searched")

func runTimeFor(size int) time.Duration { return maxRunTime * time.Duration(1+size/runTimeBytes) }

func errPastLimit(format string, args ...any) error {
	return backend.Errorf(backend.Invalid, "the expression "+format, args...).WithHint("simplify it")
}

func errTooSlow(size int) error {
	return errRunaway("ran past the limit of %s on one message", runTimeFor(size))
}

// runaway is a limit that an expression met on one message. The next may fare better.
type runaway struct{ error }

func (r runaway) Unwrap() error { return r.error }

func errRunaway(format string, args ...any) error { return runaway{errPastLimit(format, args...)} }

func errBody(why string) error {
	return backend.Errorf(backend.Invalid, "%w: %s", ErrBodyPastLimit, why)
}

func checkLength(source string) error {
	if len(source) > maxExpression {
		return errPastLimit("is longer than the limit of %d KiB", maxExpression>>10)
	}
	return nil
}
