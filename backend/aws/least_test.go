package aws

import (
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

// documentedRows reads the manual's table of permissions, by each row's first two words.
func documentedRows(t *testing.T) map[string][]string {
	manual, err := os.ReadFile("../../docs/aws.md")
	must(t, err)
	_, table, _ := strings.Cut(strings.ReplaceAll(string(manual), "\r", ""), "| To | Allow |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	rows, permission := map[string][]string{}, regexp.MustCompile("`(\\w+:)?(\\w+)`")
	for line := range strings.Lines(table) {
		cells, service := strings.Split(line, "|"), ""
		words := strings.Fields(strings.ReplaceAll(cells[1], ",", ""))
		name := strings.Join(words[:min(2, len(words))], "-")
		for _, match := range permission.FindAllStringSubmatch(cells[2], -1) {
			if match[1] != "" {
				service = match[1]
			}
			rows[name] = append(rows[name], service+match[2])
		}
	}
	return rows
}

func loginWith(t *testing.T, server *awstest.Server, keyID string, permissions ...string) *conn {
	server.Allow(keyID, permissions...)
	s := strictSettings(server)
	s.KeyID.Literal = keyID
	return open(t, s)
}

// divided does each thing with the login of its own row. The embedded one may only look.
type divided struct {
	looking
	backend.Sender
	backend.Receiver
	backend.QueueAdmin
	backend.Redriver
	backend.Publisher
	backend.Tailer
	backend.TailSweeper
	backend.TopicAdmin
	getter, subscriber *conn
}

// looking lies a level deeper than the other rows, whose methods therefore win.
type looking struct{ *conn }

func (d divided) Confirm(ctx context.Context, queue string, receipts []string) []error {
	return d.getter.Confirm(ctx, queue, receipts)
}

func (d divided) Subscribe(ctx context.Context, topic string, options backend.SubscribeOptions) (backend.Subscription, error) {
	return d.subscriber.Subscribe(ctx, topic, options)
}

func (d divided) Unsubscribe(ctx context.Context, id string) error {
	return d.subscriber.Unsubscribe(ctx, id)
}

func divide(t *testing.T, server *awstest.Server, rows map[string][]string) divided {
	unused := maps.Clone(rows)
	delete(unused, "Ages-and") // the server has no CloudWatch
	as := func(row string) *conn {
		delete(unused, row)
		return loginWith(t, server, row, rows[row]...)
	}
	d := divided{
		looking: looking{as("Look")}, Sender: as("Put-load"), Receiver: as("Browse-dump"), getter: as("Get-receive"),
		QueueAdmin: as("Change-queues"), Redriver: as("Redrive-with"), Publisher: as("Publish"), subscriber: as("Subscribe-a"),
		Tailer: as("Tail"), TailSweeper: as("Sweep"), TopicAdmin: as("Change-topics"),
	}
	if len(unused) > 0 {
		t.Fatalf("no login has the rows %v", unused)
	}
	return d
}

func TestConformanceWithLeastPermissions(t *testing.T) {
	t.Parallel()
	server, rows := awstest.Start(t), documentedRows(t)
	connect := func(t *testing.T) backend.Conn { return divide(t, server, rows) }
	backendtest.Run(t, capabilities, backendtest.Traits{Settings: new(Settings), Connect: connect})
}

func TestNativeRedriveAndSweepWithLeastPermissions(t *testing.T) {
	t.Parallel()
	server, ctx := awstest.Start(t), t.Context()
	d := divide(t, server, documentedRows(t))
	server.CreateQueue("dead", nil)
	server.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dead", 3)})
	server.Seed("dead", 500)
	handle, err := d.StartRedrive(ctx, "dead", backend.RedriveOptions{Destination: "orders", Rate: 1})
	must(t, err, errorOf(d.LatestRedrive(ctx, "dead")), d.CancelRedrive(ctx, "dead", handle))

	server.CreateTopic("news", nil)
	opened, err := d.Tail(ctx, "news")
	must(t, err)
	crashed := opened.(*tail)
	crashed.endLease(nil)
	must(t, crashed.lock.Close(), d.SweepTail(ctx, crashed.name))
	if traces, err := d.Tails(ctx); err != nil || len(traces) > 0 || slices.Contains(server.Queues(), crashed.name) {
		t.Errorf("after a sweep: %v, %v", traces, err)
	}
}

func TestARefusalNamesThePermission(t *testing.T) {
	t.Parallel()
	server, ctx := awstest.Start(t), t.Context()
	server.CreateQueue("orders", nil)
	c := loginWith(t, server, "nobody")
	for permission, err := range map[string]error{
		"sqs:ListQueues":              errorOf(c.QueueNames(ctx)),
		"sqs:GetQueueAttributes":      errorOf(c.InquireQueue(ctx, "orders")),
		"sqs:SendMessage":             errorOf(c.Send(ctx, "orders", texts("a", "b"))),
		"sqs:DeleteMessage":           c.Confirm(ctx, "orders", []string{"r"})[0],
		"sqs:ChangeMessageVisibility": c.Release(ctx, "orders", []string{"r"})[0],
		"sns:Publish":                 errorOf(c.Publish(ctx, "news", texts("a")[0])),
	} {
		wantError(t, err, backend.Denied, "needs "+permission+":")
	}
	server.Inject(awstest.Always(awstest.AnyOp, awstest.Fail(400, "KMS.AccessDeniedException")))
	wantError(t, errorOf(c.Receive(ctx, "orders", backend.ReceiveOptions{})), backend.Denied, "needs kms:Decrypt:")
	wantError(t, errorOf(c.Send(ctx, "orders", texts("a"))), backend.Denied, "needs kms:GenerateDataKey")

	p := script(t, func(int, wireCall) answer {
		return refusal(403, "AccessDenied", "User: u is not authorized to perform: sqs:TagQueue on resource: q")
	})
	wantError(t, errorOf(p.open(t).CreateQueue(ctx, "q", nil)), backend.Denied, "needs sqs:TagQueue:")
}

func TestSNSTakesItsOwnAttributes(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders", nil)
	c, message := open(t, strictSettings(server)), texts(`{"default": "disk full"}`)[0]
	for _, name := range []string{"AWS.SNS.SMS.SMSType", "AWS.MM.SMS.OriginationNumber"} {
		message.Attributes = append(message.Attributes, backend.TextAttribute(name, "x"))
	}
	for _, perProtocol := range []bool{false, true} {
		must(t, c.SendNotification(t.Context(), "+15555550100", backend.Notification{Message: message, PerProtocol: perProtocol}).Err)
	}
	if published := server.Published(); len(published) != 2 || len(published[1].Attributes) != 2 {
		t.Errorf("published %+v", published)
	}
	sent, err := c.Send(t.Context(), "orders", []backend.Message{message})
	must(t, err)
	wantError(t, sent[0].Err, backend.Invalid, "only SNS takes it")
	message.Attributes[0].Name = "AWS.Other"
	wantError(t, errorOf(c.Publish(t.Context(), "+15555550100", message)), backend.Invalid, "keeps for itself")
}
