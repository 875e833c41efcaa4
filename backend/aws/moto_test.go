package aws

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
)

// motoSettings point at the emulator, an independent peer, and never off this machine.
func motoSettings(t *testing.T) *Settings {
	t.Helper()
	endpoint := os.Getenv("QDESK_TEST_MOTO")
	if endpoint == "" && os.Getenv("CI") != "true" {
		t.Skip("set QDESK_TEST_MOTO to a moto_server, such as http://127.0.0.1:5000")
	}
	if parsed, ok := parseURL(endpoint, "http"); ok {
		if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && address.IsLoopback() {
			return settingsFor(endpoint)
		}
	}
	t.Fatalf("QDESK_TEST_MOTO is %q; it must be a moto_server on a loopback address", endpoint)
	return nil
}

func openMoto(t *testing.T) *conn {
	s := motoSettings(t)
	t.Parallel()
	return open(t, s)
}

func createQueue(t *testing.T, c *conn, suffix string, options backend.Options) backend.Queue {
	t.Helper()
	queue, err := c.CreateQueue(t.Context(), rand.Text()+suffix, options)
	must(t, err)
	return queue
}

func TestMotoConformance(t *testing.T) {
	s := motoSettings(t)
	t.Parallel()
	backendtest.Run(t, capabilities, backendtest.Traits{Settings: new(Settings), NamelessDeadLetters: true, Connect: func(t *testing.T) backend.Conn { return open(t, s) }})
}

func TestMotoQueueSettings(t *testing.T) {
	c := openMoto(t)
	dead := createQueue(t, c, "", nil)
	created := createQueue(t, c, "", backend.Options{
		"visibility": {"1m"}, "retention": {"2h"}, "max-message-size": {"2048"}, "delay": {"3s"}, "receive-wait": {"4s"},
		"dead-letter-queue": {dead.Name}, "max-receives": {"3"}, "tag": {"team=a=b"},
		"policy": {byteOrderMark + "{\r\n\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\"}]}\r\n"},
	})
	// Checked first, because moto forgets the policy when any other attribute is set.
	if policy := created.Details.Get("policy"); !policy.IsDocument() || !strings.Contains(policy.String(), `"Effect":"Allow"`) {
		t.Errorf("the policy is %q", policy)
	}
	_, err := c.SetQueue(t.Context(), created.Name, backend.Options{"max-receives": {"5"}, "tag": {"env=test"}})
	must(t, err)
	for _, address := range []string{created.Name, created.Details.Get("url").String(), created.Details.Get("queue_arn").String()} {
		queue, err := open(t, motoSettings(t)).InquireQueue(t.Context(), address)
		must(t, err)
		if queue.Name != created.Name || string(queue.DeadLetterQueue) != dead.Name || queue.MaxReceives.N != 5 ||
			queue.RetentionSeconds.N != 7200 || queue.MaxMessageSize.N != 2048 || !queue.Details.Get("redrive_policy").IsDocument() {
			t.Errorf("%s is %+v", address, queue)
		}
		for name, want := range map[string]string{
			"visibility_timeout": "60", "delay_seconds": "3", "receive_message_wait_time_seconds": "4",
			"tags": `{"env":"test","team":"a=b"}`, "account": "123456789012", "region": "us-east-1",
		} {
			if got := queue.Details.Get(name).String(); got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
		if made, err := time.Parse(time.RFC3339, queue.Details.Get("created_timestamp").String()); err != nil || time.Since(made).Abs() > time.Hour {
			t.Errorf("created at %s: %v", made, err)
		}
	}
	_, err = c.CreateQueue(t.Context(), created.Name, backend.Options{"visibility": {"2m"}})
	wantError(t, err, backend.Invalid, "QueueNameExists")
	cleared, err := c.SetQueue(t.Context(), created.Name, backend.Options{"dead-letter-queue": {""}})
	if err != nil || cleared.DeadLetterQueue != "" {
		t.Errorf("removing the dead-letter queue left %q: %v", cleared.DeadLetterQueue, err)
	}
}

func TestMotoKeepsEveryPartOfAMessage(t *testing.T) {
	c := openMoto(t)
	queue := createQueue(t, c, "", nil).Name
	const header = "Root=1-5759e988-bd862e3fe1be46a994272793"
	message := backend.Message{Body: []byte("x"), GroupID: "tenant", Attributes: []backend.Attribute{
		{Name: "a", Type: "Number.int", Value: []byte("7")}, {Name: "b", Type: "Binary.gz", Value: []byte{0, 0xff}},
	}, Details: backend.Fields{{Name: backend.TraceHeaderDetail, Value: backend.Text(header)}}}
	sent, err := c.Send(t.Context(), queue, []backend.Message{message})
	must(t, err)
	wantKinds(t, sent, "")
	got, err := c.Receive(t.Context(), queue, backend.ReceiveOptions{Max: 1})
	if err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].Attributes, message.Attributes) || got[0].GroupID != "tenant" ||
		got[0].Details.Get(backend.TraceHeaderDetail).String() != header || time.Since(got[0].SentAt).Abs() > time.Hour {
		t.Errorf("got %+v: %v", got, err)
	}
}

func TestMotoSizes(t *testing.T) {
	c := openMoto(t)
	small := createQueue(t, c, "", backend.Options{"max-message-size": {"1024"}}).Name
	sent, err := open(t, motoSettings(t)).Send(t.Context(), small, texts("a", strings.Repeat("b", 2000), "c"))
	must(t, err)
	wantKinds(t, sent, "", backend.Invalid, "")
	if queue, err := c.QueueFigures(t.Context(), small); err != nil || queue.Depth.N != 2 {
		t.Errorf("depth %d, want 2: %v", queue.Depth.N, err)
	}
	sent, err = c.Send(t.Context(), createQueue(t, c, "", nil).Name, slices.Repeat(texts(strings.Repeat("x", 200_000)), 6))
	must(t, err)
	wantKinds(t, sent, make([]backend.Kind, 6)...)
}

func TestMotoFIFOOrder(t *testing.T) {
	c := openMoto(t)
	queue := createQueue(t, c, fifoSuffix, backend.Options{"content-dedup": {"true"}})
	if queue.Details.Get("content_based_deduplication") != backend.Bool(true) {
		t.Errorf("created %+v", queue)
	}
	var messages []backend.Message
	for i := range 12 {
		messages = append(messages, backend.Message{Body: fmt.Append(nil, i), GroupID: "g", DedupID: fmt.Sprint(i)})
	}
	_, err := c.Send(t.Context(), queue.Name, messages)
	must(t, err)
	for _, want := range messages {
		got, err := c.Receive(t.Context(), queue.Name, backend.ReceiveOptions{Max: 1})
		if err != nil || !queue.FIFO || len(got) != 1 || string(got[0].Body) != string(want.Body) || got[0].Sequence == "" {
			t.Fatalf("got %+v, want %s: %v", got, want.Body, err)
		}
		must(t, c.Confirm(t.Context(), queue.Name, []string{got[0].Receipt})...)
	}
}

func TestMotoTopicsArePaged(t *testing.T) {
	s := motoSettings(t)
	t.Parallel()
	s.Region = "eu-west-1" // so that the other tests' lists stay short
	c, prefix := open(t, s), rand.Text()
	for i := range 101 {
		_, err := c.CreateTopic(t.Context(), fmt.Sprint(prefix, i), nil)
		must(t, err)
	}
	topics, err := c.ListTopics(t.Context())
	must(t, err)
	if own := slices.DeleteFunc(topics, func(topic backend.Topic) bool { return !strings.HasPrefix(topic.Name, prefix) }); len(own) != 101 {
		t.Errorf("listed %d of 101 topics", len(own))
	}
}

func TestMotoFIFOTopic(t *testing.T) {
	c := openMoto(t)
	topic, err := c.CreateTopic(t.Context(), rand.Text()+fifoSuffix, backend.Options{"display-name": {"007"}, "tag": {"k=v"}})
	must(t, err)
	if topic.Details.Get("fifo_topic") != backend.Bool(true) || topic.Details.Get("tags").String() != `{"k":"v"}` {
		t.Errorf("created %+v", topic)
	}
	id, err := open(t, motoSettings(t)).Publish(t.Context(), topic.Name, backend.Message{Body: []byte("x"), GroupID: "g", DedupID: "d"})
	if err != nil || id == "" {
		t.Errorf("published %q: %v", id, err)
	}
	_, err = c.Publish(t.Context(), "missing", texts("x")[0])
	wantError(t, err, backend.NotFound, "NotFound")
}

func TestMotoAssumedRole(t *testing.T) {
	s := motoSettings(t)
	s.RoleARN = "arn:aws:iam::012345678901:role/oncall"
	theirs := createQueue(t, open(t, s), "", nil)
	if account := theirs.Details.Get("account").String(); account != "012345678901" {
		t.Errorf("the role made a queue in account %q", account)
	}
}

func TestMotoTryingRightsChangesNothing(t *testing.T) {
	c := openMoto(t)
	queue := createQueue(t, c, "", nil)
	must(t, errorOf(c.Send(t.Context(), queue.Name, texts("stays"))), errorOf(c.TryRights(t.Context(), queue.Name)))
	after, err := c.InquireQueue(t.Context(), queue.Name)
	if err != nil || after.Depth.N != 1 || after.InFlight.N+after.Delayed.N != 0 {
		t.Errorf("afterwards: %+v, %v", after, err)
	}
}
