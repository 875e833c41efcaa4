package nats_test

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

func echo(request []byte) []byte { return request }

func claimNode(t *testing.T, conn *nats.Conn, answer func([]byte) []byte) (store.NodeLease, store.NodeHost) {
	t.Helper()
	lease, err := conn.ClaimNode(t.Context(), store.NodeClaim{Name: "n", Answer: answer})
	if err != nil {
		t.Fatal(err)
	}
	record, err := conn.NodeRecord(t.Context(), "n")
	if err != nil {
		t.Fatal(err)
	}
	return lease, *record.Host
}

func TestOneOfManyClaimsWinsANode(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	var won atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		conn := engine.Connect()
		group.Go(func() {
			_, err := conn.ClaimNode(t.Context(), store.NodeClaim{Name: "n", Answer: echo})
			if err == nil {
				won.Add(1)
			} else if _, taken := errors.AsType[*store.NodeTakenError](err); !taken {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if won.Load() != 1 {
		t.Fatalf("%d claims won", won.Load())
	}
}

func TestNodeLeaseOutlivesTheEngineAndRemembersItsEnding(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	conn := engine.Connect()
	lease, host := claimNode(t, conn, echo)
	engine.Restart()
	backendtest.Eventually(t, "an answer", func() bool {
		reply, _ := conn.CallNode(t.Context(), host, []byte("hello"))
		return string(reply) == "hello"
	})
	if err := lease.Release(t.Context(), store.NodeEnding{LastError: backend.Errorf(backend.Denied, "no")}); err != nil {
		t.Fatal(err)
	}
	records, err := conn.NodeRecords(t.Context())
	if err != nil || len(records) != 1 || records[0].Host != nil || records[0].LastError.Kind != backend.Denied {
		t.Fatalf("records %+v, error %v", records, err)
	}
	if _, err := conn.CallNode(t.Context(), host, []byte("hello")); !errors.Is(err, store.ErrNoHost) {
		t.Fatalf("a call after the release: %v", err)
	}
}

func TestHostThatDiesLeavesACallUnknownAndIsTakenOver(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	dying, survivor := engine.Connect(), engine.Connect()
	_, host := claimNode(t, dying, func(request []byte) []byte {
		_ = dying.Close()
		return request
	})
	if _, err := survivor.CallNode(t.Context(), host, []byte("hello")); backend.KindOf(err) != backend.Unknown {
		t.Fatalf("the call that was in hand: %v", err)
	}
	if _, err := survivor.CallNode(t.Context(), host, []byte("hello")); !errors.Is(err, store.ErrNoHost) {
		t.Fatalf("a later call: %v", err)
	}
	if _, next := claimNode(t, survivor, echo); next.ID == host.ID {
		t.Fatal("the record still names the dead host")
	}
}

func TestNodeLeaseIsLostWithTheStore(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	lease, _ := claimNode(t, engine.Connect(), echo)
	engine.Stop()
	if err := os.RemoveAll(engine.Config.Dir); err != nil {
		t.Fatal(err)
	}
	engine.Restart()
	backendtest.Eventually(t, "the lease to be lost", func() bool {
		select {
		case <-lease.Lost():
			return true
		default:
			return false
		}
	})
}
