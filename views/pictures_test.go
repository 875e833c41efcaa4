package views

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/ui"
)

func TestTrendDrawsGapsAndStaysStillWhenFlat(t *testing.T) {
	t.Parallel()
	const gap = -1
	for want, values := range map[string][]float64{
		backend.UnknownText: nil,
		flatTrend:           {9, 4, 4, 4, gap, 4, 4, 4, 4},
		"▁▂▃▄▅▆▇█ ↑":        {0, 1, 2, 3, 4, 5, 6, 7},
		"    █  ▁ ↓":        {7, gap, gap, 0},
	} {
		var depths []backend.Point
		for i, value := range values {
			if value != gap {
				depths = append(depths, backend.Point{At: time.Unix(1_800_000_001, 0).Add(time.Duration(i) * trendStep), Value: value})
			}
		}
		if got := trend(depths); got != want {
			t.Errorf("%v is drawn as %q, want %q", values, got, want)
		}
	}
}

// metered is a context whose one queue grows with each listing, and which keeps metrics.
type metered struct {
	remote
	depth, asked atomic.Int64
	refusal      error
}

func (m *metered) join(options *admin.Options) {
	options.Settings.Contexts = append(options.Settings.Contexts, config.Context{Name: "prod", Type: "test", Connection: m})
}

func (m *metered) Open(context.Context, *slog.Logger) (backend.Conn, error) { return m, nil }

func (m *metered) ListQueues(context.Context) ([]backend.Queue, error) {
	return []backend.Queue{{Name: "payments", Depth: backend.CountOf(m.depth.Add(100))}}, nil
}

func (m *metered) QueueMetrics(_ context.Context, _ string, _, to time.Time) ([]backend.Metric, error) {
	m.asked.Add(1)
	return []backend.Metric{
		{Measure: backend.OldestAge, Points: []backend.Point{{At: to.Add(-5 * time.Minute), Value: 180}}},
		{Measure: backend.SendRate},
	}, m.refusal
}

func TestAGrowingQueueHasATrendAndAChart(t *testing.T) {
	t.Parallel()
	prod := &metered{}
	console := newWorld(t, prod.join).open(standard)
	console.Command("queues")
	console.WaitForMatch(`▌prod +payments .*█ ↑`)
	if prod.asked.Load() != 0 {
		t.Error("metrics were asked for with no chart open")
	}
	console.Press("t")
	console.WaitFor("Chart of prod/payments", "Net rate", "0 ┤")
	console.WaitForMatch(`(?s)Depth \d+.* over \d+.*/s ┤.*└─+.*Oldest +█+ +3m at .*Sent +no data`)
	console.Resize(ui.Size{Width: 60, Height: 16})
	console.Press("esc")
	console.WaitGone("Net rate")
}

func TestAChartSaysWhyItHasNoMetrics(t *testing.T) {
	t.Parallel()
	prod := &metered{refusal: backend.Errorf(backend.Denied, "a permission is missing")}
	console := newWorld(t, prod.join).open(standard)
	console.Command("queues")
	console.WaitForMatch(`▌prod +payments`)
	console.Press("t")
	console.WaitFor("Net rate", "No age, send or delete rate: a permission is missing")
}

func TestFlowLeadsFromATopicToADeadLetterQueue(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	w := newWorld(t, withContext(t, "prod", server.SettingsYAML()))
	conn, err := w.core.Conn(t.Context(), w.caller, "prod")
	check(t, err)
	_, err = conn.(backend.TopicAdmin).CreateTopic(t.Context(), "alerts", nil)
	check(t, err)
	server.CreateQueue("pager-dlq", nil)
	_, err = conn.(backend.QueueAdmin).CreateQueue(t.Context(), "archive", nil)
	check(t, err)
	_, err = conn.(backend.QueueAdmin).CreateQueue(t.Context(), "pager", backend.Options{"dead-letter-queue": {"pager-dlq"}, "max-receives": {"3"}})
	check(t, err)
	for _, queue := range []string{"archive", "pager"} {
		_, err = conn.(backend.Subscriber).Subscribe(t.Context(), "alerts", backend.SubscribeOptions{Queue: queue})
		check(t, err)
	}

	console := w.open(standard)
	console.Command("queues")
	console.WaitForMatch(`▌prod +archive`)
	console.Press("F")
	console.WaitForMatch(`(?s)Flow of prod/archive.*topic alerts.*└→ subscription \(sqs\).*└→ queue archive +prod +0`)
	if strings.Contains(console.Screen(), "queue pager") {
		t.Errorf("the map is not narrowed:\n%s", console.Screen())
	}
	console.Press("esc")
	console.WaitGone("Flow of")
	console.Command("flow")
	console.WaitFor("queue archive")
	console.WaitForMatch(`(?s)└→ queue pager .*└→ queue pager-dlq +prod +0 +dead letters`)

	w.caller.Contexts = []string{config.Local}
	limited := w.open(standard)
	limited.Command("flow")
	limited.WaitFor("No flow.")
}
