package host_test

import (
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/natstest"
	"qdesk/nodes/node"
)

func (r *rig) awaitLoss(counter string) {
	r.Helper()
	backendtest.Eventually(r, "the counter "+counter, func() bool {
		status, _ := r.nodes.Status(r.Context(), "in") // the engine may still be away
		return status.Counter(counter).N > 0 && !status.LastLoss.IsZero()
	})
}

func TestAnEngineRestartIsAGap(t *testing.T) {
	for kind, settings := range everyListener() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			engine := natstest.NewEngine(t)
			r := &rig{T: t, conn: engine.Connect()}
			var err error
			r.nodes, err = node.NewClient(r.conn, nil)
			r.check(err)
			r.start("in", settings)
			if status := r.status("in"); !status.LastLoss.IsZero() || status.Counter(node.CounterGaps).Known {
				t.Errorf("a new node reports %+v", status)
			}
			engine.Restart()
			r.awaitLoss(node.CounterGaps)
			r.awaitEntry(backend.ClassError, "DATALOSS.GAP")
		})
	}
}

func TestAStuckNodeCountsWhatFindsNoRoom(t *testing.T) {
	for _, counter := range []string{node.CounterOverflowed, node.CounterLost} {
		t.Run(counter, func(t *testing.T) {
			r := newRig(t)
			if counter == node.CounterLost {
				r.trash = nil
			}
			r.down.Store(true)
			r.start("in", reliableListener())
			body := strings.Repeat("x", 8<<20)
			backendtest.Eventually(t, "the event queue to fill", func() bool {
				r.publish(body)
				return r.status("in").Counter(counter).Known
			})
			r.awaitLoss(counter)
		})
	}
}

func TestAStuckNodeLogsItsDrops(t *testing.T) {
	r := newRig(t)
	settings := reliableListener()
	settings.Context = "far"
	r.startOn(lateTails{r.conn}, "in", settings)
	for range 5 {
		r.publish(string(make([]byte, 10<<20)))
	}
	r.awaitEntry(backend.ClassError, "CLIENT.SLOWCONSUMER")
	r.awaitLoss(node.CounterDropped)
}
