package host_test

import (
	"slices"
	"testing"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/nodes/node"
)

func TestRunningNodeWritesTheAdvisoriesSelected(t *testing.T) {
	const stop, failed, silent, closed = "NODE.STOP", "DELIVERY.FAILED.A.X", "DELIVERY.NO_RESPONSE.IN", "DELIVERY.COMPLETE.A.X"
	for selection, want := range map[activity.Selection][]string{
		{Types: "NONE", Level: "ALL"}:   nil,
		{Types: "SYSTEM", Level: "ALL"}: {stop},
		{Types: "CM", Level: "ALL"}:     {closed, failed, silent},
		{Types: "ALL", Level: "ALL"}:    {closed, failed, silent, stop},
		{Types: "ALL", Level: "WARN"}:   {failed, silent},
		{Types: "ALL", Level: "ERROR"}:  {failed},
	} {
		t.Run(selection.Types+" "+selection.Level, func(t *testing.T) {
			r := newRig(t)
			settings := sender()
			settings.NoResponseEvery = time.Nanosecond
			out := r.start("out", settings)
			_, err := r.nodes.SelectAdvisories(r.Context(), "out", selection)
			r.check(err)

			messages := messagesOf("expires", "is confirmed")
			node.LimitTime(&messages[0], time.Second)
			for _, sent := range r.nodes.Send(r.Context(), "out", "A.X", messages) {
				r.check(sent.Err)
			}
			r.awaitHeld(1)
			if slices.Contains(want, silent) {
				r.awaitEntry(backend.ClassWarn, silent)
			}
			r.start("in", listener(node.ConfirmOnSuccess, ""))
			r.awaitQueue("to", "is confirmed")
			r.awaitHeld(0)
			r.check(out.Stop())

			var got []string
			for batch, err := range r.conn.ReadLog(r.Context(), store.LogQuery{}) {
				r.check(err)
				for _, entry := range batch.Entries {
					if entry.Node == "out" && slices.Contains([]string{stop, failed, silent, closed}, entry.Name) {
						got = append(got, entry.Name)
					}
				}
			}
			slices.Sort(got)
			if got = slices.Compact(got); !slices.Equal(got, want) {
				t.Errorf("logged %v, want %v", got, want)
			}
		})
	}
}
