package watch

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/aws/awstest"
)

// BenchmarkWatchingAThousandQueues makes the polls of an hour, by a clock of its own, through the real driver.
// A tenth of the queues hold messages.
func BenchmarkWatchingAThousandQueues(b *testing.B) {
	b.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	b.Setenv("AWS_CONFIG_FILE", os.DevNull)
	b.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	for _, deadLetterQueues := range []int{0, 100} {
		b.Run(fmt.Sprint(deadLetterQueues, "-dead-letter-queues"), func(b *testing.B) {
			server := awstest.Start(b)
			ages := awstest.StartAges(b, server.URL)
			for i := range 1000 {
				name := fmt.Sprint("q", i)
				if i < deadLetterQueues {
					name += "-dlq"
				}
				if server.CreateQueue(name, nil); i >= 900 {
					server.Seed(name, 1)
				}
			}
			text := "contexts:\n  aws: " + strings.Replace(server.SettingsYAML(), server.URL, ages.URL, 1)
			settings, err := config.Parse(strings.NewReader(text), config.InHome(b.TempDir()), []backend.Driver{aws.Driver})
			if err != nil {
				b.Fatal(err)
			}
			conn, err := settings.Contexts[1].Connection.Open(b.Context(), slog.New(slog.DiscardHandler))
			if err != nil {
				b.Fatal(err)
			}
			defer conn.Close()
			for b.Loop() {
				watchAnHour(b, conn)
			}
			b.ReportMetric(float64(server.Requests(awstest.AnyOp)+len(ages.Asked()))/float64(b.N), "requests/hour")
			b.ReportMetric(float64(len(slices.Concat(ages.Asked()...)))/float64(b.N), "metrics/hour")
		})
	}
}

func watchAnHour(b *testing.B, conn backend.Conn) {
	var s survey
	paced := pacedQueues{deadLetters: func(queues []backend.Queue) map[string][]string {
		return findings.State{Queues: queues}.DeadLetterQueues(findings.Thresholds{})
	}}
	start := time.Now()
	for elapsed := time.Duration(0); elapsed < time.Hour; elapsed += listInterval {
		queues, err := paced.poll(b.Context(), conn.(backend.QueueNamer), feed.Poll{}, start.Add(elapsed))
		if err == nil && elapsed%remoteTopicsInterval == 0 {
			_, err = conn.(backend.TopicLister).ListTopics(b.Context())
		}
		if err == nil {
			_, err = s.read(b.Context(), conn, queues, nil, feed.Poll{}, start.Add(elapsed))
		}
		if err != nil || len(queues) != 1000 {
			b.Fatalf("%d queues: %v", len(queues), err)
		}
	}
}
