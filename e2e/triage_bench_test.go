package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/nats/engine"
)

var failures = []string{
	"POST https://pay.example/v1/charges/%d returned 429",
	"java.sql.SQLException: Deadlock on row %d\n\tat shop.Orders.save(Orders.java:88)\n\tat shop.Consumer.run(Consumer.java:12)",
	"order %d has no address",
}

// deadLettersIn loads that many onto the queue dead of a new engine.
func deadLettersIn(b *testing.B, count, lines int) (home string) {
	home = b.TempDir()
	b.Cleanup(func() { _ = engine.Stop(config.InHome(home).Engine()) })
	messages := make([]backend.Message, count)
	for n := range messages {
		failure := backend.TextAttribute("ErrorMessage", fmt.Sprintf(failures[n%len(failures)], n))
		messages[n] = backend.Message{Body: orderJSON(n, lines), Attributes: []backend.Attribute{failure}}
	}
	dump, err := backend.DumpLines(messages)
	path := filepath.Join(home, "dead.jsonl")
	must(b, err, os.WriteFile(path, dump, 0o600), os.WriteFile(config.InHome(home).Settings, []byte("embedded_engine: {fsync: false}"), 0o600))
	must(b, commandIn(home, "qdesk", "queue", "create", "dead").Run(), commandIn(home, "qdesk", "queue", "load", "dead", path).Run())
	return home
}

func BenchmarkTriage(b *testing.B) {
	timed := func(home string, args ...string) (seconds, peak float64) {
		began := time.Now()
		peak = peakMemory(b, commandIn(home, "qdesk-with-peak", append(args, "-o", "jsonl")...))
		return time.Since(began).Seconds(), peak
	}
	many := deadLettersIn(b, 100_000, 2)
	browse, _ := timed(many, "queue", "browse", "dead", "--limit", "100000")
	triage, peakOfMany := timed(many, "queue", "triage", "dead")
	_, peakOfFew := timed(deadLettersIn(b, 10_000, 2), "queue", "triage", "dead")
	_, peakOfLarge := timed(deadLettersIn(b, 10_000, 160), "queue", "triage", "dead")
	b.ReportMetric(triage/browse, "time-over-browse")
	b.ReportMetric(peakOfMany/peakOfFew, "memory-at-10x-messages")
	b.ReportMetric(peakOfLarge/peakOfFew, "memory-at-40x-bodies")
}

// BenchmarkFind compares with a browse of each queue that holds messages, after one listing.
func BenchmarkFind(b *testing.B) {
	names := make([]string, 300)
	for i := range names {
		names[i] = fmt.Sprint("q", i)
	}
	a := newAccount(b, names...)
	for _, name := range names[:30] {
		a.Seed(name, 20)
	}
	a.SetLatency(20 * time.Millisecond)
	began := time.Now()
	must(b, a.command("qdesk", "queue", "list").Run())
	for _, name := range names[:30] {
		must(b, a.command("qdesk", "queue", "browse", name, "--grep", "m17").Run())
	}
	inTurn := time.Since(began)
	began = time.Now()
	must(b, a.command("qdesk", "find", "m17").Run())
	b.ReportMetric(float64(inTurn)/float64(time.Since(began)), "speedup-ratio")
}
