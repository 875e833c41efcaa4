package mqsc

import (
	"cmp"
	"strconv"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// kindOf sorts reasons by what the operator should do next.
func kindOf(reason mq.Reason) backend.Kind {
	switch reason {
	case mq.ReasonQueueManagerNameError, mq.ReasonUnknownAliasBaseQueue, mq.ReasonUnknownObjectName,
		mq.ReasonUnknownObjectQueueManager, mq.ReasonUnknownRemoteQueueManager, mq.ReasonNoSubscription,
		mq.ReasonChlStatusNotFound, mq.ReasonNoneFound, mq.ReasonTopicStringNotFound, mq.ReasonChannelNotFound:
		return backend.NotFound
	case mq.ReasonNotAuthorized, mq.ReasonSecurityError, mq.ReasonKeyRepositoryError, mq.ReasonSSLInitializationError:
		return backend.Denied
	case mq.ReasonNoMsgAvailable:
		return backend.NoMessage
	case mq.ReasonConnectionBroken, mq.ReasonHconnError, mq.ReasonQueueManagerNotAvailable, mq.ReasonQueueManagerQuiescing,
		mq.ReasonQueueManagerStopping, mq.ReasonConnectionQuiescing, mq.ReasonConnectionStopping,
		mq.ReasonChannelNotAvailable, mq.ReasonHostNotAvailable, mq.ReasonStandbyQueueManager:
		return backend.Unreachable
	case mq.ReasonDataLengthError, mq.ReasonMsgTooBigForQueue, mq.ReasonMsgTooBigForQueueManager,
		mq.ReasonMsgTooBigForChannel,
		mq.ReasonOptionNotValidForType, mq.ReasonTopicStringError, mq.ReasonUnknownChannelName, mq.ReasonPersistentNotAllowed:
		return backend.Invalid
	}
	return backend.Failed
}

// ReasonError is the error for a reason code. what is the object or the attempt, such as "open queue A".
func ReasonError(reason mq.Reason, what string) *backend.Error {
	return backend.Errorf(kindOf(reason), "%s: %s", what, reason).WithVendorCode(strconv.Itoa(int(reason))).
		WithHint("%s", reason.Hint())
}

// MatchedNothing reports whether the failure is MQ's way of giving an empty list.
func (f Failure) MatchedNothing() bool {
	switch f.Reason {
	case mq.ReasonUnknownObjectName, mq.ReasonTopicStringError, mq.ReasonNoSubscription, mq.ReasonChlStatusNotFound,
		mq.ReasonNoneFound, mq.ReasonTopicStringNotFound, mq.ReasonChannelNotFound:
		return true
	}
	return false
}

// Err is the reply's first failure as an error, with MQ's own words, or nil.
func (r Reply) Err(what string) error {
	if len(r.Failures) == 0 {
		return nil
	}
	first := r.Failures[0]
	for _, failure := range r.Failures {
		if first.Reason == mq.ReasonCommandFailed && failure.Reason != mq.ReasonCommandFailed {
			first = failure
		}
	}
	err := ReasonError(cmp.Or(first.Reason, mq.ReasonCommandFailed), what)
	if first.Message != "" {
		err.Message += " (" + first.Message + ")"
	}
	return err
}
