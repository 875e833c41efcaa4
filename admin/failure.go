package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
)

// plainly has the operator's words for those of Go and of the clients' libraries.
var plainly = strings.NewReplacer(
	"context deadline exceeded", "no answer in time", "context canceled", "interrupted", "nats: timeout",
	"no answer in time", "nats: ", "",
)

// failure says which command an error belongs to and, where a system was silent or away, which one that is.
func (c *Call) failure(err error, reached []string) error {
	if err == nil {
		return nil
	}
	described := backend.Describe(fmt.Errorf("%s: %w", c.Action.Command, err))
	if coder, ok := c.Core.CurrentConn(c.Context).(backend.ErrorCoder); ok {
		described.Code = coder.ErrorCode(c.Action.Command, described)
	}
	if described.Kind == backend.NotFound {
		described.Hint = c.hintAtMissing(described)
	}
	timedOut := errors.Is(err, context.DeadlineExceeded)
	if described.Hint == "" && timedOut {
		described.Hint = "check the connection, or raise --timeout"
	}
	described.Message = plainly.Replace(described.Message)
	if timedOut || wentUnanswered(err) {
		described.Message += c.addresses(reached)
	}
	return described
}

// wentUnanswered looks under a kind such as Partial, which says how far a call came and not why.
func wentUnanswered(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if kind := backend.KindOf(err); kind == backend.Unreachable || kind == backend.Unknown {
			return true
		}
	}
	return false
}

// addresses is such as " (prod: eu-west-1)".
func (c *Call) addresses(contexts []string) string {
	if len(contexts) == 0 {
		contexts = append([]string{c.Context}, c.Args[toContext]...)
	}
	var places []string
	for _, name := range contexts {
		if settings, err := c.Core.Context(c.Caller, name); err == nil {
			if place := name + ": " + settings.Connection.Address(); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	if len(places) == 0 {
		return ""
	}
	return " (" + strings.Join(places, "; ") + ")"
}
