package flow

import (
	"testing"

	"qdesk/backend"
)

func TestASubscriptionFeedsItsDeadLetterQueue(t *testing.T) {
	m := New()
	m.AddTopic(backend.Topic{Name: "t"}, []backend.Subscription{{ID: "s", Queue: "orders", DeadLetterQueue: "sub-dlq"}})
	if via := m.feeds[ID{Kind: Subscription, Name: "s"}][ID{Kind: Queue, Name: "sub-dlq"}]; via != "dead letters" {
		t.Errorf("the edge is %q", via)
	}
}
