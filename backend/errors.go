package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Kind sorts errors by what the operator should do next. Exit codes come from it.
type Kind string

// The error kinds.
const (
	Failed      Kind = "failed"
	Invalid     Kind = "invalid"     // bad usage or input; trying again cannot help
	Unsupported Kind = "unsupported" // this system has no such operation
	NotFound    Kind = "not_found"
	Denied      Kind = "denied"     // credentials, role, read-only, not confirmed
	NoMessage   Kind = "no_message" // nothing arrived within the wait
	Unreachable Kind = "unreachable"
	Partial     Kind = "partial"  // some of the work was done; the result says how much
	Unknown     Kind = "unknown"  // a change was sent and no answer came: it may have happened
	HasFindings Kind = "findings" // a check ran to its end, and found something wrong
)

// Error says what was tried, on what, why it failed and what to do next.
type Error struct {
	Kind Kind `json:"kind"`
	// Code is a documented error number for the operation, if it has one.
	Code string `json:"code"`
	// VendorCode is the system's own code, such as 2085 or QueueDoesNotExist.
	VendorCode string `json:"vendor_code"`
	Message    string `json:"message"`
	Hint       string `json:"hint"`
	// Quote continues Message with words that may quote a message. It is for the operator alone: see [Tell].
	Quote string `json:"-"`

	cause error
}

// Errorf makes an Error. As with fmt.Errorf, each %w keeps a cause.
func Errorf(kind Kind, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	cause := errors.Unwrap(err)
	if _, hasSeveral := err.(interface{ Unwrap() []error }); hasSeveral {
		cause = err
	}
	return &Error{Kind: kind, Message: err.Error(), cause: cause}
}

// AsInvalid gives its kind to an error about the operator's input, such as a codec's. nil stays nil.
func AsInvalid(err error) error {
	if err == nil {
		return nil
	}
	return Errorf(Invalid, "%w", err)
}

// WithHint sets what the operator should do next.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithQuote adds a cause that must stay out of the audit file and the shared log.
func (e *Error) WithQuote(cause error) *Error {
	e.Quote = strings.ReplaceAll(Tell(cause), "\n", "; ")
	return e
}

// Tell is an error's text with its Quote, for the operator who asked.
func Tell(err error) string {
	if quote := Describe(err).Quote; quote != "" {
		return err.Error() + ": " + quote
	}
	return err.Error()
}

// WithVendorCode sets the system's own code.
func (e *Error) WithVendorCode(code string) *Error {
	e.VendorCode = code
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Describe returns any non-nil error as a new Error: the whole text, with the
// kind, codes and hint of the outermost Error inside it.
func Describe(err error) *Error {
	described := Error{Kind: Failed}
	if inner, ok := errors.AsType[*Error](err); ok {
		described = *inner
	} else if errors.Is(err, context.DeadlineExceeded) {
		described.Kind = Unreachable
	}
	described.Message, described.cause = err.Error(), err
	return &described
}

// KindOf returns the kind of err, or "" for nil.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	}
	return Describe(err).Kind
}

// ErrorCoder is a system whose documentation numbers a failure by what the
// operator was doing, which only the core knows.
type ErrorCoder interface {
	// ErrorCode returns the Code that the failure of a command, such as "queue get", should carry.
	ErrorCode(command string, failure *Error) string
}
