package nats

import (
	"context"

	"qdesk/backend"
)

// Audiences has the embedded engine's counts of subscriptions. A cluster tells an ordinary client nothing.
func (c *Conn) Audiences(ctx context.Context, subjects []string, _ string) ([]backend.Audience, error) {
	topics := make([]backend.Topic, len(subjects))
	for i, name := range subjects {
		topics[i].Name = name
	}
	c.countSubscribers(ctx, topics)
	audiences := make([]backend.Audience, len(subjects))
	for i, topic := range topics {
		if topic.Subscribers.N > 0 {
			audiences[i].Count = backend.CountOf(topic.Subscribers.N - 1)
		}
	}
	return audiences, nil
}
