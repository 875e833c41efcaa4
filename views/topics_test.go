package views

import (
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/aws/awstest"
)

func TestUnsubscribeFromATopicsSubscriptions(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("pager", nil)
	settings := aws.Driver.NewSettings().(*aws.Settings)
	settings.Region, settings.Endpoint = awstest.Region, server.URL
	settings.KeyID, settings.Secret = backend.Secret{Literal: "test"}, backend.Secret{Literal: "test"}
	w := newWorld(t, func(options *admin.Options) {
		options.Settings.Contexts = append(options.Settings.Contexts, config.Context{Name: "prod", Type: "aws", Connection: settings})
	})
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
	if check(t, err); len(left) > 0 {
		t.Errorf("still subscribed: %v", left)
	}
}
