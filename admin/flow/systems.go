package flow

import (
	"cmp"

	"qdesk/backend"
)

// AddQueues adds queues with their figures, and their dead-letter queues.
func (m *Map) AddQueues(queues []backend.Queue) {
	for _, queue := range queues {
		place := m.Add(ID{Queue, queue.Context, queue.Name})
		place.Depth, place.State = queue.Depth, queue.Error
		if queue.Inhibited != "" {
			place.State = queue.Inhibited + " inhibited"
		} else if queue.MaxDepth.N > 0 && queue.Depth.N >= queue.MaxDepth.N && !queue.Signs.IsCappedLog() {
			place.State = "full"
		}
		if queue.DeadLetterQueue != "" {
			m.link(place.ID, ID{Queue, queue.Context, string(queue.DeadLetterQueue)}, "dead letters")
		}
	}
}

// AddTopic adds a topic, its subscriptions and their endpoints.
func (m *Map) AddTopic(topic backend.Topic, subscriptions []backend.Subscription) {
	from := m.Add(ID{Topic, topic.Context, topic.Name}).ID
	for _, subscription := range subscriptions {
		id := ID{Subscription, topic.Context, subscription.ID}
		if subscription.Error != "" {
			id.Name += " " + subscription.Endpoint // those that are not confirmed all have one id
		}
		place := m.Add(id)
		place.State, place.label = subscription.Error, "subscription ("+subscription.Protocol+")"
		via := ""
		if subscription.Filter != "" {
			via = "filter"
		}
		m.link(from, id, via)
		if subscription.DeadLetterQueue != "" {
			m.link(id, ID{Queue, topic.Context, subscription.DeadLetterQueue}, "dead letters")
		}
		if subscription.Queue != "" {
			m.link(id, ID{Queue, topic.Context, subscription.Queue}, "")
		} else {
			m.link(id, m.outside(topic.Context, cmp.Or(subscription.Endpoint, subscription.Protocol)), "")
		}
	}
}

func (m *Map) outside(context, name string) ID {
	place := m.Add(ID{Outside, context, name})
	place.label = name
	return place.ID
}
