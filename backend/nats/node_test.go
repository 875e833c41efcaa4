package nats_test

import (
	"os"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

func claimNode(t *testing.T, conn *nats.Conn) (store.NodeLease, store.NodeHost) {
	lease := must(conn.ClaimNode(t.Context(), store.NodeClaim{Name: "n", Answer: func(request []byte) []byte { return request }}))
	return lease, *must(conn.NodeRecord(t.Context(), "n")).Host
}

func TestNodeLeaseOutlivesTheEngineAndRemembersItsEnding(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	conn := engine.Connect()
	lease, host := claimNode(t, conn)
	engine.Restart()
	backendtest.Eventually(t, "an answer", func() bool {
		reply, _ := conn.CallNode(t.Context(), host, []byte("hello"))
		return string(reply) == "hello"
	})
	backendtest.Must(t, lease.Release(t.Context(), store.NodeEnding{LastError: backend.Errorf(backend.Denied, "no")}))
	records, err := conn.NodeRecords(t.Context())
	if err != nil || len(records) != 1 || records[0].Host != nil || records[0].LastError.Kind != backend.Denied {
		t.Fatalf("records %+v, error %v", records, err)
	}
}

func TestNodeLeaseIsLostWithTheStore(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	lease, _ := claimNode(t, engine.Connect())
	engine.Stop()
	backendtest.Must(t, os.RemoveAll(engine.Config.Dir))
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
