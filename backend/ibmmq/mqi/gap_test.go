package mqi_test

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqi"
)

func TestTailCountsAnOutage(t *testing.T) {
	r := newRig(t, mqi.Config{})
	tail, err := r.Tail(t.Context(), "news")
	r.must(err)
	defer func() { r.must(tail.Close()) }()
	r.qm.BreakConnections()
	backendtest.Eventually(t, "a gap", func() bool { return tail.Gaps() == backend.Gaps{Count: 1, Cause: backend.ConnectionLost} })
}
