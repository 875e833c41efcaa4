package e2e

import (
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
)

const sqsMessages = 2000

// slowAccount has a full queue and an empty one, 20 ms a request, and long polls that last as on SQS.
func slowAccount(b *testing.B, from, to string) account {
	a := newAccount(b, from, to)
	if strings.HasSuffix(from, ".fifo") {
		a.SeedFunc(from, sqsMessages, func(n int) awstest.Message {
			return awstest.Message{Body: strconv.Itoa(n), GroupID: strconv.Itoa(n % 20)}
		})
	} else {
		a.Seed(from, sqsMessages)
	}
	a.SetMaxWait(20 * time.Second)
	a.SetLatency(20 * time.Millisecond)
	return a
}

// BenchmarkMove times a move on SQS, to the process's exit.
func BenchmarkMove(b *testing.B) {
	b.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for name, suffix := range map[string]string{"standard": "", "fifo": ".fifo"} {
		from, to := "a"+suffix, "b"+suffix
		compareSpeed(b, name, func(b *testing.B, program string) time.Duration {
			a := slowAccount(b, from, to)
			want := a.Messages(from)
			took := timeOf(b, a.command(program, "queue", "move", from, to))
			a.expectMoved(from, to, want)
			if program == "qdesk" {
				b.ReportMetric(float64(a.Requests("*")), "requests")
			}
			return took
		}, func(b *testing.B) map[string]func() time.Duration {
			return map[string]func() time.Duration{"one-batch-at-a-time": sync.OnceValue(func() time.Duration {
				return moveOneBatchAtATime(b, slowAccount(b, from, to), from, to)
			})}
		})
	}
}

func moveOneBatchAtATime(b *testing.B, a account, from, to string) time.Duration {
	settings, err := config.Load(config.InHome(a.home), all.Drivers())
	must(b, err)
	conn, err := settings.Contexts[1].Connection.Open(b.Context(), slog.New(slog.DiscardHandler))
	must(b, err)
	defer conn.Close()
	receiver, sender, began := conn.(backend.Receiver), conn.(backend.Sender), time.Now()
	for moved := 0; moved < sqsMessages; {
		batch, err := receiver.Receive(b.Context(), from, backend.ReceiveOptions{Max: 10})
		must(b, err)
		_, err = sender.Send(b.Context(), to, batch)
		must(b, err)
		var receipts []string
		for _, message := range batch {
			receipts = append(receipts, message.Receipt)
		}
		must(b, receiver.Confirm(b.Context(), from, receipts)...)
		moved += len(batch)
	}
	return time.Since(began)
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
