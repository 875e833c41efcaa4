package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	codes []string
	kind  backend.Kind
	hint  string
}

// staleCodes make the next call fetch its credentials anew, and the hint name the login.
var staleCodes = []string{
	"ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "UnrecognizedClientException", "InvalidAccessKeyId",
	"SignatureDoesNotMatch", "InvalidSignatureException", "RequestExpired",
}

var meanings = []meaning{
	{[]string{"QueueDoesNotExist"}, backend.NotFound,
		"check the name's case, the region and the account; a missing permission can look the same"},
	{[]string{"NotFound"}, backend.NotFound, "check the name, the region and the account"},
	{[]string{"ResourceNotFoundException"}, backend.NotFound, ""},
	{[]string{"ReceiptHandleIsInvalid", "MessageNotInflight"}, backend.NotFound,
		"the hold has lapsed, or the receipt is not from this queue; get the message again"},

	{[]string{"QueueNameExists"}, backend.Invalid,
		"the queue exists with other settings; compare with `queue inquire`, and change it with `queue set`"},
	{[]string{"InvalidMessageContents"}, backend.Invalid, encodeHint},
	{[]string{"InvalidAddress"}, backend.Invalid, "check the queue's URL and the context's endpoint"},
	{[]string{
		"InvalidAttributeName", "InvalidAttributeValue", "InvalidParameter", "InvalidParameterValue",
		"ParameterValueInvalid", "MissingParameter", "ValidationError", "BatchRequestTooLong",
	}, backend.Invalid, ""},
	{[]string{"UnsupportedOperation", "InvalidAction"}, backend.Unsupported, ""},

	{[]string{"QueueDeletedRecently"}, backend.Failed, "a deleted queue's name is free again after 60 seconds"},
	{
		[]string{"PurgeQueueInProgress"}, backend.Failed,
		"a purge takes up to 60 seconds; send nothing to the queue meanwhile",
	},
	{[]string{"OverLimit"}, backend.Failed, "confirm or release held messages, or shorten the queue's policy"},
	{[]string{
		"RequestThrottled", "Throttled", "Throttling", "ThrottlingException",
		"KmsThrottled", "KMSThrottling", "KMS.ThrottlingException",
	}, backend.Failed, "lower the rate, then try again"},
	{[]string{"TopicLimitExceeded", "SubscriptionLimitExceeded", "FilterPolicyLimitExceeded"}, backend.Failed,
		"remove what is unused, or ask AWS for a higher quota"},
	{[]string{"EndpointDisabled", "PlatformApplicationDisabled"}, backend.Failed, "enable the target in SNS"},

	{accessDeniedCodes, backend.Denied, "ask for that permission, in IAM or in the resource's policy"},
	{[]string{"InvalidSecurity"}, backend.Denied, "check that the context's endpoint uses https"},
}

// isKMSCode knows the many codes for a key that cannot be used.
func isKMSCode(code string) bool { return strings.HasPrefix(strings.ToUpper(code), "KMS") }

// documentedCodes turns the codes of SQS's older protocol, which it still sends, into today's.
var documentedCodes = map[string]string{
	"NonExistentQueue": "QueueDoesNotExist", "QueueAlreadyExists": "QueueNameExists",
}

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
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response != nil &&
		reply.Response.Response != nil {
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
	code := failure.VendorCode
	switch i := slices.IndexFunc(meanings, func(m meaning) bool { return slices.Contains(m.codes, code) }); {
	case i >= 0:
		failure.Kind, failure.Hint = meanings[i].kind, meanings[i].hint
	case slices.Contains(staleCodes, code):
		c.credentials.Invalidate()
		failure.Kind, failure.Hint = backend.Denied, c.settings.loginHint()
	case isKMSCode(code):
		failure.Kind = backend.Denied
		failure.Hint = "check the KMS key's state, and that you may use it for kms:Decrypt and kms:GenerateDataKey"
	default:
		return false
	}
	if failure.Kind == backend.NotFound {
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
