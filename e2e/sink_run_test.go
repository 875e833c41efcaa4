package e2e

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/nodes/sink"
)

const numbersDocument = `<st:connections xmlns:st="http://www.ibm.com/xmlns/prod/streams/adapters">
<connection_specifications><connection_specification name="c"><XMS initial_context="file:jndi/" connection_factory="CF"/></connection_specification></connection_specifications>
<access_specifications><access_specification name="a"><destination identifier="D" message_class="bytes"/><uses_connection connection="c"/>
<native_schema><attribute name="id" type="Int"/></native_schema></access_specification></access_specifications></st:connections>`

// sinkFolder is a home with a document and numbered rows.
type sinkFolder string

func newSinkFolder(tb testing.TB, rows int, isBad func(row int) bool) sinkFolder {
	home := tb.TempDir()
	tb.Cleanup(func() { _ = engine.Stop(config.InHome(home).Engine()) })
	var input bytes.Buffer
	for row := 1; row <= rows; row++ {
		if isBad(row) {
			input.WriteString("x")
		}
		fmt.Fprintln(&input, row)
	}
	f := sinkFolder(home)
	must(tb, os.WriteFile(f.path("rows.csv"), input.Bytes(), 0o600), os.WriteFile(f.path("c.xml"), []byte(numbersDocument), 0o600))
	return f
}

func (f sinkFolder) path(name string) string { return filepath.Join(string(f), name) }

func (f sinkFolder) command(program, line string) *exec.Cmd {
	cmd := commandIn(string(f), program, strings.Fields(line)...)
	cmd.Dir = string(f)
	return cmd
}

func (f sinkFolder) settled() int64 {
	var checkpoint sink.Checkpoint
	content, _ := os.ReadFile(f.path("checkpoint"))
	_ = json.Unmarshal(content, &checkpoint) // there is none at first
	return checkpoint.Rows
}

func TestSinkOutlivesKillNine(t *testing.T) {
	t.Parallel()
	const rows, batch, kills = 4000, 10, 6
	isBad := func(row int) bool { return row%17 == 0 }
	f := newSinkFolder(t, rows, isBad)
	must(t, f.command("qdesk", "queue create q").Run())
	line := fmt.Sprint("sink run rows.csv --connection-document c.xml --queue q --checkpoint checkpoint --errors errors.csv --batch ", batch)
	random := rand.New(rand.NewPCG(envNumber(t, "QDESK_KILL_SEED", 1), 0))
	interrupted := 0
	for range kills {
		cmd, point := f.command("qdesk", line), min(rows, f.settled()+1+random.Int64N(100))
		must(t, cmd.Start())
		backendtest.Eventually(t, "the run to reach its point", func() bool { return f.settled() >= point })
		time.Sleep(time.Duration(random.Int64N(int64(3 * time.Millisecond)))) // chooses the step within a batch
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if f.settled() < rows {
			interrupted++
		}
	}
	last := f.command("qdesk", line)
	if output, _ := last.CombinedOutput(); last.ProcessState.ExitCode() != 7 || interrupted == 0 {
		t.Fatalf("after %d interrupted runs: %s", interrupted, output)
	}

	dump, err := f.command("qdesk", "queue dump q -").Output()
	must(t, err)
	highest, previous, restarts := 0, 0, 0
	for text := range bytes.Lines(dump) {
		var message backend.Message
		must(t, json.Unmarshal(text, &message))
		row := int(binary.BigEndian.Uint32(message.Body))
		if row <= previous {
			restarts++
		}
		if follows := row <= previous+1 || row == previous+2 && isBad(row-1); !follows || row <= highest-batch {
			t.Fatalf("row %d came after %d, with %d the highest", row, previous, highest)
		}
		highest, previous = max(highest, row), row
	}
	if previous != rows || restarts > interrupted {
		t.Errorf("ended at row %d, and went back %d times for %d kills", previous, restarts, interrupted)
	}
	kept, err := os.ReadFile(f.path("errors.csv"))
	must(t, err)
	for row := 1; row <= rows; row++ {
		if isBad(row) && !bytes.Contains(kept, []byte(",x"+strconv.Itoa(row)+"\n")) {
			t.Errorf("the errors file lacks row %d", row)
		}
	}
}

// discard is a system that takes every message at once, so that a million rows need no million writes to disk.
type discard struct{}

var discardDriver = backend.Driver{Type: "discard", NewSettings: func() backend.Settings { return &discard{} }}

func (*discard) Validate() error { return nil }

func (*discard) Address() string { return "nowhere" }

func (*discard) Close() error { return nil }

func (d *discard) Open(context.Context, *slog.Logger) (backend.Conn, error) { return d, nil }

var _ backend.Sender = (*discard)(nil)

func (*discard) Send(_ context.Context, _ string, messages []backend.Message) ([]backend.Sent, error) {
	return make([]backend.Sent, len(messages)), nil
}

func BenchmarkSinkMemory(b *testing.B) {
	peak := func(rows int) float64 {
		f := newSinkFolder(b, rows, func(int) bool { return false })
		must(b, os.WriteFile(f.path("config.yaml"), []byte("contexts: {away: {type: discard}}"), 0o600))
		return peakMemory(b, f.command("qdesk-with-peak", "-c away sink run rows.csv --connection-document c.xml --queue q"))
	}
	small, large := peak(100_000), peak(1_000_000)
	b.ReportMetric(large/small, "peak-memory-ratio")
	b.ReportMetric(large/(1<<20), "MiB")
}
