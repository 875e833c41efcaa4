package host

import (
	"context"
	"slices"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// reliableOutlet publishes to whoever is listening, and keeps nothing.
type reliableOutlet struct {
	publisher backend.Publisher
	narrows   *narrows
}

func openReliableOutlet(_ context.Context, n *Node) (outlet, error) {
	publisher, err := backend.As[backend.Publisher](n.transport, "publish")
	drops := backend.FeaturesOf(publisher).Drops
	return reliableOutlet{
		publisher, &narrows{node: n, place: "sent on " + n.settings.ContextName(), drops: drops.Topic, why: drops.Why},
	}, err
}

func (r reliableOutlet) send(ctx context.Context, messages []certified.Outgoing) ([]uint64, error) {
	for i, outgoing := range messages {
		message := outgoing.Message
		if reply, named := message.Attribute(node.ReplySubjectAttribute); named {
			message.Details = append(slices.Clone(message.Details), backend.Field{
				Name: backend.ReplyDetail, Value: backend.Text(reply),
			})
		}
		if _, err := r.publisher.Publish(ctx, outgoing.Subject, message); err != nil {
			return make([]uint64, i), err
		}
		message.Attributes = node.Without(message.Attributes, node.ReplySubjectAttribute) // it went as the reply subject
		r.narrows.pass(message)
	}
	return make([]uint64, len(messages)), nil
}

func (reliableOutlet) run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (reliableOutlet) report(context.Context, *node.Status) {}

func (reliableOutlet) close() error { return nil }
