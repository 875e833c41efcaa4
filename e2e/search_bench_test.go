package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
)

// orderJSON is an order of about 200 bytes, and 60 more for each line.
func orderJSON(n, lines int) []byte {
	items := make([]string, lines)
	for i := range items {
		items[i] = fmt.Sprintf(`{"sku":"SKU-%05d","name":"Part number %d","qty":%d,"price":%d.50}`, (n+i)%50000, i, 1+i%9, 1+i%200)
	}
	return fmt.Appendf(nil, `{"id":%d,"customer":"customer-%d","status":"accepted","note":"Leave it at the back door, and ring twice","lines":[%s]}`,
		n, n%977, strings.Join(items, ","))
}

func writeDump(tb testing.TB, count int, body func(n int) []byte) string {
	messages := make([]backend.Message, count)
	for n := range messages {
		messages[n] = backend.Message{
			ID: fmt.Sprint(n), Body: body(n), SentAt: time.Unix(1_800_000_000+int64(n), 0), Attributes: []backend.Attribute{backend.TextAttribute("shop", "north")},
		}
	}
	lines, err := backend.DumpLines(messages)
	path := filepath.Join(tb.TempDir(), "dump.jsonl")
	must(tb, err, os.WriteFile(path, lines, 0o600))
	return path
}

// medianTime runs a program three times, and expects so many lines of it.
func medianTime(b *testing.B, lines int, program string, args ...string) float64 {
	times := make([]float64, 3)
	for i := range times {
		command := exec.CommandContext(b.Context(), program, args...)
		command.Env = append(os.Environ(), "QDESK_HOME="+b.TempDir())
		began := time.Now()
		out, err := command.Output()
		if times[i] = time.Since(began).Seconds(); err != nil || bytes.Count(out, []byte("\n")) != lines {
			b.Fatalf("%s printed %.200s: %v", args, out, err)
		}
	}
	slices.Sort(times)
	return times[1]
}

func BenchmarkJQOnADump(b *testing.B) {
	if _, err := exec.LookPath("jq"); err != nil {
		b.Skip("jq is not installed")
	}
	for name, size := range map[string]struct{ count, lines int }{"small": {100_000, 2}, "large": {400, 1600}} {
		dump := writeDump(b, size.count, func(n int) []byte { return orderJSON(n, size.lines) })
		theirs := medianTime(b, 1, "jq", "-c", "select(.body | fromjson | .id == 77)", dump)
		ours := medianTime(b, 1, "qdesk", "queue", "browse", "--from-file", dump, "--jq", ".id == 77", "-o", "jsonl")
		b.ReportMetric(theirs/ours, name+"-speed-over-jq")
	}
}
