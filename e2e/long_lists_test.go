package e2e

import (
	"encoding/json"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

func TestALongListIsStillOneJSONArray(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "q")
	a.SeedFunc("q", 60, func(int) awstest.Message { return awstest.Message{Body: strings.Repeat("x", 200_000)} })
	for _, args := range [][]string{{"browse", "q"}, {"get", "q", "--max", "100", "--no-trash"}} {
		output, err := a.command("qdesk", append([]string{"queue", "-o", "json"}, args...)...).Output()
		var messages []backend.Message
		must(t, err, json.Unmarshal(output, &messages))
		if len(messages) != 60 {
			t.Errorf("%s printed %d messages", args[0], len(messages))
		}
	}
	if left := a.Counts("q"); left != (awstest.Counts{}) {
		t.Errorf("the queue has %+v", left)
	}
}

// BenchmarkLongListMemory is the peak memory of a browse and of a get of 1,000 messages of 1 MB, over that of 100.
func BenchmarkLongListMemory(b *testing.B) {
	home := natstest.Dir(b)
	b.Cleanup(func() { _ = engine.Stop(config.InHome(home).Engine()) })
	must(b, commandIn(home, "qdesk", "queue", "create", "q").Run())
	fill := commandIn(home, "qdesk", "queue", "put", "q", "--lines", "-")
	fill.Stdin = strings.NewReader(strings.Repeat(strings.Repeat("x.", 500_000)+"\n", 1100))
	must(b, fill.Run())
	peak := func(args ...string) float64 {
		// The peak is the last line.
		cmd := commandIn(home, "sh", "-c", `qdesk-with-peak "$@" | tail -n 1`, "sh", "queue", "-o", "json")
		cmd.Args = append(cmd.Args, args...)
		return peakMemory(b, cmd)
	}
	if _, err := exec.LookPath("sh"); err != nil {
		b.Skip("there is no shell on " + runtime.GOOS)
	}
	for b.Loop() {
		few, many := peak("browse", "q", "--limit", "100"), peak("browse", "q", "--limit", "1000")
		b.ReportMetric(many/few, "browse-ratio")
		b.ReportMetric(many/(1<<20), "browse-MiB")
		few, many = peak("get", "q", "--max", "100", "--no-trash"), peak("get", "q", "--max", "1000", "--no-trash")
		b.ReportMetric(many/few, "get-ratio")
		b.ReportMetric(many/(1<<20), "get-MiB")
	}
}
