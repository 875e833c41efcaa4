package rest_test

import (
	"fmt"
	"slices"
	"testing"

	"qdesk/backend/backendtest"
)

func TestATailWhoseQueueFilledUpHasAGap(t *testing.T) {
	server := start(t)
	tail, err := connect(t, server).Tail(t.Context(), "a")
	backendtest.Must(t, err)
	queue := server.Manager.RunText("DISPLAY QLOCAL(QDESK.TAIL.*)").Rows[0].Get("queue").String()
	server.Manager.PutText(t, queue, slices.Repeat([]string{"x"}, 2000)...)
	want(t, "gaps while there is room", tail.Gaps().Count, 0)
	server.Manager.Must(t, fmt.Sprintf("ALTER QLOCAL('%s') MAXDEPTH(200)", queue))
	backendtest.Eventually(t, "a gap", func() bool { return tail.Gaps().Count == 1 })
}
