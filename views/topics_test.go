package views

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

func TestUnsubscribeFromATopicsSubscriptions(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("pager", nil)
	w := newWorld(t, withContext(t, "prod", server.SettingsYAML()))
	conn, err := w.core.Conn(t.Context(), w.caller, "prod")
	check(t, err)
	_, err = conn.(backend.TopicAdmin).CreateTopic(t.Context(), "alerts", nil)
	check(t, err)
	subscriber := conn.(backend.Subscriber)
	_, err = subscriber.Subscribe(t.Context(), "alerts", backend.SubscribeOptions{Queue: "pager"})
	check(t, err)

	console := w.open(standard)
	console.Press(":")
	console.Type("ctx prod")
	console.Press("enter")
	console.WaitFor("context prod")
	console.Press("3")
	console.WaitFor(awstest.Account, awstest.Region)
	console.WaitForMatch(`▌prod +alerts`)
	console.Press("u")
	console.WaitFor("Topic subscriptions of prod/alerts (1)")
	console.Press("ctrl+d")
	console.WaitFor("topic unsubscribe · prod/alerts", "pager")
	console.Press("tab", "enter")
	console.WaitFor("Done: unsubscribed")
	left, err := subscriber.Subscriptions(t.Context(), "alerts")
	check(t, err)
	if len(left) > 0 {
		t.Errorf("still subscribed: %v", left)
	}
}
