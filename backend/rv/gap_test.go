package rv_test

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/rv/rvtest"
)

func TestTailCountsOutagesAndTheDaemonsLosses(t *testing.T) {
	daemon := rvtest.Start(t)
	conn := daemon.Connect(t)
	tail, err := conn.Tail(t.Context(), "A")
	backendtest.Must(t, err)
	if _, err := conn.Tail(t.Context(), "_RV.ERROR.>"); err != nil {
		t.Fatal(err)
	}
	daemon.Advise(backend.ClassError, "CLIENT.SLOWCONSUMER")
	backendtest.Eventually(t, "the daemon's loss", func() bool { return tail.Gaps().Count == 1 })
	daemon.Stop()
	backendtest.Eventually(t, "the outage", func() bool { return tail.Gaps() == backend.Gaps{Count: 2, Cause: backend.ConnectionLost} })
}
