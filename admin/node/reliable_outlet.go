package node

import (
	"context"
	"slices"
	"sync"

	"qdesk/backend"
)

// reliableOutlet publishes to whoever is listening, and keeps nothing.
type reliableOutlet struct {
	node               *Node
	publisher          backend.Publisher
	warnedOfAttributes *sync.Once
}

func openReliableOutlet(_ context.Context, n *Node) (outlet, error) {
	publisher, err := backend.As[backend.Publisher](n.transport, "publish")
	return reliableOutlet{n, publisher, new(sync.Once)}, err
}

func (r reliableOutlet) send(ctx context.Context, subject string, messages []backend.Message) ([]uint64, error) {
	for i, message := range messages {
		if reply, named := message.Attribute(ReplySubjectAttribute); named {
			message.Details = backend.Fields{{Name: backend.ReplyDetail, Value: backend.Text(reply)}}
		}
		r.warnOfAttributes(message)
		if _, err := r.publisher.Publish(ctx, subject, message); err != nil {
			return make([]uint64, i), err
		}
	}
	return make([]uint64, len(messages)), nil
}

// warnOfAttributes says once that the context cannot carry a message's attributes.
func (r reliableOutlet) warnOfAttributes(message backend.Message) {
	drops := backend.DropsOf(r.publisher)
	if drops.Topic&backend.AttributesPart != 0 && slices.ContainsFunc(message.Attributes, func(a backend.Attribute) bool { return a.Name != ReplySubjectAttribute }) {
		r.warnedOfAttributes.Do(func() {
			r.node.announce(backend.ClassWarn, "ATTRIBUTES.DROPPED", "messages are sent without their attributes: "+drops.Why, nil)
		})
	}
}

func (reliableOutlet) run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (reliableOutlet) report(context.Context, *Status) {}

func (reliableOutlet) close() error { return nil }
