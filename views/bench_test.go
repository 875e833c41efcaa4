package views

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/store"
	"qdesk/ui"
)

// rig is a real console at 160x50 whose output goes nowhere.
type rig struct {
	*console
	b *testing.B
}

func newRig(b *testing.B, rows int, read logReader) rig {
	prod := &remote{}
	for i := range rows {
		prod.queues = append(prod.queues, backend.Queue{Name: fmt.Sprintf("orders-%06d", i), Depth: backend.CountOf(i * 7919 % 10007)})
	}
	w := newWorld(b, prod.as("prod"))
	input, _ := io.Pipe()
	resizes := make(chan ui.Size, 1)
	options := Options{Core: w.core, Caller: w.caller, Context: "prod", Input: input, Output: io.Discard, Resizes: resizes}
	r := rig{console: newConsole(options), b: b}
	ended := make(chan error)
	go func() { ended <- r.run(b.Context(), options, read) }()
	b.Cleanup(func() { check(b, <-ended) })
	for range 3 { // the last fits only once the console runs
		resizes <- ui.Size{Width: 160, Height: 50}
	}
	r.do(func() { r.shell.OpenTab(1) })
	backendtest.Eventually(b, "the rows", func() (loaded bool) {
		r.do(func() { loaded = r.queues.Len() == rows })
		return loaded
	})
	return r
}

// do costs one update and one frame.
func (r rig) do(change func()) { check(r.b, r.shell.Call(r.b.Context(), change)) }

// cost is the mean time of a change, made over and over for a period.
func (r rig) cost(period time.Duration, change func(round int)) float64 {
	start, round := time.Now(), 0
	for ; time.Since(start) < period; round++ {
		r.do(func() { change(round) })
	}
	return float64(time.Since(start)) / float64(round)
}

func (r rig) press(key string) {
	bindings := r.shell.Top().Bindings()
	bindings[slices.IndexFunc(bindings, func(b ui.Binding) bool { return slices.Contains(b.Keys, key) })].Do()
}

// move goes down 99 rows and back up, so that the table scrolls.
func (r rig) move(round int) { r.press([]string{"j", "k"}[round/99%2]) }

// source is a log that holds a screenful, and then brings perSecond entries, in a hundred batches a second.
func source(perSecond *atomic.Int64, sent *atomic.Int64) logReader {
	return func(ctx context.Context, _ store.LogQuery) logBatches {
		return func(yield func(store.LogBatch, error) bool) {
			for count, last := int64(paneLimit), time.Now(); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				entries := make([]backend.Entry, count)
				for i := range entries {
					entries[i] = advisory(backend.ClassWarn, "orders-out", fmt.Sprint("BILLING has not confirmed ", sent.Add(1)))
				}
				if count > 0 && !yield(store.LogBatch{Entries: entries}, nil) {
					return
				}
				count, last = perSecond.Load()*int64(time.Since(last))/int64(time.Second), time.Now()
			}
		}
	}
}

// medianRatio takes turns between two measures, so that other load on the machine falls on both.
func medianRatio(over, under func() float64) float64 {
	ratios := make([]float64, 9)
	for i := range ratios {
		ratios[i] = over() / under()
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

func BenchmarkTableAt100000RowsOver100(b *testing.B) {
	quiet := source(new(atomic.Int64), new(atomic.Int64))
	large, small := newRig(b, 100_000, quiet), newRig(b, 100, quiet)
	for _, operation := range []struct {
		name   string
		change func(r rig, round int)
	}{
		{"move", rig.move},
		{"refresh", func(r rig, _ int) { r.queues.show(r.queues.feed.Snapshots()) }},
		{"filter", func(r rig, round int) { r.queues.SetFilter([]string{"orders", "orders-0"}[round%2]) }},
		{"sort", func(r rig, _ int) { r.press("O") }},
	} {
		var nanoseconds []float64
		measure := func(r rig) func() float64 {
			r.do(func() { r.queues.SetFilter("") })
			for i := 0; i < 3 && operation.name == "sort"; i++ {
				r.do(func() { r.press("o") }) // by depth
			}
			return func() float64 {
				cost := r.cost(100*time.Millisecond, func(round int) { operation.change(r, round) })
				if r == large {
					nanoseconds = append(nanoseconds, cost)
				}
				return cost
			}
		}
		b.ReportMetric(medianRatio(measure(large), measure(small)), operation.name+"-ratio")
		slices.Sort(nanoseconds)
		b.ReportMetric(nanoseconds[len(nanoseconds)/2]/1e6, operation.name+"-ms")
	}
}

func BenchmarkMoveUnderLogFloodOverQuiet(b *testing.B) {
	const flood = 20_000
	var rate, sent atomic.Int64
	r := newRig(b, 100, source(&rate, &sent))
	at := func(perSecond int64) func() float64 {
		return func() float64 {
			rate.Store(perSecond)
			r.cost(150*time.Millisecond, r.move) // lets the last batch of the other rate pass
			return r.cost(400*time.Millisecond, r.move)
		}
	}
	b.ReportMetric(medianRatio(at(flood), at(0)), "move-ratio")

	heapAfter := func(entries int64) float64 {
		for rate.Store(flood); sent.Load() < entries; {
			r.cost(10*time.Millisecond, r.move)
		}
		at(0)()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	early := heapAfter(sent.Load())
	b.ReportMetric(heapAfter(3*sent.Load())/early, "heap-ratio")
	r.do(func() { b.ReportMetric(float64(r.log.Dropped()), "dropped") })
}
