package rest

import (
	"context"
	"net/http"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/mqmsg"
)

// wanted names one browsed message.
type wanted struct {
	selector
	digest string
}

func (w wanted) is(message *backend.Message) bool { return mqmsg.Digest(*message) == w.digest }

// Remove deletes the very messages that were browsed.
func (c *Client) Remove(ctx context.Context, queue string, messages []backend.Message) []error {
	all := make([]wanted, len(messages))
	for i, message := range messages {
		all[i] = wanted{selector{message.ID, correlationOf(message.Details)}, mqmsg.Digest(message)}
	}
	return c.removeAll(ctx, queue, all)
}

func (c *Client) removeAll(ctx context.Context, queue string, all []wanted) []error {
	errs := make([]error, len(all))
	for i, w := range all {
		if i > 0 && isOutage(errs[i-1]) {
			errs[i] = transport.NotTried(errs[i-1])
		} else {
			errs[i] = c.remove(ctx, queue, w)
		}
	}
	return errs
}

// remove looks before it deletes, since a delete takes the first message with the id, whichever that is.
func (c *Client) remove(ctx context.Context, queue string, w wanted) error {
	if w.digest == "" {
		return backend.Errorf(backend.Invalid, "%.60q is not a receipt", w.id).
			WithHint("give the whole receipt that queue get printed")
	}
	by := selector{id: w.id}
	found, err := c.first(ctx, http.MethodGet, queue, by)
	isOther := func() bool { return isNotText(err) || found != nil && !w.is(found) }
	if isOther() && w.correlation != "" {
		by = w.selector
		found, err = c.first(ctx, http.MethodGet, queue, by)
	}
	if found != nil && !isOther() {
		if found, err = c.first(ctx, http.MethodDelete, queue, by); found != nil && isOther() {
			return c.putBack(ctx, queue, *found)
		}
	}
	switch {
	case isOther():
		return backend.Errorf(backend.Invalid,
			"message %s was not removed from %s: another with its id comes first", w.id, queue).
			WithHint("REST reaches only the first: remove that one, or %s", nativeHint)
	case err == nil && found == nil:
		return backend.Errorf(backend.NotFound, "message %s is no longer on %s", w.id, queue).
			WithHint("it expired or another reader took it, which REST cannot prevent")
	}
	return err
}

// putBack returns a message that came to the front between the look and the delete. No cancel stops it.
func (c *Client) putBack(ctx context.Context, queue string, taken backend.Message) error {
	ctx, cancel := backend.Tidying(ctx, cleanUpTimeout)
	defer cancel()
	const mishap = "message %s was not removed from %s: the delete took another with its id, which "
	sent, err := c.Send(ctx, queue, []backend.Message{taken})
	if err == nil {
		err = sent[0].Err
	}
	if err != nil {
		return backend.Errorf(backend.Unknown, mishap+"could not be put back: %w", taken.ID, queue, err).
			WithHint("have its sender send it again")
	}
	return backend.Errorf(backend.Invalid, mishap+"was put back as %s", taken.ID, queue, sent[0].ID)
}

// isOutage reports whether the rest of a batch would only wait to fail in the same way.
func isOutage(err error) bool {
	return slices.Contains([]backend.Kind{backend.Unreachable, backend.Unknown, backend.Denied}, backend.KindOf(err))
}
