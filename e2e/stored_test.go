package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

// storedFolder is a copy of testdata/stored/3b5d85f.zip. The program of that commit wrote all of it but the settings
// and the sink's input: a home, a dump, a checkpoint, and under printed/ what it showed of them. Never write it anew.
type storedFolder struct {
	*testing.T
	dir string
}

func (f storedFolder) run(line string) string {
	f.Helper()
	command := commandIn(filepath.Join(f.dir, "home"), "qdesk", strings.Fields(line)...)
	var said bytes.Buffer
	command.Dir, command.Stderr = f.dir, &said
	out, err := command.Output()
	if err != nil {
		f.Fatalf("%s: %v\n%s%s", line, err, out, &said)
	}
	return string(out)
}

func (f storedFolder) expect(line string, wants ...string) {
	f.Helper()
	out := f.run(line)
	for _, want := range wants {
		if !strings.Contains(out, want) {
			f.Errorf("%s lacks %s:\n%s", line, want, out)
		}
	}
}

// expectAsPrinted wants the first lines of a command's output to have every key of those in a file, with its value.
func (f storedFolder) expectAsPrinted(line, file string, but ...string) {
	f.Helper()
	printed, err := os.ReadFile(filepath.Join(f.dir, file))
	must(f, err)
	then, now := json.NewDecoder(bytes.NewReader(printed)), json.NewDecoder(strings.NewReader(f.run(line+" -o jsonl")))
	for then.More() {
		var want, got map[string]any
		must(f, then.Decode(&want), now.Decode(&got))
		for _, key := range but {
			delete(want, key)
		}
		for key := range want {
			if !reflect.DeepEqual(got[key], want[key]) {
				f.Fatalf("%s: %s is %v, and was %v", line, key, got[key], want[key])
			}
		}
	}
}

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader("testdata/stored/3b5d85f.zip")
	must(t, err)
	f := storedFolder{t, natstest.Dir(t)}
	paths := config.InHome(filepath.Join(f.dir, "home"))
	must(t, os.CopyFS(f.dir, archive), archive.Close(), os.Chmod(paths.Engine(), 0o700))
	t.Cleanup(func() {
		stopNodes(paths)
		must(t, engine.Stop(paths.Engine()))
	})

	f.expectAsPrinted("audit --limit 1000", "printed/audit.jsonl")
	f.expectAsPrinted("log", "printed/log.jsonl")
	f.expectAsPrinted("queue browse orders", "printed/orders.jsonl")
	f.expect("context list -o jsonl", `"name":"prod"`, `"read_only":true`, `"region":"eu-west-1"`)
	f.expect("queue inquire orders -o jsonl", `"depth":3`, `"max_depth":100`, `"visibility_seconds":45`)
	f.expect("topic list", "PRICES.EUR")
	f.expect("mutes", "local/listener-offline/orders-out/BILLING", "2126")

	console, quit := consoleIn(t, paths)
	console.Press(":", "up")
	console.WaitFor(":queue inquire orders")
	console.Press("esc")
	quit()

	// The dump was made before the fourth message went to the trash.
	f.run("queue create loaded")
	f.run("queue load loaded orders.jsonl")
	f.expectAsPrinted("queue browse loaded", "orders.jsonl", "sent_at")
	f.run("trash restore 20270102-083520-46ad")
	f.expectAsPrinted("queue browse orders", "orders.jsonl", "sent_at", "id", "sequence")
	f.expect("trash restore 20270102-083522-bf69 --file -", `"body":"three"`)

	f.expect("sink run rows.csv --connection-document c.xml --queue rows --checkpoint rows.checkpoint -o jsonl", `"sent":0`, `"skipped":3`)

	f.expect("ledger review orders-out -o jsonl", `"seqno_last_sent":5`, `"total_msgs":2`)
	f.run("node start orders-out")
	f.expect("node status orders-out", "SPY")
	f.expect("node send orders-out six -o jsonl", `"seqno":6`)
	f.run("node start billing-in")
	backendtest.Eventually(t, "the listener to take up where it stopped", func() bool {
		var bodies []string
		for line := range strings.Lines(f.run("queue browse billing -o jsonl")) {
			var message struct{ Body string }
			must(t, json.Unmarshal([]byte(line), &message))
			bodies = append(bodies, message.Body)
		}
		return strings.Join(bodies, " ") == "one two four five six"
	})
}
