package ui

import (
	"math"
	"slices"
	"strings"
	"time"

	"qdesk/themes"
)

// Series is values at even steps of time, oldest first. NaN is unknown, and is drawn as a gap.
type Series []float64

// eighths are the bars of each height that one cell can show.
var eighths = []rune(" ▁▂▃▄▅▆▇█")

const fullBar = 8

// Bounds returns the least and the greatest known value, or false if none is known.
func (s Series) Bounds() (low, high float64, known bool) {
	values := slices.DeleteFunc(slices.Clone(s), math.IsNaN)
	if len(values) == 0 {
		return 0, 0, false
	}
	return slices.Min(values), slices.Max(values), true
}

// Sparkline draws a cell for each value, scaled from low to the greatest.
func (s Series) Sparkline(low float64) string {
	_, high, _ := s.Bounds()
	cells := make([]rune, len(s))
	for i, value := range s {
		switch {
		case math.IsNaN(value):
			cells[i] = ' '
		case value <= low:
			cells[i] = eighths[1]
		default:
			cells[i] = eighths[1+int(math.Ceil((value-low)/(high-low)*(fullBar-1)))]
		}
	}
	return string(cells)
}

// AxisWidth is the room that a chart's labels and axis take at its left.
const AxisWidth = 12

// Chart draws a bar for each value, up or down from zero, in height lines, which is at least 2.
func (s Series) Chart(height int, tone themes.Tone, label func(float64) string) []Line {
	low, high, known := s.Bounds()
	low, high = min(low, 0), max(high, 0)
	below := 0
	if low < 0 {
		below = min(max(int(math.Round(float64(height)*low/(low-high))), 1), height-1)
	}
	above := height - below
	lines := make([]Line, height)
	for row := range lines {
		var bars strings.Builder
		for _, value := range s {
			if row < above {
				bars.WriteRune(risingCell(value, high, above, above-1-row))
			} else {
				bars.WriteRune(fallingCell(value, low, below, row-above))
			}
		}
		mark := ""
		switch {
		case !known:
		case row == 0 && high > 0:
			mark = label(high)
		case row == above-1:
			mark = "0"
		case row == height-1:
			mark = label(low)
		}
		lines[row] = append(axis(mark), Text(tone, bars.String()))
	}
	return lines
}

// risingCell is one of a bar's cells, counted up from zero. Zero itself has the least bar, unlike a gap.
func risingCell(value, high float64, rows, row int) rune {
	if math.IsNaN(value) || value < 0 {
		return ' '
	}
	size := 1
	if value > 0 {
		size += int(math.Ceil(value / high * float64(rows*fullBar-1)))
	}
	return eighths[min(max(size-row*fullBar, 0), fullBar)]
}

// fallingCell is whole or empty, since the bars have no parts that hang from the top.
func fallingCell(value, low float64, rows, row int) rune {
	if value/low*float64(rows) > float64(row) {
		return eighths[fullBar]
	}
	return ' '
}

func axis(mark string) Line {
	tick, label := " ┤", Line{Muted(mark)}.Clip(AxisWidth-2)
	if mark == "" {
		tick = " │"
	}
	return slices.Concat(Line{Space(AxisWidth - 2 - label.Width())}, label, Line{Muted(tick)})
}

// TimeAxis is the two lines under a chart of that many values: a rule, and the times at its ends.
func TimeAxis(from, to time.Time, values int) []Line {
	first, last := from.Local().Format(time.TimeOnly), to.Local().Format(time.TimeOnly)
	return []Line{
		{Space(AxisWidth - 1), Muted("└"), repeat(themes.Muted, "─", values)},
		{Space(AxisWidth), Muted(first), Space(max(values-len(first)-len(last), 1)), Muted(last)},
	}
}
