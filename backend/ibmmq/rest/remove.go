package rest

import (
	"context"
	"net/http"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
)

// Remove deletes each message by its id.
func (c *Client) Remove(ctx context.Context, queue string, messages []backend.Message) []error {
	ids := make([]string, len(messages))
	for i, message := range messages {
		ids[i] = message.ID
	}
	return c.remove(ctx, queue, ids)
}

func (c *Client) remove(ctx context.Context, queue string, ids []string) []error {
	errs := make([]error, len(ids))
	for i, id := range ids {
		if i > 0 && isOutage(errs[i-1]) {
			errs[i] = transport.NotTried(errs[i-1])
			continue
		}
		removed, err := c.byID(ctx, http.MethodDelete, queue, id)
		if err == nil && removed == nil {
			err = backend.Errorf(backend.NotFound, "message %s is no longer on %s", id, queue).
				WithHint("it expired or another reader took it, which REST cannot prevent")
		}
		errs[i] = err
	}
	return errs
}

// isOutage reports whether the rest of a batch would only wait to fail in the same way.
func isOutage(err error) bool {
	return slices.Contains([]backend.Kind{backend.Unreachable, backend.Unknown, backend.Denied}, backend.KindOf(err))
}
