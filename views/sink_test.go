package views

import (
	"testing"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/node"
	"qdesk/ui"
)

func TestASinksMetricsAreLiveInTheNodesView(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(o *admin.Options) {
		o.Settings.Nodes = map[string]node.Settings{"readings": {
			Kind: node.Sink, ConnectionDocument: sampleDocument, Connection: "plant", Access: "readings",
			From: &node.FromQueue{Queue: "rows"}, To: &node.Destination{Queue: "readings"},
		}}
	})
	_, err := w.core.HostNode(t.Context(), w.caller, "readings")
	check(t, err)
	console := w.open(ui.Size{Width: 200, Height: 24})
	console.Press("4")
	console.WaitForMatch(`readings +sink +running.*nTruncatedInserts 0`)
	_, err = engineAs[backend.Sender](w).Send(t.Context(), "rows", []backend.Message{{Body: []byte("1,cold store,-18")}})
	check(t, err)
	console.WaitFor("nConnectionAttempts 1 · nFailedInserts 0 · nTruncatedInserts 1")
}
