package nats_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"qdesk/backend"
)

func countStored(outcomes []backend.Sent) (stored int64) {
	for _, sent := range outcomes {
		if sent.Err == nil {
			stored++
		}
	}
	return stored
}

func TestLoweringMaxDepthBesideASenderRemovesNothing(t *testing.T) {
	u := newQueueUser(t)
	for round := range 10 {
		name, stored := fmt.Sprint("q", round), int64(0)
		u.create(name, nil)
		var sender sync.WaitGroup
		sender.Go(func() {
			for range 20 {
				stored += countStored(must(u.conn.Send(t.Context(), name, make([]backend.Message, 50))))
			}
		})
		limit := must(u.conn.InquireQueue(t.Context(), name)).Depth.N + int64(round*25) + 1
		if _, err := u.conn.SetQueue(t.Context(), name, backend.Options{"max-depth": {strconv.FormatInt(limit, 10)}}); err != nil {
			u.refused(err, backend.Invalid, "more than a max-depth")
		}
		sender.Wait()
		if depth := must(u.conn.InquireQueue(t.Context(), name)).Depth.N; depth != stored {
			t.Fatalf("%d of %d messages are left", depth, stored)
		}
	}
}

func TestALimitNeverCutsABatchInTwo(t *testing.T) {
	u := newQueueUser(t)
	for round := range 8 {
		name, stored := fmt.Sprint("q", round), int64(0)
		u.create(name, nil)
		var sender sync.WaitGroup
		sender.Go(func() { stored = countStored(must(u.conn.Send(t.Context(), name, make([]backend.Message, 1000)))) })
		for depth := int64(0); depth == 0; {
			depth = must(u.conn.InquireQueue(t.Context(), name)).Depth.N
		}
		if _, err := u.conn.SetQueue(t.Context(), name, backend.Options{"max-depth": {"900"}}); err != nil {
			u.refused(err, backend.Invalid, "more than a max-depth")
		}
		sender.Wait()
		if depth := must(u.conn.InquireQueue(t.Context(), name)).Depth.N; depth != stored {
			t.Fatalf("the queue has %d messages, and the sender was told of %d", depth, stored)
		}
	}
}

// The state that puts leave when they pass a new limit between its check and its change.
func TestAQueueOverItsLimitKeepsAllAndCanStillBeChanged(t *testing.T) {
	t.Parallel()
	url, ctx := startLoopbackServer(t, &server.Options{}).ClientURL(), t.Context()
	u, js := queueUser{t, openCluster(t, url, 1).Conn}, jetStreamAt(t, url)
	u.create("q", nil, "a", "b", "c")
	config := must(js.Stream(ctx, must(js.StreamNameBySubject(ctx, "qdesk.queue.q")))).CachedInfo().Config
	config.MaxMsgs = 1
	must(js.UpdateStream(ctx, config))

	u.refused(must(u.conn.Send(ctx, "q", make([]backend.Message, 1)))[0].Err, backend.Failed, "is full")
	_, err := u.conn.CreateQueue(ctx, "q", backend.Options{"max-depth": {"2"}})
	u.refused(err, backend.Invalid, "other options")
	queue, err := u.conn.SetQueue(ctx, "q", backend.Options{"visibility": {"1m"}})
	if err != nil || queue.Depth.N != 3 {
		t.Errorf("%d messages are left: %v", queue.Depth.N, err)
	}
}

func TestChangesAtOnceDoNotUndoEachOther(t *testing.T) {
	u := newQueueUser(t)
	u.create("q", nil)
	for n := int64(1000); n < 1020; n++ {
		var operators sync.WaitGroup
		for option, format := range map[string]string{"retention": "%ds", "max-depth": "%d", "max-message-size": "%d"} {
			operators.Go(func() { must(u.conn.SetQueue(t.Context(), "q", backend.Options{option: {fmt.Sprintf(format, n)}})) })
		}
		operators.Wait()
		if q := must(u.conn.InquireQueue(t.Context(), "q")); q.RetentionSeconds.N != n || q.MaxDepth.N != n || q.MaxMessageSize.N != n {
			t.Fatalf("want %d for each, got %d, %d and %d", n, q.RetentionSeconds.N, q.MaxDepth.N, q.MaxMessageSize.N)
		}
	}
}

func TestTheLockOfAKilledChangeStopsNoPutAndRunsOut(t *testing.T) {
	t.Parallel()
	url, ctx := startLoopbackServer(t, &server.Options{}).ClientURL(), t.Context()
	u := queueUser{t, openCluster(t, url, 1).Conn}
	u.create("q", nil)
	const life = 300 * time.Millisecond
	locked := time.Now()
	must(u.conn.LockQueue(ctx, "q", life))

	u.must(must(u.conn.Send(ctx, "q", make([]backend.Message, 1)))[0].Err)
	must(u.conn.SetQueue(ctx, "q", backend.Options{"max-depth": {"5"}}))
	if time.Since(locked) < life {
		t.Error("the change did not wait for the lock")
	}
}
