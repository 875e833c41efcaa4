package views

import (
	"testing"

	"qdesk/admin"
	"qdesk/nodes/node"
)

func TestMembersOfADistributedQueueAreOneKeyAway(t *testing.T) {
	t.Parallel()
	settings := node.Settings{Kind: node.Input, Subject: "ORDERS.>", Delivery: node.DistributedQueue, CMName: "BILLING", To: &node.Destination{Queue: "billing"}}
	w := newWorld(t, func(o *admin.Options) {
		o.Settings.Nodes = map[string]node.Settings{"billing-1": settings, "billing-2": settings}
	})
	for _, name := range []string{"billing-1", "billing-2"} {
		hosted, err := w.core.HostNode(t.Context(), w.caller, name)
		check(t, err)
		t.Cleanup(func() { check(t, hosted.Stop()) })
	}
	console := w.open(standard)
	console.Press("4")
	console.WaitForMatch(`billing-1 +input +running`)
	console.Press("m")
	console.WaitForMatch(`(?s)billing-1 +scheduler.*billing-2 +worker`)
}
