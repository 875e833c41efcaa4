package aws

import (
	"context"
	"time"

	"qdesk/backend"
)

// operation is a method of an SDK client.
type operation[In, Out, Option any] func(context.Context, In, ...Option) (Out, error)

// request describes a call. Every call to AWS goes through [do] or [doCounting].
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
func do[In, Out, Option any](
	ctx context.Context, c *conn, r request, call operation[In, Out, Option], in In,
) (Out, error) {
	out, _, err := doCounting(ctx, c, r, call, in)
	return out, err
}

// doCounting is do for a send, whose caller must know what became of the attempts.
func doCounting[In, Out, Option any](
	ctx context.Context, c *conn, r request, call operation[In, Out, Option], in In, options ...Option,
) (Out, *exchange, error) {
	attempts, log := &exchange{wait: r.wait, began: time.Now()}, c.logOf(ctx)
	logValue(ctx, log, backend.LevelTrace, "request: "+r.what, in)
	out, err := call(context.WithValue(ctx, exchangeKey{}, attempts), in, options...)
	facts := []any{"took", time.Since(attempts.began), "attempts", attempts.count.Load()}
	if err == nil {
		log.Log(ctx, backend.LevelTrace, "reply: "+r.what, facts...)
		return out, attempts, nil
	}
	failure := c.describe(r.what, err)
	if r.changes && attempts.effective.Load() > 0 {
		failure.Kind, failure.Hint = backend.Unknown, unknownHint
	}
	log.Log(ctx, backend.LevelTrace, "reply: "+r.what,
		append(facts, "kind", failure.Kind, "vendor_code", failure.VendorCode)...)
	return out, attempts, failure
}

// optional leaves empty text out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
