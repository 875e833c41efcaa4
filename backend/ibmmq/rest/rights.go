package rest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/retry"
	"qdesk/codec/mq"
)

// permissionCodes are what a user gets whom mqweb knows, and who lacks a role or an authority.
var permissionCodes = []string{"MQWB0103E", "MQWB0108E", "MQWB0113E", "2035"}

// Bars implements [transport.Transport]. A stand-alone mqweb has no MQSC, and a context may have a
// login for messages alone.
func (c *Client) Bars(err error) bool {
	if err == nil {
		return false
	}
	code := backend.Describe(err).VendorCode
	onlyMessaging := c.config.User == "" && c.messaging != c.admin
	hasNoLogin := onlyMessaging && code == noLoginID && !errors.Is(err, retry.ErrLoginRefused)
	return slices.Contains(permissionCodes, code) || code == "HTTP 404" || hasNoLogin
}

// Look implements [transport.Transport]. The messaging API tells nothing of a queue.
func (*Client) Look(_ context.Context, name string) (backend.Fields, error) {
	return backend.Fields{{Name: "queue", Value: backend.Text(name)}}, nil
}

// TryBrowse implements [transport.Transport].
func (c *Client) TryBrowse(ctx context.Context, queue string) (isEmpty bool, _ error) {
	listed, err := c.listOrFail(ctx, queue, 1)
	return err == nil && len(listed) == 0, err
}

// TryGet implements [transport.Transport]. It asks for a message with a random id of 24 bytes.
func (c *Client) TryGet(ctx context.Context, queue string) error {
	var id mq.ID
	_, _ = rand.Read(id[:]) // it cannot fail
	_, err := c.first(ctx, http.MethodDelete, queue, selector{id: id.String()})
	return err
}

// TryPut implements [transport.Transport].
func (*Client) TryPut(context.Context, string) error { return transport.ErrUntried }

// RoleGrants implements [transport.Transport].
func (c *Client) RoleGrants(ctx context.Context) (grants []backend.Grant) {
	give := func(verdict backend.Verdict, detail string, rights ...backend.Right) {
		for _, right := range rights {
			grants = append(grants, backend.Grant{Right: right, Verdict: verdict, Detail: detail})
		}
	}
	if roles, known := c.admin.roles(ctx); known {
		// The commands of an MQWebUser, and those that pass a gateway, meet a queue manager's own authorities.
		switch isAdmin := slices.Contains(roles, "MQWebAdmin"); {
		case isAdmin && c.config.Gateway == "":
			give(backend.Allowed, "has the role MQWebAdmin", backend.MayPurge, backend.MayAdminister)
		case !isAdmin && !slices.Contains(roles, "MQWebUser"):
			give(backend.Refused, "needs the role MQWebAdmin", backend.MayPurge, backend.MayAdminister, backend.MayTail)
		}
	}
	if roles, known := c.messaging.roles(ctx); known && !slices.Contains(roles, "MQWebUser") {
		give(backend.Refused, "needs the role MQWebUser, or a messaging_user who has it",
			backend.MayBrowse, backend.MayGet, backend.MayPut, backend.MayPublish, backend.MayTail)
	}
	return grants
}

func (s *session) roles(ctx context.Context) (_ []string, known bool) {
	// Every version has this resource.
	reply, err := s.send(ctx, olderVersion, request{what: "read the roles", method: http.MethodGet, path: "/login"})
	var decoded struct {
		User []struct{ Role []string }
	}
	if err != nil || reply.status != http.StatusOK || json.Unmarshal(reply.body, &decoded) != nil ||
		len(decoded.User) != 1 {
		return nil, false
	}
	return decoded.User[0].Role, decoded.User[0].Role != nil
}
