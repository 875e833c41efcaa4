package retry

import (
	"context"
	"testing"
	"testing/synctest"

	"qdesk/backend"
)

func TestAttempts(t *testing.T) {
	const recovery = 20
	for _, c := range []struct {
		policy Policy
		kind   backend.Kind
		want   int
	}{
		{Policy{}, backend.Unreachable, defaultBound},
		{Policy{Mode: NoRetry}, backend.Unreachable, 1},
		{Policy{Mode: BoundedRetry, Bound: 3}, backend.Unreachable, 3},
		{Policy{Mode: InfiniteRetry}, backend.Unreachable, recovery},
		{Policy{Mode: InfiniteRetry}, backend.Unknown, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			err := c.policy.Do(t.Context(), func(context.Context) error {
				if attempts++; attempts == recovery {
					return nil
				}
				return backend.Errorf(c.kind, "down")
			}, nil)
			if attempts != c.want || (err == nil) != (c.want == recovery) {
				t.Errorf("%+v on %s: %d attempts and %v, want %d", c.policy, c.kind, attempts, err, c.want)
			}
		})
	}
}
