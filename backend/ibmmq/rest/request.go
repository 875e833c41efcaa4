package rest

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"

	"qdesk/backend"
)

const (
	jsonType = "application/json"
	textType = "text/plain;charset=utf-8"

	// Version 3 came with MQ 9.2.5. Version 2 has no properties or priority, and writes ids bare.
	currentVersion = 3
	olderVersion   = 2
)

// request is a call of the API, in whichever version the server has.
type request struct {
	// what is a verb phrase for errors, such as "put a message on ORDERS".
	what         string
	method, path string
	contentType  string
	body         []byte
	// changes is set if doing it twice differs from doing it once.
	changes bool
	// once turns the retry policy off.
	once bool
	// finish adds headers and the query, which depend on the version.
	finish func(out *http.Request, version int32) error
}

type response struct {
	status int
	header http.Header
	body   []byte
}

func (r request) isMessaging() bool { return strings.HasPrefix(r.path, "/messaging/") }

func (r request) build(ctx context.Context, root string, version int32) (*http.Request, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, fmt.Sprintf("%s/ibmmq/rest/v%d%s", root, version, r.path),
		bytes.NewReader(r.body))
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%s: %w", r.what, err)
	}
	// Any value will do: a browser's cross-site request could not set the header at all.
	out.Header.Set("ibm-mq-rest-csrf-token", "qdesk")
	if r.contentType != "" {
		out.Header.Set("Content-Type", r.contentType)
	}
	if r.finish != nil {
		err = r.finish(out, version)
	}
	return out, err
}

// do returns a 2xx reply or an error. What could not be reached is tried again
// by the policy, but a change only if no server has seen it.
func (c *Client) do(ctx context.Context, r request) (*response, error) {
	var reply *response
	var failure error
	attempt := func(ctx context.Context) error {
		if reply, failure = c.negotiate(ctx, r); failure == nil && reply.status/100 != 2 {
			failure = c.refusal(r, reply)
		}
		if r.once || backend.KindOf(failure) != backend.Unreachable || (r.changes && reply != nil) {
			return nil
		}
		return failure
	}
	if err := ctx.Err(); err != nil {
		return nil, backend.Describe(fmt.Errorf("%s: %w", r.what, err))
	}
	if err := c.config.Retry.Do(ctx, attempt, nil); err != nil {
		return nil, err
	}
	return reply, failure
}

// negotiate sends the request in the server's version, which the first reply settles.
func (c *Client) negotiate(ctx context.Context, r request) (*response, error) {
	user := c.admin
	if r.isMessaging() {
		user = c.messaging
	}
	if version := c.version.Load(); version != 0 {
		return user.send(ctx, version, r)
	}
	var reply *response
	var err error
	for _, version := range []int32{currentVersion, olderVersion} {
		if reply, err = user.send(ctx, version, r); err != nil {
			return nil, err
		}
		if reply.status/100 == 2 {
			c.version.Store(version)
		}
		if problem, _ := reply.problem(); reply.status != http.StatusNotFound || problem.Reason != 0 {
			break
		}
	}
	return reply, nil
}
