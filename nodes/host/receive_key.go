package host

import (
	"context"
	"fmt"

	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/nodes/node"
)

// readKey reads a message as its queue's format says, if an expression needs it. It waits for a converter
// that is in trouble, since a message without its key could overtake another, unless `failure` can take the message.
func (r *receiver) readKey(ctx context.Context, message backend.Message) (*content.Content, string, error) {
	if r.key == nil && r.bundleID == nil {
		return nil, "", nil
	}
	movesOn := r.failure != nil && r.node.settings.ConfirmMode() != node.ConfirmOnSuccess
	for attempts := 1; ; attempts++ {
		body := r.node.reader().Read(message)
		trouble := node.ConverterTrouble(body.Fits())
		if trouble == nil || r.key == nil {
			r.reading.succeeded()
			key, err := r.evaluate("sequence_key", r.key, body)
			return body, key, err
		}
		if movesOn && attempts >= attemptsBeforeFailure ||
			!r.reading.failed(ctx, fmt.Errorf("read message %s: %w", message.ID, trouble)) {
			r.reading.reset()
			return body, "", trouble
		}
	}
}

// evaluate counts and warns where an expression fails, and leaves it to the default. Its error is a limit that was met.
func (r *receiver) evaluate(name string, expression *search.Field, body *content.Content) (string, error) {
	var misses search.Misses
	value, err := expression.Read(body, &misses)
	why := misses.Summary()
	if why == "" {
		return value, err
	}
	// Misses take a limit for one more failure. Without them it is an error.
	if value, err = expression.Read(body, nil); err == nil && value == "" {
		r.expressionFailures.Add(1)
		r.warn("EXPRESSION.FAILED", fmt.Sprintf("message %s gets the default %s: %s", body.Message().ID, name, why), nil)
	}
	return value, err
}
