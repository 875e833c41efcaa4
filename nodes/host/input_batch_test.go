package host_test

import (
	"slices"
	"testing"

	"qdesk/backend"
	"qdesk/nodes/node"
)

func TestABacklogKeepsItsOrderAroundWhatIsRefused(t *testing.T) {
	r := newRig(t)
	in, bodies := listener(node.ConfirmOnSuccessAndFailure, "failed"), numbers(600)
	in.Parse = node.JSON
	r.start("out", sender())
	r.send(slices.Insert(slices.Clone(bodies), 300, "{")...)
	r.start("in", in)
	r.awaitQueue("to", bodies...)
	r.awaitQueue("failed", "{")
	r.awaitHeld(0)
	if status := r.status("in"); status.Counter(node.CounterReceived).N != 601 || status.Counter(node.CounterDelivered).N != 600 {
		t.Errorf("the counters are %v", status.Counters)
	}
}

func TestABacklogWaitsAtAFullQueueAndNothingOvertakes(t *testing.T) {
	r := newRig(t)
	_, err := r.conn.CreateQueue(t.Context(), "to", backend.Options{"max-depth": {"50"}})
	r.check(err)
	bodies := numbers(300)
	r.start("out", sender())
	r.send(bodies...)
	r.start("in", listener(node.ConfirmOnSuccess, ""))
	r.awaitRetries(1)
	r.awaitQueue("to", bodies[:50]...)
	r.awaitHeld(250)
	_, err = r.conn.SetQueue(t.Context(), "to", backend.Options{"max-depth": {"0"}})
	r.check(err)
	r.awaitQueue("to", bodies...)
}
