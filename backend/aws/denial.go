package aws

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
)

var accessDeniedCodes = []string{"AccessDenied", "AccessDeniedException", "AuthorizationError"}

var namedPermission = regexp.MustCompile(`not authorized to perform: ([\w-]+:\w+)`)

// permissionError is the refusal of a login that is good, but lacks a permission.
type permissionError struct {
	error
	permission string
}

func (e permissionError) Unwrap() error { return e.error }

// missingPermission is the permission whose lack caused a failure, or "".
func missingPermission(err error) string {
	refusal, _ := errors.AsType[permissionError](err)
	return refusal.permission
}

// permissionBehind names what a refused call needs, which AWS's own words often leave out. It is "" for other failures.
func permissionBehind(err error) string {
	code, reason := vendorError(err)
	call, isCall := errors.AsType[*smithy.OperationError](err)
	byKey := isKMSCode(code) && strings.Contains(code, "AccessDenied")
	if !isCall || !byKey && !slices.Contains(accessDeniedCodes, code) {
		return ""
	}
	own := strings.ToLower(call.ServiceID) + ":" + strings.TrimSuffix(call.OperationName, "Batch")
	// One call may need several, as a tagged CreateQueue does. SQS writes its own in lower case.
	switch named := namedPermission.FindStringSubmatch(reason); {
	case named != nil && !strings.EqualFold(named[1], own):
		return named[1]
	case byKey && call.OperationName == "ReceiveMessage":
		return "kms:Decrypt"
	case byKey:
		return "kms:GenerateDataKey and kms:Decrypt"
	}
	return own
}

// refusesLookUp also knows SQS's answer to a login without sqs:GetQueueUrl, which is that the queue may not exist.
func refusesLookUp(err error) bool {
	return missingPermission(err) != "" || err != nil && strings.Contains(err.Error(), "you do not have access")
}
