package sink

import (
	"cmp"
	"time"

	"qdesk/backend"
	"qdesk/backend/retry"
)

// defaultPeriod is the sink's wait between two attempts.
const defaultPeriod = time.Minute

// Policy applies the sink's defaults and its rules on what goes together. What was not given is empty or nil.
func Policy(mode retry.Mode, bound *int, period *time.Duration) (retry.Policy, error) {
	policy := retry.Policy{Mode: cmp.Or(mode, retry.BoundedRetry), Period: defaultPeriod}
	if bound != nil {
		if mode != retry.BoundedRetry {
			return policy, backend.Errorf(backend.Invalid,
				"a reconnection bound needs the reconnection policy to be given as BoundedRetry")
		}
		policy.Bound = cmp.Or(*bound, 1) // a round always has one attempt
	}
	if period != nil {
		if mode == "" {
			return policy, backend.Errorf(backend.Invalid, "a period needs the reconnection policy to be given too")
		}
		policy.Period = cmp.Or(*period, time.Nanosecond) // zero would mean the default
	}
	return policy, policy.Validate()
}
