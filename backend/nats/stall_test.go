//go:build unix

package nats_test

import (
	"context"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
)

// The client would block each of these calls for a minute, so that they end at all within the limit is the point.
func TestCallsEndWhileTheServerTakesNothing(t *testing.T) {
	t.Parallel()
	servers, _ := startProcesses(t)
	stalled := servers["server0"]
	conn := openCluster(t, stalled.url, 1)
	backendtest.Eventually(t, "the cluster to form", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return second(conn.CreateQueue(ctx, "q", nil)) == nil
	})
	large := backend.Message{Body: make([]byte, 1000<<10)}
	claim := must(conn.Claim(t.Context(), "q", nil, backend.ClaimOptions{}))
	must(0, stalled.Signal(syscall.SIGSTOP))

	var calls sync.WaitGroup
	run := func(call func(context.Context) error) {
		calls.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			if call(ctx) == nil {
				t.Error("a call succeeded")
			}
		})
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for range 32 { // more than the socket holds
			run(func(ctx context.Context) error { return second(conn.Publish(ctx, "NEWS", large)) })
		}
		calls.Wait()
		run(func(ctx context.Context) error { return second(conn.ListQueues(ctx)) })
		run(func(ctx context.Context) error {
			return second(conn.Send(ctx, "q", slices.Repeat([]backend.Message{large}, 9)))
		})
		run(func(ctx context.Context) error { return second(conn.Receive(ctx, "q", backend.ReceiveOptions{})) })
		run(func(ctx context.Context) error { return second(conn.NodeRecords(ctx)) })
		run(func(ctx context.Context) error { return second(conn.Request(ctx, "NEWS", large, time.Hour)) })
		run(func(ctx context.Context) error { return claim.Settle(ctx, []backend.Message{{ID: "1"}})[0] })
		calls.Wait()
		_ = conn.Close()
	}()
	select {
	case <-ended:
	case <-time.After(30 * time.Second):
		t.Error("a call outlasted its context")
	}
	must(0, stalled.Kill())
	<-ended
}
