package rest

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

const (
	nativeHint = "use a context with channel and connection, in the native build (make build-mq)"
	doubtHint  = "it may have been done: look before trying again"
	urlHint    = "check that url leads to mqweb, and that no proxy or sign-on page answers in its place"

	notTextID        = "MQWB0309E"
	unknownManagerID = "MQWB0009E"
	noLoginID        = "MQWB0104E"
	noContactID      = "MQWB0004E"
)

// problem is one item of mqweb's error reply.
type problem struct {
	// IBM documents messageId, and servers send msgId.
	ID           string    `json:"msgId"`
	DocumentedID string    `json:"messageId"`
	Message      string    `json:"message"`
	Action       string    `json:"action"`
	Reason       mq.Reason `json:"reasonCode"`
}

func (r *response) problem() (problem, bool) {
	var envelope struct {
		Error []problem `json:"error"`
	}
	if r.status/100 == 2 || json.Unmarshal(r.body, &envelope) != nil || len(envelope.Error) == 0 {
		return problem{}, false
	}
	first := envelope.Error[0]
	first.ID = cmp.Or(first.ID, first.DocumentedID)
	return first, true
}

type advice struct {
	kind backend.Kind
	hint string
}

var adviceByID = map[string]advice{
	"MQWB0100E": {
		backend.Failed, "qdesk sends the header ibm-mq-rest-csrf-token: let it through the proxy in front of mqweb",
	},
	"MQWB0120E": {backend.Invalid, "this mqweb does not know an attribute: run the command at the MQSC prompt"},
	"MQWB0302E": {backend.Invalid, "change the property or descriptor value that it names, or " + nativeHint},
	noLoginID:   {backend.Denied, "set user and password_env, or cert_file and key_file"},
	"MQWB0108E": {backend.Denied, "give the user the role MQWebAdmin, MQWebAdminRO or MQWebUser in mqwebuser.xml"},
	"MQWB0113E": {backend.Denied, "the role MQWebAdminRO only reads: log in as a user with MQWebAdmin"},
	"MQWB0103E": {
		backend.Denied,
		"grant the user authority on the object (setmqaut); the queue manager's error log says which is missing",
	},
	unknownManagerID: {backend.NotFound, "check queue_manager, whose case matters; one on another host needs gateway"},
	noContactID: {
		backend.Unreachable, "check that the queue manager runs; in a Native HA group, point url at the active instance",
	},
	notTextID: {backend.Unsupported, "REST reads only text messages: " + nativeHint},
}

var adviceByStatus = map[int]advice{
	http.StatusBadRequest:   {backend.Invalid, ""},
	http.StatusUnauthorized: {backend.Denied, "check user and password, or cert_file and key_file"},
	http.StatusForbidden:    {backend.Denied, "check the user's role in mqwebuser.xml, and the rules of any proxy"},
	http.StatusNotFound: {backend.Failed,
		"check url; a stand-alone mqweb has no MQSC, and messaging can be switched off (mqRestMessagingEnabled)"},
	http.StatusProxyAuthRequired:     {backend.Denied, "put the proxy's login in HTTPS_PROXY, or the server in NO_PROXY"},
	http.StatusRequestEntityTooLarge: {backend.Invalid, "raise the size limit of the proxy in front of mqweb"},
	http.StatusBadGateway:            {backend.Unreachable, "a proxy cannot reach mqweb: check that it runs (dspmqweb)"},
	http.StatusServiceUnavailable: {
		backend.Unreachable, "check that the queue manager (dspmq) and mqweb (dspmqweb) run",
	},
	http.StatusGatewayTimeout: {
		backend.Unreachable, "a proxy gave up waiting for mqweb: check that it runs (dspmqweb)",
	},
}

// refusal explains a reply that is not 2xx.
func (c *Client) refusal(r request, reply *response) *backend.Error {
	p, fromMQ := reply.problem()
	if !fromMQ {
		return c.strangeReply(r, reply)
	}
	known := cmp.Or(adviceByID[p.ID], adviceByStatus[reply.status])
	failure := &backend.Error{
		Kind: cmp.Or(known.kind, backend.Failed), VendorCode: p.ID, Message: r.what, Hint: cmp.Or(known.hint, p.Action),
	}
	if p.Reason != 0 {
		failure = mqsc.ReasonError(p.Reason, r.what)
		if own, found := adviceByID[p.ID]; found && (p.ID != noContactID || failure.Kind == backend.Failed) {
			failure.Kind, failure.Hint = own.kind, own.hint
		}
	}
	failure.Message += ": " + clip(p.Message)
	switch {
	case r.changes &&
		(p.Reason == mq.ReasonConnectionBroken || (p.Reason == 0 && reply.status == http.StatusInternalServerError)):
		failure.Kind, failure.Hint = backend.Unknown, doubtHint
	case !r.isMessaging():
	case p.Reason == 0 && reply.status == http.StatusForbidden:
		failure.Hint = "messaging needs the role MQWebUser, which the admin roles do not include: set messaging_user and messaging_password_env"
	case reply.status == http.StatusUnauthorized && c.messaging != c.admin:
		failure.Hint = "check messaging_user and messaging_password"
	case p.ID == unknownManagerID && c.config.Gateway != "":
		failure.Hint = "a gateway carries commands but not messages: point url at the queue manager's own mqweb"
	}
	return failure
}

// strangeReply explains a reply that is not in mqweb's form, such as a proxy's page.
func (c *Client) strangeReply(r request, reply *response) *backend.Error {
	known := adviceByStatus[reply.status]
	failure := backend.Errorf(cmp.Or(known.kind, backend.Failed), "%s: %s answered HTTP %d %s%s",
		r.what, c.root, reply.status, http.StatusText(reply.status), reply.gist())
	failure.VendorCode, failure.Hint = fmt.Sprintf("HTTP %d", reply.status), cmp.Or(known.hint, urlHint)
	switch class := reply.status / 100; {
	case class == 3:
		failure.Hint = "qdesk follows no redirect, so that credentials go nowhere else: " + urlHint
	case r.changes && (class == 2 || class == 5):
		failure.Kind, failure.Hint = backend.Unknown, doubtHint+"; "+failure.Hint
	}
	return failure
}

var pageTitle = regexp.MustCompile(`(?is)<(?:title|h1)[^>]*>([^<]+)<`)

// gist says what a strange reply holds, without quoting a body that could be a message.
func (r *response) gist() string {
	start := r.body[:min(len(r.body), 8<<10)]
	if target, err := url.Parse(r.header.Get("Location")); err == nil && r.status/100 == 3 {
		return ", to " + clip(target.Host+target.Path)
	}
	if title := pageTitle.FindSubmatch(start); title != nil {
		return fmt.Sprintf(" with a web page, %q", clip(html.UnescapeString(string(title[1]))))
	}
	if len(start) > 0 {
		return " with something other than an mqweb reply"
	}
	return ""
}

// clip makes one short line of a server's text.
func clip(text string) string { return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " ")) }

// transportError explains a request that got no whole reply.
func (c *Client) transportError(r request, err error, connected bool) *backend.Error {
	plain := backend.NetworkCause(err)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	fail := func(kind backend.Kind, cause, hint string) *backend.Error {
		failure := backend.Errorf(kind, "%s: %s %s: %w", r.what, cause, c.root, err).WithHint("%s", hint)
		if plain != "" && (kind == backend.Unknown || kind == backend.Unreachable) {
			failure.Message = r.what + ": " + plain
		}
		return failure
	}
	operation, _ := errors.AsType[*net.OpError](err)
	switch untrusted := distrust(err); {
	case untrusted != nil:
		err = untrusted
		return fail(backend.Denied, "cannot trust the certificate of", untrusted.Hint)
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)) && !connected:
		return fail(backend.Invalid, "there is no TLS at",
			"check the port in url: mqweb usually has https on 9443 and http on 9080")
	case operation != nil && operation.Op == "remote error" &&
		(!connected || strings.Contains(err.Error(), "certificate")):
		return fail(backend.Denied, "TLS was refused by", "set cert_file and key_file to a certificate that mqweb trusts")
	case r.changes && connected:
		return fail(backend.Unknown, "no answer came from", doubtHint)
	case errors.As(err, new(*http.MaxBytesError)):
		return fail(backend.Failed, fmt.Sprintf("over %d MiB came from", maxReplySize>>20), urlHint)
	case errors.Is(err, context.Canceled):
		return fail(backend.Failed, "stopped waiting for", "")
	}
	return fail(backend.Unreachable, "cannot reach", "check url and the network, and that mqweb runs (dspmqweb)")
}
