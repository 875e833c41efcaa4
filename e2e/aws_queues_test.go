package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

var awsOperator = admin.Caller{Role: admin.Admin}

// coreOn returns a core whose only context, aws, is the server.
func coreOn(tb testing.TB, server *awstest.Server) *admin.Core {
	tb.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	tb.Setenv("AWS_CONFIG_FILE", os.DevNull)
	tb.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	home := tb.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte("contexts:\n  aws: "+server.SettingsYAML()), 0o600); err != nil {
		tb.Fatal(err)
	}
	settings, err := config.Load(config.InHome(home), []backend.Driver{aws.Driver})
	if err != nil {
		tb.Fatal(err)
	}
	settings.Contexts = settings.Contexts[1:] // local would start an engine
	core := admin.New(admin.Options{Settings: settings})
	tb.Cleanup(func() { _ = core.Close() })
	return core
}

func TestAQueueWatchGoesStaleAndRecovers(t *testing.T) {
	server := awstest.Start(t)
	server.CreateQueue("orders", nil)
	server.Seed("orders", 3)
	watch := watch.On(coreOn(t, server)).WatchQueues(t.Context(), awsOperator)
	watch.SetVisible(map[string][]string{"aws": {"orders"}})
	shows := func(depth int64, stale bool) func() bool {
		return func() bool {
			s := watch.Snapshots()[0]
			namesLogin := s.Err != nil && strings.Contains(backend.Describe(s.Err).Hint, "session_token")
			return len(s.Rows) == 1 && s.Rows[0].Depth.N == depth && (stale && namesLogin || !stale && s.Err == nil)
		}
	}
	backendtest.Eventually(t, "the first depth", shows(3, false))
	server.Inject(awstest.Always(awstest.AnyOp, awstest.ExpiredToken()))
	watch.Refresh() // only now, so that the login does not end between two requests of one poll
	backendtest.Eventually(t, "the old depth, marked stale", shows(3, true))
	server.Seed("orders", 2)
	server.Heal()
	watch.Refresh()
	backendtest.Eventually(t, "the new depth", shows(5, false))
}

func BenchmarkQueueDepths(b *testing.B) {
	const queues = 500
	server := awstest.Start(b)
	for i := range queues {
		server.CreateQueue(fmt.Sprint("q", i), nil)
	}
	server.SetLatency(20 * time.Millisecond)
	core := coreOn(b, server)
	settings, _ := core.Context(awsOperator, "aws")
	conn, err := settings.Connection.Open(b.Context(), core.Logger("aws"))
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	system := conn.(backend.QueueNamer)
	began := time.Now()
	names, err := system.QueueNames(b.Context())
	for i := 0; err == nil && i < len(names); i++ {
		_, err = system.QueueFigures(b.Context(), names[i])
	}
	if err != nil {
		b.Fatal(err)
	}
	oneAtATime := time.Since(began)
	for b.Loop() {
		if rows, err := watch.On(core).ListQueues(b.Context(), awsOperator, "aws"); err != nil || len(rows) != queues || !rows[queues-1].Depth.Known {
			b.Fatalf("%d rows: %v", len(rows), err)
		}
	}
	b.ReportMetric(oneAtATime.Seconds()*float64(b.N)/b.Elapsed().Seconds(), "speedup-ratio")
}
