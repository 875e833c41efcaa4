package aws

import (
	"context"
	"time"

	"qdesk/backend"
)

// operation is a method of an SDK client.
type operation[In, Out, Option any] func(context.Context, In, ...Option) (Out, error)

// request describes a call. Every call to AWS goes through [do].
type request struct {
	// what is the start of an error: a verb and its object.
	what string
	// changes marks a call whose outcome is unknown when no clear answer comes.
	changes bool
	// wait is the length of a long poll.
	wait time.Duration
}

func reading(verb, object string) request { return request{what: verb + " " + object} }

func changing(verb, object string) request { return request{what: verb + " " + object, changes: true} }

// do calls the operation, with retries, and reports failure as a *backend.Error.
func do[In, Out, Option any](ctx context.Context, c *conn, r request, call operation[In, Out, Option], in In) (Out, error) {
	attempts, log := &exchange{wait: r.wait}, c.logOf(ctx)
	logValue(ctx, log, backend.LevelTrace, "request: "+r.what, in)
	began := time.Now()
	out, err := call(context.WithValue(ctx, exchangeKey{}, attempts), in)
	if err == nil {
		log.Log(ctx, backend.LevelTrace, "reply: "+r.what, "took", time.Since(began), "attempts", attempts.count.Load())
		return out, nil
	}
	failure := c.describe(r.what, err)
	if r.changes && attempts.inDoubt.Load() {
		failure.Kind, failure.Hint = backend.Unknown, unknownHint
	}
	log.Log(ctx, backend.LevelTrace, "reply: "+r.what, "took", time.Since(began), "attempts", attempts.count.Load(), "kind", failure.Kind, "vendor_code", failure.VendorCode)
	return out, failure
}

// optional leaves empty text out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
