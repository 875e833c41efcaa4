package feed

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
)

func TestWatchersShareOnePollerAndKeepStaleRows(t *testing.T) {
	pool := NewPool()
	t.Cleanup(pool.Close)
	var polls atomic.Int32
	flaky := Query[int]{Key: "flaky", Context: "test", Interval: time.Hour, Fetch: func(context.Context, Poll) ([]int, error) {
		if polls.Add(1) > 1 {
			return nil, backend.Errorf(backend.Unreachable, "down")
		}
		return []int{7}, nil
	}}
	hung := Query[int]{Key: "hung", Context: "prod", Interval: time.Hour, Fetch: func(ctx context.Context, _ Poll) ([]int, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	first, second := Follow(t.Context(), pool, hung, flaky), Follow(t.Context(), pool, flaky)
	backendtest.Eventually(t, "rows beside a hung context", func() bool { return len(first.Snapshots()[1].Rows) == 1 })
	first.Refresh()
	backendtest.Eventually(t, "the failure", func() bool { return second.Snapshots()[0].Err != nil })
	if stale := second.Snapshots()[0]; polls.Load() != 2 || len(stale.Rows) != 1 || stale.At.IsZero() || !first.Snapshots()[0].Loading() {
		t.Errorf("%d polls, snapshot %+v", polls.Load(), stale)
	}
}
