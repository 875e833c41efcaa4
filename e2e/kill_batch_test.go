package e2e

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

// TestKillInsideABatch kills the engine while it has a batch staged, or just after. Each batch must be there whole or not
// at all, and every one that was acknowledged must be there. QDESK_KILL_ROUNDS and QDESK_KILL_SEED vary it.
func TestKillInsideABatch(t *testing.T) {
	t.Parallel()
	const size = 300
	rounds, random := envNumber(t, "QDESK_KILL_ROUNDS", 6), rand.New(rand.NewPCG(envNumber(t, "QDESK_KILL_SEED", 1), 2))
	dir := config.InHome(natstest.Dir(t)).Engine()
	conn, err := nats.OpenLocal(t.Context(), engine.Config{Dir: dir}, true, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close(), engine.Stop(dir)) })
	_, err = conn.CreateQueue(t.Context(), "q", nil)
	must(t, err)
	staged := func() bool {
		batches, _ := filepath.Glob(filepath.Join(dir, "jetstream", "*", "streams", "*", "batches", "*")) // only a bad pattern fails
		return len(batches) > 0
	}

	var inside, doubtful, kept int
	for range rounds {
		sending, stop := context.WithCancel(t.Context())
		outcomes := make(chan []error)
		go func() { outcomes <- sendBatches(sending, conn, size) }()
		for !staged() {
			time.Sleep(100 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond)))) // chooses the point of death
		pid, _ := engine.PID(dir)
		process, err := os.FindProcess(pid)
		must(t, err, process.Kill())
		if staged() {
			inside++
		}
		backendtest.Eventually(t, "a new engine", func() bool {
			next, running := engine.PID(dir)
			return running && next != pid
		})
		stop()
		errs := <-outcomes

		stored := map[int]int{}
		next := 0
		for message, err := range conn.Browse(t.Context(), "q") {
			must(t, err)
			n, _ := strconv.Atoi(string(message.Body))
			if n < next {
				t.Fatalf("message %d came again, or late", n)
			}
			next = n + 1
			stored[n/size]++
		}
		for batch, err := range errs {
			switch count := stored[batch]; {
			case err == nil && count == size, err != nil && count == 0:
			case backend.KindOf(err) == backend.Unknown && count == size:
				kept++
			default:
				t.Fatalf("of batch %d, whose outcome was %v, %d messages are stored", batch, err, count)
			}
			if backend.KindOf(err) == backend.Unknown {
				doubtful++
			}
		}
		must(t, conn.PurgeQueue(t.Context(), "q"))
	}
	if inside == 0 {
		t.Errorf("none of %d kills fell inside a batch", rounds)
	}
	t.Logf("%d of %d kills fell inside a batch; %d batches were in doubt, of which %d were stored", inside, rounds, doubtful, kept)
}

// sendBatches sends numbered messages until ctx ends, and returns the outcome of each batch.
func sendBatches(ctx context.Context, conn *nats.Conn, size int) (outcomes []error) {
	for ctx.Err() == nil {
		messages := make([]backend.Message, size)
		for i := range messages {
			messages[i].Body = []byte(strconv.Itoa(len(outcomes)*size + i))
		}
		sent, err := conn.Send(context.WithoutCancel(ctx), "q", messages)
		for _, outcome := range sent {
			if err == nil || backend.KindOf(outcome.Err) == backend.Unknown {
				err = cmp.Or(outcome.Err, err)
			}
		}
		outcomes = append(outcomes, err)
	}
	return outcomes
}
