package e2e

import (
	"log/slog"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/messages/transfer"
)

func BenchmarkMove(b *testing.B) {
	const messages = 2000
	a := newAccount(b, "a", "b")
	a.Seed("a", messages)
	a.SetLatency(20 * time.Millisecond)
	b.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	settings, err := config.Load(config.InHome(a.home), all.Drivers())
	must(b, err)
	conn, err := settings.Contexts[1].Connection.Open(b.Context(), slog.New(slog.DiscardHandler))
	must(b, err)
	defer conn.Close()

	began := time.Now()
	moveOneBatchAtATime(b, conn, messages)
	baseline := time.Since(began)

	began, before := time.Now(), a.Requests("*")
	source, err := transfer.FromQueue(b.Context(), conn, "b", 0)
	must(b, err)
	sink, err := transfer.ToQueue(b.Context(), conn, "a", transfer.DestinationOptions{})
	must(b, err)
	var toLastDelete time.Duration
	counts, err := transfer.Run(b.Context(), transfer.Spec{
		Source: source.Source, Destination: sink, Remove: true, Progress: func(transfer.Counts) { toLastDelete = time.Since(began) },
	})
	if err != nil || counts.Deleted != messages {
		b.Fatal(counts, err)
	}
	b.ReportMetric(float64(baseline)/float64(toLastDelete), "speedup-ratio")
	b.ReportMetric(float64(a.Requests("*")-before), "requests")
}

func moveOneBatchAtATime(b *testing.B, conn backend.Conn, messages int) {
	receiver, sender := conn.(backend.Receiver), conn.(backend.Sender)
	for moved := 0; moved < messages; {
		batch, err := receiver.Receive(b.Context(), "a", backend.ReceiveOptions{Max: 10})
		must(b, err)
		_, err = sender.Send(b.Context(), "b", batch)
		must(b, err)
		var receipts []string
		for _, message := range batch {
			receipts = append(receipts, message.Receipt)
		}
		must(b, receiver.Confirm(b.Context(), "a", receipts)...)
		moved += len(batch)
	}
}

func BenchmarkMoveMemory(b *testing.B) {
	peak := func(messages int) float64 {
		a := newAccount(b, "a", "b")
		a.Seed("a", messages)
		a.SetLatency(20 * time.Millisecond)
		return peakMemory(b, a.command("qdesk-with-peak", "queue", "move", "a", "b"))
	}
	small, large := peak(20_000), peak(200_000)
	b.ReportMetric(large/small, "peak-memory-ratio")
	b.ReportMetric(large/(1<<20), "MiB")
}
