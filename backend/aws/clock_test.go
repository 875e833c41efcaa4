package aws

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

func TestNowFollowsTheServicesClock(t *testing.T) {
	for _, ahead := range []time.Duration{2 * time.Minute, -2 * time.Minute} {
		server := awstest.Start(t)
		server.Advance(ahead)
		server.CreateQueue("q", nil)
		c, began := open(t, strictSettings(server)), time.Now()
		must(t, errorOf(c.InquireQueue(t.Context(), "q")))
		server.Seed("q", 1)
		now, stamp := c.Now(), server.Messages("q")[0].SentAt
		if now.Before(stamp) || now.Sub(stamp) > time.Second+time.Since(began) {
			t.Errorf("%s ahead: it is %s, and the newest message has %s", ahead, now, stamp)
		}
	}
}

func TestOnlyAQuickReplyOrALaterDateSetsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock serviceClock
		for _, reply := range []struct{ took, ahead, want time.Duration }{
			{20 * time.Second, time.Minute, time.Minute + 21*time.Second},
			{0, time.Minute, time.Minute + time.Second},
			{20 * time.Second, time.Minute, time.Minute + time.Second},
			{2 * time.Second, time.Hour, time.Hour + 3*time.Second},
			{0, -time.Hour, -time.Hour + time.Second},
		} {
			sent := time.Now()
			time.Sleep(reply.took)
			clock.learn(time.Now().Add(reply.ahead), sent)
			if got := time.Until(clock.now()); got != reply.want {
				t.Errorf("after %+v the clock is %s ahead", reply, got)
			}
		}
	})
}

func TestMetricsAreAskedForByTheServicesClock(t *testing.T) {
	const ahead = time.Hour
	to := time.Now().Truncate(time.Second)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked, _ := cbor.Decode(body)
		w.Header().Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
		w.Header().Set("Smithy-Protocol", "rpc-v2-cbor")
		// The one point is the service's present, and its value the end of the span.
		_, _ = w.Write(cbor.Encode(cbor.Map{"MetricDataResults": cbor.List{cbor.Map{
			"Id": cbor.String(backend.OldestAge), "Values": cbor.List{asked.(cbor.Map)["EndTime"].(*cbor.Tag).Value},
			"Timestamps": cbor.List{&cbor.Tag{ID: 1, Value: cbor.Float64(to.Add(ahead).Unix())}},
		}}}))
	}))
	t.Cleanup(server.Close)
	c := open(t, settingsFor(server.URL))
	must(t, errorOf(c.QueueMetrics(t.Context(), "q", to, to))) // the first reply tells the time
	metrics, err := c.QueueMetrics(t.Context(), "q", to, to)
	must(t, err)
	if point := metrics[0].Points[0]; !point.At.Equal(to) || int64(point.Value) != to.Add(ahead).Unix() {
		t.Errorf("got %+v for a span that ends at %s", point, to)
	}
}
