package aws

import (
	"crypto/rand"
	"os"
	"slices"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

func TestTailAndSweepOnMoto(t *testing.T) { tailAndSweep(t, openMoto(t)) }

// The strict server delivers nothing to a queue whose policy does not admit the topic.
func TestTailAndSweep(t *testing.T) {
	settings := settingsFor(awstest.Start(t).URL)
	settings.Region = awstest.Region
	tailAndSweep(t, open(t, settings))
}

func tailAndSweep(t *testing.T, c *conn) {
	ctx, topic := t.Context(), "tailed-"+rand.Text()
	_, err := c.CreateTopic(ctx, topic, nil)
	must(t, err)
	start := func() *tail {
		started, err := c.Tail(ctx, topic)
		must(t, err)
		return started.(*tail)
	}
	running, crashed, far := start(), start(), start()
	binary := backend.Attribute{Name: "b", Type: "Binary", Value: []byte{0, 0xff}}
	err = c.SendNotification(ctx, topic, backend.Notification{Subject: "Disk", Message: backend.Message{Body: []byte(`"full"`), Attributes: []backend.Attribute{binary}}}).Err
	must(t, err)
	got, err := running.Next(ctx)
	must(t, err)
	if value, _ := got.Attribute("b"); string(got.Body) != `"full"` || value != "\x00\xff" || got.Details.Get("subject").String() != "Disk" {
		t.Errorf("the tail gave %+v", got)
	}

	for _, dying := range []*tail{crashed, far} {
		dying.endLease(nil)
		must(t, dying.lock.Close())
	}
	must(t, os.Remove(far.lockPath())) // as if it had run on another machine
	wantError(t, c.SweepTail(ctx, running.name), backend.Failed, "is running")
	wantError(t, c.SweepTail(ctx, far.name), backend.Failed, "is running")
	must(t, c.SweepTail(ctx, crashed.name))
	far.http.clock.learn(time.Now().Add(-tailLease-time.Minute), time.Now())
	url, _ := c.queueURLs.get(far.name)
	must(t, runSteps(ctx, c.queueSteps(far.name, url, changes{tags: far.tags()})))
	must(t, c.SweepTail(ctx, far.name), running.Close())

	subscriptions, err := c.Subscriptions(ctx, topic)
	must(t, err)
	traces, err := c.Tails(ctx)
	must(t, err, c.DeleteTopic(ctx, topic))
	if len(subscriptions) > 0 || slices.ContainsFunc(traces, func(left backend.TailTrace) bool { return left.Topic == topic }) {
		t.Errorf("left behind: %v, %v", subscriptions, traces)
	}
}
