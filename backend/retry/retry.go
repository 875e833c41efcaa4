// Package retry says when a connection may be tried again: by the reconnection policy that
// IBM MQ contexts and the sink share, and after a password was refused.
package retry

import (
	"cmp"
	"context"
	"time"

	"qdesk/backend"
)

// Mode says how often a connection is tried.
type Mode string

// The modes, under IBM's names.
const (
	NoRetry       Mode = "NoRetry"
	BoundedRetry  Mode = "BoundedRetry"
	InfiniteRetry Mode = "InfiniteRetry"
)

// What a policy uses where it says nothing.
const (
	defaultBound  = 5
	defaultPeriod = time.Second
)

// Policy says how a connection is tried again. The zero Policy is BoundedRetry with the defaults.
type Policy struct {
	// Mode is NoRetry, BoundedRetry or InfiniteRetry.
	// Default: `BoundedRetry`
	Mode Mode `yaml:"reconnection_policy"`
	// Bound counts all the attempts of BoundedRetry, the first included.
	// Default: `5`
	Bound int `yaml:"reconnection_bound"`
	// Period is the wait between two attempts.
	// Default: `1s`
	Period time.Duration `yaml:"period"`
}

// Validate checks the keys against each other.
func (p Policy) Validate() error {
	switch mode := cmp.Or(p.Mode, BoundedRetry); {
	case mode != NoRetry && mode != BoundedRetry && mode != InfiniteRetry:
		return backend.Errorf(backend.Invalid,
			"reconnection_policy must be NoRetry, BoundedRetry or InfiniteRetry, not %q", p.Mode)
	case p.Bound < 0 || p.Period < 0:
		return backend.Errorf(backend.Invalid, "reconnection_bound and period cannot be negative")
	case p.Bound > 0 && mode != BoundedRetry:
		return backend.Errorf(backend.Invalid, "reconnection_bound is for BoundedRetry, and the policy is %s", mode)
	}
	return nil
}

type onceKey struct{}

// Once returns a context under which every policy makes a single attempt. It is
// for a caller with a policy of its own, which a connection's would multiply.
func Once(ctx context.Context) context.Context { return context.WithValue(ctx, onceKey{}, true) }

// Do calls attempt until it succeeds, fails with a kind other than Unreachable,
// or the policy or the context ends. It returns the last attempt's error.
// onRetry, which may be nil, hears before each wait how many attempts have failed.
func (p Policy) Do(
	ctx context.Context, attempt func(context.Context) error, onRetry func(failed int, err error),
) error {
	for failed := 1; ; failed++ {
		err := attempt(ctx)
		if backend.KindOf(err) != backend.Unreachable || !p.allowsAfter(failed) || ctx.Err() != nil ||
			ctx.Value(onceKey{}) != nil {
			return err
		}
		if onRetry != nil {
			onRetry(failed, err)
		}
		if backend.Pause(ctx, cmp.Or(p.Period, defaultPeriod)) != nil {
			return err
		}
	}
}

func (p Policy) allowsAfter(failed int) bool {
	return p.Mode == InfiniteRetry || p.Mode != NoRetry && failed < cmp.Or(p.Bound, defaultBound)
}
