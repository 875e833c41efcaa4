package backend

import "context"

// Lossy is a connection that cannot carry all of a message.
type Lossy interface {
	// Loses names what is lost of a message that is read or written here.
	Loses() string
}

// TextOnly is the Settings or Conn of a system whose bodies are text, and never empty.
type TextOnly interface {
	// WhyTextOnly is a clause for the operator who wants to send anything else.
	WhyTextOnly() string
}

// Relocator is a system that can move a message between two of its own queues
// in one transaction, so that it is neither lost nor repeated.
type Relocator interface {
	// Relocate takes browsed messages off one queue and puts each, as given, on
	// another. It returns one error, or nil, for each: NotFound if it is gone
	// already, Invalid if it does not fit and stays, Unknown if the commit got no answer.
	Relocate(ctx context.Context, from, to string, messages []Message) []error
}
