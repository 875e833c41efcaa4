package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"qdesk/backend"
)

const (
	networkHint = "check the network, and the context's region, endpoint, proxy and ca_file"
	unknownHint = "AWS may have done it; look before trying again"
)

// meaning is what a group of AWS's error codes tells the operator.
type meaning struct {
	kind backend.Kind
	hint string
	// stale credentials are fetched anew for the next call, and the hint names the login.
	stale bool
}

var meanings = byCode(map[string]meaning{
	"QueueDoesNotExist":                         {kind: backend.NotFound, hint: "check the name's case, the region and the account; a missing permission can look the same"},
	"NotFound":                                  {kind: backend.NotFound, hint: "check the name, the region and the account"},
	"ResourceNotFoundException":                 {kind: backend.NotFound},
	"ReceiptHandleIsInvalid MessageNotInflight": {kind: backend.NotFound, hint: "the hold has lapsed, or the receipt is not from this queue; get the message again"},

	"QueueNameExists":        {kind: backend.Invalid, hint: "the queue exists with other settings; compare with `queue inquire`, and change it with `queue set`"},
	"InvalidMessageContents": {kind: backend.Invalid, hint: encodeHint},
	"InvalidAddress":         {kind: backend.Invalid, hint: "check the queue's URL and the context's endpoint"},
	"InvalidAttributeName InvalidAttributeValue InvalidParameter InvalidParameterValue ParameterValueInvalid " +
		"MissingParameter ValidationError BatchRequestTooLong": {kind: backend.Invalid},
	"UnsupportedOperation InvalidAction": {kind: backend.Unsupported},

	"QueueDeletedRecently": {kind: backend.Failed, hint: "a deleted queue's name is free again after 60 seconds"},
	"PurgeQueueInProgress": {kind: backend.Failed, hint: "a purge takes up to 60 seconds; send nothing to the queue meanwhile"},
	"OverLimit":            {kind: backend.Failed, hint: "confirm or release held messages, or shorten the queue's policy"},
	"RequestThrottled Throttled Throttling ThrottlingException KmsThrottled KMSThrottling KMS.ThrottlingException": {kind: backend.Failed, hint: "lower the rate, then try again"},
	"TopicLimitExceeded SubscriptionLimitExceeded FilterPolicyLimitExceeded":                                       {kind: backend.Failed, hint: "remove what is unused, or ask AWS for a higher quota"},
	"EndpointDisabled PlatformApplicationDisabled":                                                                 {kind: backend.Failed, hint: "enable the target in SNS"},

	"AccessDenied AccessDeniedException AuthorizationError": {kind: backend.Denied, hint: "ask for that permission, in IAM or in the resource's policy"},
	"InvalidSecurity": {kind: backend.Denied, hint: "check that the context's endpoint uses https"},
	"ExpiredToken ExpiredTokenException InvalidClientTokenId UnrecognizedClientException InvalidAccessKeyId " +
		"SignatureDoesNotMatch InvalidSignatureException RequestExpired": {kind: backend.Denied, stale: true},
})

// unusableKey stands for the many codes that start with KMS.
var unusableKey = meaning{kind: backend.Denied, hint: "check the KMS key's state, and that you may use it for kms:Decrypt and kms:GenerateDataKey"}

func byCode(groups map[string]meaning) map[string]meaning {
	codes := map[string]meaning{}
	for group, meant := range groups {
		for code := range strings.FieldsSeq(group) {
			codes[code] = meant
		}
	}
	return codes
}

// documentedCodes turns the codes of SQS's older protocol, which it still sends, into today's.
var documentedCodes = map[string]string{"NonExistentQueue": "QueueDoesNotExist", "QueueAlreadyExists": "QueueNameExists"}

func documentedCode(code string) string {
	code = strings.TrimPrefix(code, "AWS.SimpleQueueService.")
	return cmp.Or(documentedCodes[code], code)
}

// vendorError returns AWS's code, if AWS gave one, and the reason without the SDK's wrapping.
func vendorError(err error) (code, reason string) {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		// After its first line, a signature error quotes the request with its session token.
		reason, _, _ = strings.Cut(api.ErrorMessage(), "\n")
		code = documentedCode(api.ErrorCode())
		return code, cmp.Or(reason, code)
	}
	if cause := backend.NetworkCause(err); cause != "" {
		return "", cause
	}
	if _, garbled := errors.AsType[*smithy.DeserializationError](err); garbled {
		return "", fmt.Sprintf("the answer, with HTTP status %d, is not one of AWS's", statusOf(err))
	}
	if failed, ok := errors.AsType[*smithy.OperationError](err); ok {
		return "", failed.Err.Error()
	}
	return "", err.Error()
}

// statusOf is the HTTP status of the reply, or 0.
func statusOf(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		return reply.HTTPStatusCode()
	}
	return 0
}

func isNetworkError(err error) bool {
	return errors.As(err, new(*smithyhttp.RequestSendError)) || errors.Is(err, context.DeadlineExceeded)
}

// describe sorts an error of the SDK.
func (c *conn) describe(what string, err error) *backend.Error {
	if own, ok := errors.AsType[*backend.Error](err); ok {
		return backend.Describe(fmt.Errorf("%s: %w", what, own))
	}
	if errors.Is(err, context.Canceled) {
		return backend.Errorf(backend.Failed, "%s: %w", what, context.Canceled)
	}
	code, reason := vendorError(err)
	// The text is ours, and the cause stays reachable for errors.Is.
	if permission := permissionBehind(err); permission != "" {
		err, reason = permissionError{err, permission}, "it needs "+permission+": "+reason
	}
	failure := backend.Describe(err)
	failure.Message, failure.VendorCode = what+": "+reason, code
	status := statusOf(err)
	switch {
	case c.explain(failure):
	case isNetworkError(err):
		failure.Kind, failure.Hint = backend.Unreachable, networkHint
	case status >= 500:
		failure.Kind, failure.Hint = backend.Unreachable, "the service is failing; try again shortly"
	case status == 401 || status == 403:
		failure.Kind, failure.Hint = backend.Denied, c.settings.loginHint()
	}
	return failure
}

// explain sets the kind and hint that go with the error's vendor code, if it is a known one.
func (c *conn) explain(failure *backend.Error) bool {
	meant, known := meanings[failure.VendorCode]
	if !known && strings.HasPrefix(strings.ToUpper(failure.VendorCode), "KMS") {
		meant, known = unusableKey, true
	}
	if !known {
		return false
	}
	failure.Kind, failure.Hint = meant.kind, meant.hint
	if meant.stale {
		c.credentials.Invalidate()
		failure.Hint = c.settings.loginHint()
	}
	if meant.kind == backend.NotFound {
		failure.Message += " (region " + c.region + ")"
	}
	return true
}

func invalid(format string, args ...any) *backend.Error {
	return backend.Errorf(backend.Invalid, format, args...)
}

// noMessageID is for a bare 200, which any web server can give: only an id shows that AWS has the message.
func noMessageID(r request) error {
	return backend.Errorf(backend.Unknown, "%s: the reply holds no message id", r.what).WithHint(unknownHint)
}
