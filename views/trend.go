package views

import (
	"math"
	"slices"
	"time"

	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

const (
	trendCells = 8
	trendStep  = 10 * time.Second
	// flatTrend is one text however long a queue has been flat, so that an idle screen sends nothing.
	flatTrend = "──────── →"
)

// trendColumn draws the history of a figure, in the rows that have it now.
func trendColumn[R any](priority int, figure func(*R) backend.Count, history func(*R) []findings.Sample) ui.Column[R] {
	text := func(row *R) string {
		if !figure(row).Known {
			return backend.UnknownText
		}
		return trend(points(history(row)))
	}
	return ui.Column[R]{
		Title: "TREND", Priority: priority, Text: text, Search: notFiltered[R], Tone: func(row *R) themes.Tone {
			if !figure(row).Known || text(row) == flatTrend {
				return themes.Muted
			}
			return themes.Accent
		},
	}
}

func points(samples []findings.Sample) []backend.Point {
	all := make([]backend.Point, len(samples))
	for i, sample := range samples {
		all[i] = backend.Point{At: sample.At, Value: float64(sample.Depth)}
	}
	return all
}

// trend is a sparkline of the latest depths, and an arrow from the first of them to the last.
func trend(depths []backend.Point) string {
	if len(depths) == 0 {
		return backend.UnknownText
	}
	last := depths[len(depths)-1]
	to := last.At.Truncate(trendStep).Add(trendStep)
	from := to.Add(-trendCells * trendStep)
	depths = since(depths, from)
	low, high := last.Value, last.Value
	for _, depth := range depths {
		low, high = min(low, depth.Value), max(high, depth.Value)
	}
	arrow := " →"
	switch first := depths[0]; {
	case low == high:
		return flatTrend
	case last.Value > first.Value:
		arrow = " ↑"
	case last.Value < first.Value:
		arrow = " ↓"
	}
	return resample(depths, from, to, trendCells, 0).Sparkline(low) + arrow
}

func since(points []backend.Point, from time.Time) []backend.Point {
	first, _ := slices.BinarySearchFunc(points, from, func(p backend.Point, at time.Time) int { return p.At.Compare(at) })
	return points[first:]
}

// resample gives each of n steps its latest point. A step with none takes the
// one before if that is no older than lasts, and is otherwise unknown.
func resample(points []backend.Point, from, to time.Time, n int, lasts time.Duration) ui.Series {
	series, span, next := make(ui.Series, n), to.Sub(from), 0
	for i := range series {
		end := from.Add(span * time.Duration(i+1) / time.Duration(n))
		for next < len(points) && !points[next].At.After(end) {
			next++
		}
		series[i] = math.NaN()
		if next > 0 && end.Sub(points[next-1].At) <= max(lasts, span/time.Duration(n)) {
			series[i] = points[next-1].Value
		}
	}
	return series
}
