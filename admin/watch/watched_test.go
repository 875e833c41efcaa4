package watch

import (
	"slices"
	"testing"
	"time"
)

func TestTheGapsInWatching(t *testing.T) {
	start := time.Now()
	span := func(from, to time.Duration) Span {
		return Span{start.Add(from * time.Second), start.Add(to * time.Second)}
	}
	for name, c := range map[string]struct{ watched, gaps []Span }{
		"never":         {nil, []Span{span(0, 3600)}},
		"only before":   {[]Span{span(-90, -10)}, []Span{span(0, 3600)}},
		"still running": {[]Span{span(-10, 3550)}, nil},
		"a hand-over":   {[]Span{span(1002, 3600), span(-10, 1000)}, nil},
		"killed twice":  {[]Span{span(100, 1000), span(2000, 3000)}, []Span{span(0, 100), span(1000, 2000), span(3000, 3600)}},
	} {
		if got := gapsIn(span(0, 3600), c.watched); !slices.Equal(got, c.gaps) {
			t.Errorf("%s: got %v, want %v", name, got, c.gaps)
		}
	}
}
