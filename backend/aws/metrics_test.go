package aws

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"

	"qdesk/backend"
)

// cloudWatch gives one answer to a GetMetricData about the queue orders.
func cloudWatch(t *testing.T, status int, body cbor.Map) *conn {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked, _ := io.ReadAll(r.Body)
		for _, want := range []string{"AWS/SQS", "QueueName", "orders", "ApproximateAgeOfOldestMessage", "NumberOfMessagesSent", "NumberOfMessagesDeleted"} {
			if !strings.HasSuffix(r.URL.Path, "/GetMetricData") || !bytes.Contains(asked, []byte(want)) {
				t.Errorf("the request to %s lacks %s", r.URL.Path, want)
			}
		}
		w.Header().Set("Smithy-Protocol", "rpc-v2-cbor")
		w.Header().Set("Content-Type", "application/cbor")
		w.WriteHeader(status)
		_, _ = w.Write(cbor.Encode(body))
	}))
	t.Cleanup(server.Close)
	return open(t, settingsFor(server.URL))
}

func TestMetricsAreRatesAndGapsStayGaps(t *testing.T) {
	at := time.Unix(1_800_000_000, 0)
	result := func(measure backend.Measure, value float64) cbor.Map {
		return cbor.Map{
			"Id": cbor.String(measure), "Values": cbor.List{cbor.Float64(value)},
			"Timestamps": cbor.List{&cbor.Tag{ID: 1, Value: cbor.Float64(at.Unix())}},
		}
	}
	c := cloudWatch(t, http.StatusOK, cbor.Map{"MetricDataResults": cbor.List{result(backend.SendRate, 120), result(backend.OldestAge, 90)}})
	metrics, err := c.QueueMetrics(t.Context(), "orders", at.Add(-time.Hour), at)
	must(t, err)
	for i, want := range []float64{90, 2} {
		if points := metrics[i].Points; len(points) != 1 || points[0].Value != want || !points[0].At.Equal(at) {
			t.Errorf("%s is %v, want %v at %v", metrics[i].Measure, points, want, at)
		}
	}
	if deleted := metrics[2]; deleted.Measure != backend.DeleteRate || len(deleted.Points) != 0 {
		t.Errorf("got %v, want no points for the deletes", deleted)
	}
}

func TestRefusedMetricsNameThePermission(t *testing.T) {
	c := cloudWatch(t, http.StatusForbidden, cbor.Map{"__type": cbor.String("com.amazon.coral.service#AccessDeniedException"), "message": cbor.String("no")})
	_, err := c.QueueMetrics(t.Context(), "orders", time.Now().Add(-time.Hour), time.Now())
	wantError(t, err, backend.Denied, "cloudwatch:GetMetricData")
}
