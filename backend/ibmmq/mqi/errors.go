package mqi

import (
	"errors"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

// brokenReasons say that a connection is of no more use: broken, closed, interrupted, or being shut down.
var brokenReasons = []mq.Reason{
	mq.ReasonConnectionBroken, mq.ReasonHconnError, mq.ReasonCallInterrupted, mq.ReasonReconnectFailed,
	mq.ReasonQueueManagerNotAvailable, mq.ReasonQueueManagerQuiescing, mq.ReasonQueueManagerStopping,
	mq.ReasonConnectionQuiescing, mq.ReasonConnectionStopping, mq.ReasonConnectionError,
}

// connectError tells a 2035 that keeps the login out from one that is about an object.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

func isConnecting(err error) bool { return errors.As(err, new(connectError)) }

func isWarning(err error) bool {
	failure, ok := errors.AsType[*verbs.Error](err)
	return ok && failure.Warning
}

func isBroken(err error) bool { return slices.Contains(brokenReasons, verbs.ReasonOf(err)) }

func isNoMessage(err error) bool { return verbs.ReasonOf(err) == mq.ReasonNoMsgAvailable }

// isTaken reports that the message under the cursor went to another reader.
func isTaken(err error) bool {
	return isNoMessage(err) || verbs.ReasonOf(err) == mq.ReasonNoMsgUnderCursor
}

// explain describes the failure of a step that changed nothing. What is a verb phrase.
func explain(err error, what string) error {
	if _, explained := errors.AsType[*backend.Error](err); explained || err == nil {
		return err
	}
	failure := backend.Describe(backend.Errorf(backend.KindOf(err), "%s: %w", what, err))
	if reason := verbs.ReasonOf(err); reason != 0 {
		failure = mqsc.ReasonError(reason, what)
	}
	if isBroken(err) || errors.Is(err, errEnded) {
		failure.Kind = backend.Unreachable
	}
	return failure
}

// explainChange describes the failure of a put or a commit, which is Unknown if no answer came.
func explainChange(err error, what string) error {
	if _, unanswered := errors.AsType[unansweredError](err); unanswered {
		return unknownOutcome(explain(err, what))
	}
	return explain(err, what)
}

func unknownOutcome(err error) error {
	return backend.Errorf(backend.Unknown, "%w; it may have been done all the same", err).
		WithVendorCode(backend.Describe(err).VendorCode).WithHint("look before trying again")
}
