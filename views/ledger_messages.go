package views

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/ui"
)

// heldLimit is how many of a ledger's messages one look reads.
const heldLimit = 200

// heldBinding opens the Messages view on what a ledger holds for a subject, or for one of its listeners.
func (c *console) heldBinding(nodeName string, line *ledgerLine) ui.Binding {
	subject, first := line.Subject, line.SeqnoLastSent-line.held()+1
	action := &admin.Action{Command: "held messages", Label: "messages", Summary: "Read the messages held", Key: enterKey, Look: true}
	action.Plan = func(_ context.Context, call *admin.Call) (admin.Plan, error) {
		run := func(ctx context.Context) error {
			client, err := call.Core.Nodes(ctx, call.Caller)
			if err != nil {
				return err
			}
			var messages []backend.Message
			for message, err := range client.Held(ctx, nodeName, certified.Range{Subject: subject, First: first}) {
				if err != nil {
					return err
				}
				if len(messages) == heldLimit {
					call.Notef("these are the oldest %d; the ledger holds more", heldLimit)
					break
				}
				messages = append(messages, message)
			}
			return call.Show(admin.Layout[backend.Message]{}.List(messages))
		}
		return admin.Plan{Targets: call.Target(nodeName+" "+subject, backend.Read), Effect: "read the ledger", Run: run}, nil
	}
	return c.bind(action, object{context: config.Local})
}
