package e2e

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

const trafficSettings = `
embedded_engine: {fsync: false}
nodes:
  orders-out: {kind: output, subject: ORDERS.NEW, delivery: certified, cm_name: SENDER, add_listeners: [BILLING]}
  billing-in: {kind: input, subject: ORDERS.NEW, delivery: certified, cm_name: BILLING, to: {queue: billing}}
  prices-out: {kind: output, subject: PRICES.EUR}
  prices-in: {kind: input, subject: PRICES.EUR, to: {queue: prices}}
`

// The console and the nodes are in this process, and the engine in its own, as they are under qdesk serve.
// The short run is long enough to turn over the engine's log, which grows until it holds 100,000 advisories.
func BenchmarkMemoryAfterLongTrafficOverShort(b *testing.B) {
	const short, long, window = 250_000, 1_000_000, 100_000
	paths := config.InHome(natstest.Dir(b))
	b.Cleanup(func() { must(b, engine.Stop(paths.Engine())) })
	settings, err := config.Parse(strings.NewReader(trafficSettings), paths, all.Drivers())
	must(b, err)
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers()), HostsNodes: true})
	defer func() { must(b, core.Close()) }()
	for name := range settings.Nodes {
		_, err := core.HostNode(b.Context(), admin.LocalCaller(), name)
		must(b, err)
	}
	defer openConsole(b, core)()
	enginePID, _ := engine.PID(paths.Engine())

	// The engine's memory rises and falls with its buffers and collections, so one reading would say little.
	meanResident := func() (mean float64) {
		const readings = 100
		for range readings {
			carry(b, core, window/readings)
			mean += memoryOf(b, enginePID, "VmRSS") / readings
		}
		return mean
	}
	carry(b, core, short-window)
	shortResident, shortHeap, shortPeak := meanResident(), liveHeap(), memoryOf(b, enginePID, "VmHWM")
	carry(b, core, long-short-window)
	longResident, longHeap, longPeak := meanResident(), liveHeap(), memoryOf(b, enginePID, "VmHWM")
	b.ReportMetric(longHeap/(1<<20), "heap-MiB")
	b.ReportMetric(longHeap/shortHeap, "heap-ratio")
	b.ReportMetric(longResident/(1<<20), "engine-mean-MiB")
	b.ReportMetric(longResident/shortResident, "engine-mean-ratio")
	b.ReportMetric(longPeak/(1<<20), "engine-peak-MiB")
	b.ReportMetric(longPeak/shortPeak, "engine-peak-ratio")
}

// carry sends messages of 1 KiB, half of them certified, and logs a line for each. It takes each batch
// off its queue before it sends the next, since a backlog is memory that is meant to be held.
func carry(b *testing.B, core *admin.Core, messages int) {
	ctx := b.Context()
	nodes, err := core.Nodes(ctx, admin.LocalCaller())
	must(b, err)
	queues, err := admin.EngineAs[backend.Receiver](ctx, core)
	must(b, err)
	log, err := admin.EngineAs[store.LogStore](ctx, core)
	must(b, err)
	batch := slices.Repeat([]backend.Message{{Body: bytes.Repeat([]byte("x"), 1<<10)}}, 100)
	for range messages / (2 * len(batch)) {
		for _, sent := range slices.Concat(nodes.Send(ctx, "orders-out", "", batch), nodes.Send(ctx, "prices-out", "", batch)) {
			must(b, sent.Err)
		}
		entry := backend.Entry{Time: time.Now(), Class: backend.ClassInfo, Source: backend.SourceSystem, Name: "TRAFFIC", Summary: "a message was sent"}
		must(b, log.AppendLog(ctx, slices.Repeat([]backend.Entry{entry}, 2*len(batch))))
		for _, queue := range []string{"billing", "prices"} {
			for left := len(batch); left > 0; {
				received, err := queues.Receive(ctx, queue, backend.ReceiveOptions{Max: left, Wait: time.Minute})
				if err != nil || len(received) == 0 {
					b.Fatalf("%d messages did not reach %s: %v", left, queue, err)
				}
				var receipts []string
				for _, message := range received {
					receipts = append(receipts, message.Receipt)
				}
				must(b, queues.Confirm(ctx, queue, receipts)...)
				left -= len(received)
			}
		}
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pooled buffers outlive one collection
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// memoryOf is a figure of a process's status in Linux's /proc, in bytes. On another system it is NaN.
func memoryOf(b *testing.B, pid int, figure string) float64 {
	if runtime.GOOS != "linux" {
		return math.NaN()
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(status), figure+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	must(b, err)
	return kibibytes * (1 << 10)
}
