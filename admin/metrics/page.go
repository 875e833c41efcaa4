package metrics

import (
	"maps"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"qdesk/backend"
	"qdesk/codec/safetext"
)

// metric is a counter if its name ends in _total, and otherwise a gauge.
type metric struct{ name, help string }

// labels are names and values in turn.
type labels []string

func (l labels) and(more ...string) labels { return slices.Concat(l, more) }

// page collects series. A second one with the same labels is left out, since a collector would refuse the whole page.
type page map[metric]map[string]*dto.Metric

func (p page) add(m metric, of labels, value float64) {
	series := &dto.Metric{Gauge: &dto.Gauge{Value: &value}}
	if m.kind() == dto.MetricType_COUNTER {
		series = &dto.Metric{Counter: &dto.Counter{Value: &value}}
	}
	var key string
	for pair := range slices.Chunk(of, 2) {
		text := safetext.Line(pair[1])
		series.Label, key = append(series.Label, &dto.LabelPair{Name: &pair[0], Value: &text}), key+text+"\x00"
	}
	if p[m] == nil {
		p[m] = map[string]*dto.Metric{}
	}
	if p[m][key] == nil {
		p[m][key] = series
	}
}

// count adds nothing for what is unknown.
func (p page) count(m metric, of labels, count backend.Count) {
	if count.Known {
		p.add(m, of, float64(count.N))
	}
}

func (p page) flag(m metric, of labels, set bool) {
	if set {
		p.add(m, of, 1)
	} else {
		p.add(m, of, 0)
	}
}

func (m metric) kind() dto.MetricType {
	if strings.HasSuffix(m.name, "_total") {
		return dto.MetricType_COUNTER
	}
	return dto.MetricType_GAUGE
}

func (p page) String() string {
	var text strings.Builder
	for _, m := range slices.SortedFunc(maps.Keys(p), func(a, b metric) int { return strings.Compare(a.name, b.name) }) {
		family := &dto.MetricFamily{Name: new("qdesk_" + m.name), Help: &m.help, Type: m.kind().Enum()}
		for _, key := range slices.Sorted(maps.Keys(p[m])) {
			family.Metric = append(family.Metric, p[m][key])
		}
		_, _ = expfmt.MetricFamilyToText(&text, family) // it fails only for a family without a name or a series
	}
	return text.String()
}
