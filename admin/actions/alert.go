package actions

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"qdesk/admin"
	"qdesk/admin/alerts"
	"qdesk/admin/config"
	"qdesk/backend"
)

type webhookAnswer struct {
	Webhook  string        `json:"webhook"`
	Format   alerts.Format `json:"format"`
	Accepted bool          `json:"accepted"`
	Status   backend.Count `json:"status"`
	Answer   string        `json:"answer"`
}

var webhookAnswerLayout = admin.Layout[webhookAnswer]{
	{Title: "WEBHOOK", Cell: func(a webhookAnswer) string { return a.Webhook }},
	{Title: "FORMAT", Cell: func(a webhookAnswer) string { return string(a.Format) }},
	{Title: "ACCEPTED", Cell: func(a webhookAnswer) string { return strconv.FormatBool(a.Accepted) }},
	{Title: "ANSWER", Cell: func(a webhookAnswer) string { return a.Answer }},
}

var alertTest = &admin.Action{
	Command: "alert test", Summary: "Send a test alert to each webhook, and say what it answered", Global: true,
	Help:     "It may page somebody, so it counts as a change to the local context. Each webhook is tried once.",
	Examples: []string{"alert test", "alert test -o json"},
	Plan:     planAlertTest,
}

func planAlertTest(_ context.Context, call *admin.Call) (admin.Plan, error) {
	webhooks := call.Core.Settings().Alerts
	return admin.Plan{
		Targets: []admin.Target{{Context: config.Local, Object: "alerts", Danger: backend.Write}},
		Effect:  "send a test alert to " + admin.Plural(len(webhooks), "webhook"),
		Run:     func(ctx context.Context) error { return testWebhooks(ctx, call, webhooks) },
	}, nil
}

func testWebhooks(ctx context.Context, call *admin.Call, webhooks []alerts.Webhook) error {
	if len(webhooks) == 0 {
		return backend.Errorf(backend.NotFound, "the settings have no alerts").
			WithHint("add one, such as alerts: [{webhook_env: PAGER_URL}]")
	}
	answers := make([]webhookAnswer, len(webhooks))
	var sending sync.WaitGroup
	for i, webhook := range webhooks {
		sending.Go(func() {
			answer := webhook.SendTest(ctx, call.Caller.User)
			status := backend.Count{N: int64(answer.Status), Known: answer.Status != 0}
			answers[i] = webhookAnswer{
				webhook.Label(), cmp.Or(webhook.Format, alerts.JSON), answer.Accepted, status, answer.Text,
			}
		})
	}
	sending.Wait()
	if err := call.Show(webhookAnswerLayout.List(answers)); err != nil {
		return err
	}
	failed := len(slices.DeleteFunc(slices.Clone(answers), func(a webhookAnswer) bool { return a.Accepted }))
	switch failed {
	case 0:
		call.Report("accepted by " + admin.Plural(len(answers), "webhook"))
		return nil
	case len(answers):
		return backend.Errorf(backend.Failed, "no webhook accepted it")
	}
	return backend.Errorf(backend.Partial, "%d of %d webhooks did not accept it", failed, len(answers))
}
