package views

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"qdesk/admin/feed"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

const (
	// depthLasts is how long a chart takes a depth to hold. A longer silence is a gap.
	depthLasts = 15 * time.Second
	// chartSpan keeps old, rare readings from squeezing the recent ones.
	chartSpan = time.Hour
)

// chartScreen shows one queue's depth and net rate over time, and what its own system records of it.
type chartScreen struct {
	console        *console
	context, queue string
	queues         *feed.Watch[backend.Queue]
	metrics        *feed.Watch[backend.Metric]
}

func (c *console) chartBindings(q *backend.Queue) []ui.Binding {
	return []ui.Binding{{
		Keys: []string{"t"}, Hint: "chart", Common: true, Help: "Chart the depth and rates over time", Do: func() {
			c.shell.Push(&chartScreen{console: c, context: q.Context, queue: q.Name})
		},
	}}
}

func (*chartScreen) Title() string { return "Chart" }

func (s *chartScreen) Start(ctx context.Context) {
	c, caller := s.console, s.console.caller
	caller.Contexts = []string{s.context}
	queues, metrics := c.monitor.WatchQueues(ctx, caller), c.monitor.WatchMetrics(ctx, c.caller, s.context, s.queue)
	queues.SetVisible(map[string][]string{s.context: {s.queue}})
	s.queues, s.metrics = queues, metrics
	redraw := func() {} // any change is followed by a frame
	onChange(ctx, c.shell, queues, redraw)
	onChange(ctx, c.shell, metrics, redraw)
}

func (s *chartScreen) contexts() []string { return []string{s.context} }

func (s *chartScreen) Bindings() []ui.Binding {
	return []ui.Binding{{Keys: []string{"ctrl+r"}, Hint: "refresh", Help: "Read the depth now", Do: s.queues.Refresh}}
}

func (s *chartScreen) Draw(width, height int) []ui.Line {
	head := []ui.Line{{ui.Space(1), ui.Text(themes.Strong, "Chart of "+s.context+"/"+s.queue)}}
	for _, snapshot := range s.queues.Snapshots() {
		if failed(snapshot) {
			head = append(head, ui.Line{ui.Text(themes.Bad, " ! "+s.context+" is stale: "+sentence(snapshot.Err))})
		}
	}
	foot := s.metricLines(width)
	lines := slices.Concat(head, s.depthLines(max(width-ui.AxisWidth-1, 1), height-len(head)-len(foot)), foot)
	return ui.First(lines, height)
}

func (s *chartScreen) depthLines(steps, height int) []ui.Line {
	depths := points(s.console.monitor.QueueHistory(s.context, s.queue))
	if len(depths) > 0 {
		depths = since(depths, depths[len(depths)-1].At.Add(-chartSpan))
	}
	if len(depths) < 2 {
		return []ui.Line{{ui.Muted(" Waiting for two readings of the depth…")}}
	}
	first, last, rates := depths[0], depths[len(depths)-1], netRates(depths)
	const titlesAndAxis, tallest = 4, 32 // taller bars say no more
	height = min(height, tallest)
	rateHeight := max((height-titlesAndAxis)*2/5, 2)
	depthHeight := max(height-titlesAndAxis-rateHeight, 2)
	span := "over " + last.At.Sub(first.At).Round(time.Second).String()
	return slices.Concat(
		[]ui.Line{{
			ui.Plain(" Depth "), ui.Text(themes.Strong, whole(last.Value)), ui.Muted("  with those in flight, " + span),
		}},
		resample(depths, first.At, last.At, steps, depthLasts).Chart(depthHeight, themes.Accent, whole),
		[]ui.Line{{
			ui.Plain(" Net rate "), ui.Text(themes.Strong, perSecond(rates[len(rates)-1].Value)),
			ui.Muted("  arrivals less departures"),
		}},
		resample(rates, first.At, last.At, steps, depthLasts).Chart(rateHeight, themes.Muted, perSecond),
		ui.TimeAxis(first.At, last.At, steps))
}

// netRates is the change in depth a second, from each reading to the next.
func netRates(depths []backend.Point) []backend.Point {
	rates := make([]backend.Point, len(depths)-1)
	for i, depth := range depths[1:] {
		rates[i] = backend.Point{At: depth.At, Value: (depth.Value - depths[i].Value) / depth.At.Sub(depths[i].At).Seconds()}
	}
	return rates
}

// measures say how each of a system's own figures is written.
var measures = map[backend.Measure]struct {
	title  string
	format func(float64) string
}{
	backend.OldestAge:  {"Oldest", func(seconds float64) string { return ui.Age(time.Duration(seconds) * time.Second) }},
	backend.SendRate:   {"Sent", perSecond},
	backend.DeleteRate: {"Deleted", perSecond},
}

func (s *chartScreen) metricLines(width int) []ui.Line {
	snapshot := s.metrics.Snapshots()[0]
	if snapshot.Err != nil {
		return ui.Indent(ui.Wrap(themes.Warn, "No age, send or delete rate: "+sentence(snapshot.Err), max(width-2, 1)), 1)
	}
	if len(snapshot.Rows) == 0 {
		return nil
	}
	const figuresWidth = 34
	lines := []ui.Line{{
		ui.Plain(" From the service"),
		ui.Muted("  over " + ui.Age(watch.MetricsSpan) + ", by the minute, up to " + clock(snapshot.At)),
	}}
	for _, metric := range snapshot.Rows {
		measure := measures[metric.Measure]
		line := ui.Line{ui.Muted(" " + measure.title)}.Fit(ui.AxisWidth)
		if len(metric.Points) == 0 {
			lines = append(lines, append(line, ui.Muted("no data")))
			continue
		}
		series := resample(metric.Points, snapshot.At.Add(-watch.MetricsSpan), snapshot.At,
			max(width-ui.AxisWidth-figuresWidth, 1), backend.MetricPeriod)
		last, peak := metric.Points[len(metric.Points)-1], 0.0
		for _, point := range metric.Points {
			peak = max(peak, point.Value)
		}
		lines = append(lines,
			append(line, ui.Text(themes.Accent, series.Sparkline(0)), ui.Plain(" "+measure.format(last.Value)),
				ui.Muted(" at "+last.At.Local().Format("15:04")+", peak "+measure.format(peak))))
	}
	return lines
}

func whole(value float64) string { return ui.Grouped(int64(math.Round(value))) }

// perSecond keeps two figures of a small rate, so that a trickle does not read as 0.
func perSecond(rate float64) string {
	if math.Abs(rate) >= 10 {
		return whole(rate) + "/s"
	}
	return strconv.FormatFloat(rate, 'g', 2, 64) + "/s"
}
