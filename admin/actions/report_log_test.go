package actions_test

import (
	"strings"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/store"
)

func TestAReportSaysWhenAFloodHasPushedFindingsOutOfTheLog(t *testing.T) {
	t.Parallel()
	s := newShift(t, "")
	logs, err := admin.EngineAs[store.LogStore](t.Context(), s.core)
	backendtest.Must(t, err)
	// No flood pushes out an admin entry, so the log still begins before the period.
	old := backend.Entry{Time: time.Now().Add(-24 * time.Hour), Source: backend.SourceAdmin, Name: "login"}
	backendtest.Must(t, logs.AppendLog(t.Context(), []backend.Entry{old}))
	s.page("", "report", "!reaches back")
	large := backend.Entry{Time: time.Now(), Source: backend.SourceSystem, Name: "FLOOD", Summary: strings.Repeat("x", 63<<10)}
	for range 1100 {
		backendtest.Must(t, logs.AppendLog(t.Context(), []backend.Entry{large}))
	}
	s.page("", "report", "reaches back only to")
}
