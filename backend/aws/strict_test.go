package aws

import (
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

func strictSettings(server *awstest.Server) *Settings {
	s := settingsFor(server.URL)
	s.Region = awstest.Region
	return s
}

const capabilities = `Definer QueueInquirer QueueNamer QueueAdmin Sender Receiver DeadLetterer Redriver MetricReader AgeReader
	TopicLister TopicAdmin TopicSetter Publisher NotificationSender Subscriber Tailer LossCounter TailSweeper
	AccountHolder AccountFinder ErrorCoder Clock Featured RightsTester`

func TestStrictConformance(t *testing.T) {
	t.Parallel()
	s := strictSettings(awstest.Start(t))
	backendtest.Run(t, capabilities, backendtest.Traits{Settings: new(Settings), Connect: func(t *testing.T) backend.Conn { return open(t, s) }})
}

func TestStrictFIFOSurvivesLostRepliesAndFailedEntries(t *testing.T) {
	t.Parallel()
	const queue = "orders.fifo"
	server := awstest.Start(t)
	server.CreateQueue(queue, nil)
	server.Seed(queue, 3)
	server.Inject(awstest.Nth("ReceiveMessage", 1, awstest.LoseReply()))
	server.Inject(awstest.Nth("DeleteMessageBatch", 1, awstest.FailEntries(1)))
	c := open(t, strictSettings(server))
	held, err := c.Receive(t.Context(), queue, backend.ReceiveOptions{Max: 2, Hold: time.Hour})
	if err != nil || len(held) != 2 || held[0].ReceiveCount.N != 1 {
		t.Fatalf("got %v, %v", held, err)
	}
	must(t, c.Confirm(t.Context(), queue, []string{held[0].Receipt, held[1].Receipt})...)
	if left := server.Bodies(queue); !slices.Equal(left, []string{"m3"}) || server.Requests("DeleteMessageBatch") != 2 {
		t.Fatalf("%v are left after %d deletes", left, server.Requests("DeleteMessageBatch"))
	}

	held, err = c.Receive(t.Context(), queue, backend.ReceiveOptions{Hold: time.Minute})
	must(t, err)
	server.Advance(time.Minute)
	wantError(t, c.Confirm(t.Context(), queue, []string{held[0].Receipt})[0], backend.NotFound, "hold has lapsed")
	must(t, c.PurgeQueue(t.Context(), queue))
	wantError(t, c.PurgeQueue(t.Context(), queue), backend.Failed, "PurgeQueueInProgress")
}

func TestStrictFanOut(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateTopic("news", nil)
	for queue, settings := range map[string]map[string]string{
		"wrapped": nil, "raw": {"RawMessageDelivery": "true"}, "filtered": {"FilterPolicy": `{"kind": ["other"]}`},
	} {
		server.CreateQueue(queue, nil)
		server.Subscribe("news", queue, settings)
	}
	_, err := open(t, strictSettings(server)).Publish(t.Context(), "news", texts("hello")[0])
	must(t, err)
	raw, wrapped, filtered := server.Bodies("raw"), server.Bodies("wrapped"), server.Bodies("filtered")
	if !slices.Equal(raw, []string{"hello"}) || len(wrapped) != 1 || !strings.Contains(wrapped[0], `"Message":"hello"`) || filtered != nil {
		t.Errorf("raw %q, wrapped %q, filtered %q", raw, wrapped, filtered)
	}
}
