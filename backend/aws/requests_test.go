package aws

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
)

func TestErrorKinds(t *testing.T) {
	for _, c := range []struct {
		answer answer
		kind   backend.Kind
		text   string
	}{
		{refusal(400, "com.amazonaws.sqs#QueueDoesNotExist", "gone"), backend.NotFound, "us-east-1"},
		{refusal(400, "AWS.SimpleQueueService.NonExistentQueue", ""), backend.NotFound, "QueueDoesNotExist"},
		{refusal(403, "AccessDenied", "sqs:PurgeQueue"), backend.Denied, "sqs:PurgeQueue"},
		{refusal(400, "KMS.DisabledException", ""), backend.Denied, "kms:Decrypt"},
		{refusal(403, "PurgeQueueInProgress", ""), backend.Failed, "60 seconds"},
		{refusal(400, "InvalidAttributeValue", "why"), backend.Invalid, "inquire queue"},
		{refusal(403, "SignatureDoesNotMatch", "no\nx-amz-security-token:hunter2"), backend.Denied, "key_id"},
		{refusal(400, "BrandNew", "why"), backend.Failed, "BrandNew"},
		{refusal(503, "ServiceUnavailable", ""), backend.Unreachable, "try again"},
		{answer{}, backend.Unreachable, "network"},
	} {
		p := script(t, func(int, wireCall) answer { return c.answer })
		s := settingsFor(p.URL)
		s.Retries = 0
		_, err := open(t, s).QueueFigures(t.Context(), p.queue("q"))
		wantError(t, err, c.kind, c.text)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the session token is in %q", err)
		}
	}
}

func TestQueueNamesFollowsEveryPage(t *testing.T) {
	p := script(t, func(_ int, call wireCall) answer {
		switch {
		case call.action == "GetQueueAttributes":
			return reply(`{"Attributes": {"ApproximateNumberOfMessages": "7"}}`)
		case call.NextToken != "":
			return reply(`{"QueueUrls": ["http://127.0.0.1/1/a"]}`)
		case call.MaxResults > 0:
			return reply(`{"QueueUrls": ["http://127.0.0.1/1/b"], "NextToken": "more"}`)
		}
		return reply(`{"QueueUrls": ["http://127.0.0.1/1/b"]}`)
	})
	c := p.open(t)
	names, err := c.QueueNames(t.Context())
	must(t, err)
	queue, err := c.QueueFigures(t.Context(), "a")
	must(t, err)
	if !slices.Equal(names, []string{"a", "b"}) || queue.Depth != backend.CountOf(7) || queue.InFlight.Known || len(p.seen()) != 3 {
		t.Errorf("names %q and %+v in %d requests", names, queue, len(p.seen()))
	}
}

func TestBadAddressesAndOptionsSendNothing(t *testing.T) {
	p := script(t, func(int, wireCall) answer { return answer{} })
	c := p.open(t)
	for address, want := range map[string]string{
		"": "not a valid queue name", "a b": "not a valid", strings.Repeat("q", 81): "1 to 80",
		"arn:aws:sqs:eu-west-1:123456789012:q":               "is in eu-west-1",
		"arn:aws:sns:us-east-1:123456789012:q":               "not an ARN of SQS",
		"https://sqs.eu-west-1.amazonaws.com/123456789012/q": "is in eu-west-1",
	} {
		wantError(t, c.PurgeQueue(t.Context(), address), backend.Invalid, want)
	}
	for option, want := range map[string]string{
		"fifo=true": "ends in .fifo", "content-dedup=true": "only for FIFO", "retention=59s": "from 1m0s", "delay=1.5s": "whole seconds",
		"visibility=13h": "12h", "max-message-size=1023": "from 1024", "policy={": "JSON", "tag=x": "KEY=VALUE",
		"max-receives=0": "from 1", "max-receives=3": "go together", "dead-letter-queue=d": "go together",
	} {
		name, value, _ := strings.Cut(option, "=")
		_, err := c.CreateQueue(t.Context(), "q", backend.Options{name: {value}})
		wantError(t, err, backend.Invalid, want)
	}
	_, err := c.CreateQueue(t.Context(), "q", backend.Options{"dead-letter-queue": {"d.fifo"}, "max-receives": {"3"}})
	wantError(t, err, backend.Invalid, "both be FIFO")
	_, err = c.Publish(t.Context(), "t", texts("\xff")[0])
	wantError(t, err, backend.Invalid, "not UTF-8")
	if calls := p.seen(); len(calls) > 0 {
		t.Errorf("sent %+v", calls)
	}
}

func TestOnlyLoweringRetentionDestroys(t *testing.T) {
	current := backend.Queue{RetentionSeconds: backend.CountOf(3600)}
	for value, want := range map[string]backend.Danger{"59m": backend.Destroy, "1h": backend.Read, "2h": backend.Read} {
		if got := new(conn).SetQueueCost(current, backend.Options{"retention": {value}}); got.Danger != want {
			t.Errorf("retention %s costs %+v, want %s", value, got, want)
		}
	}
}

func TestALostFIFOReceiveIsRepeatedAsTheSameLongPoll(t *testing.T) {
	p := script(t, func(n int, _ wireCall) answer { return []answer{{}, reply("{}")}[n] })
	_, err := p.open(t).Receive(t.Context(), p.queue("q.fifo"), backend.ReceiveOptions{Max: 1, Hold: time.Millisecond})
	must(t, err)
	first, second := p.seen()[0], p.seen()[1]
	if first.ReceiveRequestAttemptID == "" || first.ReceiveRequestAttemptID != second.ReceiveRequestAttemptID ||
		first.WaitTimeSeconds != 1 || first.VisibilityTimeout == nil || *first.VisibilityTimeout != 1 {
		t.Errorf("polled with %+v, then %+v", first, second)
	}
}

func TestALongWaitOutlastsAnEmptyPoll(t *testing.T) {
	p := script(t, func(n int, _ wireCall) answer {
		return []answer{reply("{}"), reply(`{"Messages": [{"MessageId": "m", "Body": "a", "MD5OfBody": "0cc175b9c0f1b6a831c399e269772661"}]}`)}[n]
	})
	got, err := p.open(t).Receive(t.Context(), p.queue("q"), backend.ReceiveOptions{Max: 50, Wait: time.Hour})
	must(t, err)
	if len(got) != 1 || p.seen()[1].WaitTimeSeconds != maxPollSeconds {
		t.Errorf("got %+v after %+v", got, p.seen())
	}
}

func TestReleaseSendsZeroAndExtendNever(t *testing.T) {
	p := script(t, func(_ int, call wireCall) answer {
		return reply(`{"Successful": [{"Id": "0"}], "Attributes": {"VisibilityTimeout": "45"}}`)
	})
	c := p.open(t)
	must(t, c.Release(t.Context(), p.queue("q"), []string{"r"})...)
	must(t, c.Extend(t.Context(), p.queue("q"), []string{"r"}, 0)...)
	released, extended := p.seen()[0].Entries[0].VisibilityTimeout, p.seen()[2].Entries[0].VisibilityTimeout
	if released == nil || *released != 0 || extended == nil || *extended != 45 {
		t.Errorf("released with %v and extended with %v", released, extended)
	}
}

func TestARoleThatMayNotListCanPublish(t *testing.T) {
	p := script(t, func(_ int, call wireCall) answer {
		result := map[string]string{"GetCallerIdentity": "<Arn>arn:aws-cn:iam::012345678901:user/u</Arn>", "Publish": "<MessageId>m</MessageId>"}[call.action]
		if result == "" {
			return answer{403, "<ErrorResponse><Error><Code>AuthorizationError</Code></Error></ErrorResponse>"}
		}
		return reply("<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", call.action, result)
	})
	id, err := p.open(t).Publish(t.Context(), "t", texts("x")[0])
	must(t, err)
	if to := p.seen()[2].form.Get("TopicArn"); id != "m" || to != "arn:aws-cn:sns:us-east-1:012345678901:t" {
		t.Errorf("published %q to %s", id, to)
	}
}
