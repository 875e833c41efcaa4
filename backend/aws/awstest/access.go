package awstest

import (
	"net/http"
	"slices"
	"strings"
)

// Code is the only MFA code that is accepted.
const Code = "246810"

// Allow limits an access key to permissions such as sqs:SendMessage, on every resource. Other keys may do everything.
func (s *Server) Allow(keyID string, permissions ...string) {
	defer s.lock()()
	s.allowed[keyID] = permissions
}

// authorize refuses in AWS's barest words, which name no permission.
func (s *Server) authorize(keyID string, wire protocol) error {
	defer s.lock()()
	service := "sns:"
	if _, isSQS := wire.(sqsRequest); isSQS {
		service = "sqs:"
	} else if wire.op() == "AssumeRole" {
		service = "sts:"
	}
	allowed, limited := s.allowed[keyID]
	switch {
	case !limited, wire.op() == "GetCallerIdentity",
		slices.Contains(allowed, service+strings.TrimSuffix(wire.op(), "Batch")):
		return nil
	case wire.op() == "GetQueueUrl":
		return refuse("QueueDoesNotExist", "The specified queue does not exist or you do not have access to it.")
	case service == "sns:":
		return &apiError{http.StatusForbidden, "AuthorizationError", "Access is denied."}
	}
	return &apiError{http.StatusForbidden, "AccessDenied", "Access to the resource is denied."}
}
