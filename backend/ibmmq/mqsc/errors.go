package mqsc

import (
	"cmp"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// The reasons that administration acts on.
const (
	UnknownObject  mq.Reason = 2085
	NoSubscription mq.Reason = 2428
	AlreadyExists  mq.Reason = 4001

	notAuthorized   mq.Reason = 2035
	objectInUse     mq.Reason = 2042
	queueNotEmpty   mq.Reason = 2055
	objectDamaged   mq.Reason = 2101
	commandFailed   mq.Reason = 3008
	noChannelStatus mq.Reason = 3065
	channelNotFound mq.Reason = 4032
)

// kindOf sorts reasons by what the operator should do next.
func kindOf(reason mq.Reason) backend.Kind {
	switch reason {
	case 2058, 2082, UnknownObject, 2086, 2087, NoSubscription, noChannelStatus, 3200, 3308, channelNotFound:
		return backend.NotFound
	case notAuthorized, 2063, 2381, 2393:
		return backend.Denied
	case 2033:
		return backend.NoMessage
	case 2009, 2018, 2059, 2161, 2162, 2202, 2203, 2537, 2538, 2543:
		return backend.Unreachable
	case 2010, 2030, 2031, 2045, 2218, 2425, 2540:
		return backend.Invalid
	}
	return backend.Failed
}

// ReasonError is the error for a reason code. what is the object or the attempt, such as "open queue A".
func ReasonError(reason mq.Reason, what string) *backend.Error {
	code := strconv.Itoa(int(reason))
	return backend.Errorf(kindOf(reason), "%s: %s", what, strings.TrimSpace(code+" "+reason.Name())).
		WithVendorCode(code).WithHint("%s", reason.Hint())
}

// MatchedNothing reports whether the failure is MQ's way of giving an empty list.
func (f Failure) MatchedNothing() bool {
	switch f.Reason {
	case UnknownObject, 2425, NoSubscription, noChannelStatus, 3200, 3308, channelNotFound:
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
		if first.Reason == commandFailed && failure.Reason != commandFailed {
			first = failure
		}
	}
	err := ReasonError(cmp.Or(first.Reason, commandFailed), what)
	if first.Message != "" {
		err.Message += " (" + first.Message + ")"
	}
	return err
}
