//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
)

func TestTailSaysAGapAtOnceAndInItsExitCode(t *testing.T) {
	t.Parallel()
	home := natstest.Dir(t)
	stopEngine := func() { must(t, engine.Stop(filepath.Join(home, "engine"))) }
	t.Cleanup(stopEngine)
	var stdout bytes.Buffer
	tail := commandIn(home, "qdesk", "topic", "tail", "T", "-o", "jsonl", "--timeout", "30s")
	tail.Stdout = &stdout
	stderr, err := tail.StderrPipe()
	must(t, err)
	must(t, tail.Start())
	notes := bufio.NewReader(stderr)
	wantNote := func(words string) {
		if note, _ := notes.ReadString('\n'); !strings.Contains(note, words) {
			t.Errorf("the note is %q, want %q", note, words)
		}
	}
	wantNote("listening on T")
	must(t, commandIn(home, "qdesk", "topic", "publish", "T", "before").Run())
	stopEngine()
	wantNote("connection lost, number unknown")
	_ = tail.Process.Signal(os.Interrupt) // one that has ended fails below
	wantNote("1 message shown; missed: 1 gap")
	_, _ = io.Copy(io.Discard, notes)
	if err := tail.Wait(); tail.ProcessState.ExitCode() != 7 || !json.Valid(stdout.Bytes()) {
		t.Errorf("it ended with %v, after %q", err, stdout.String())
	}
}

func TestATornAuditLineIsANote(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "audit.jsonl"), []byte(`{"version":1,"id":"to`), 0o600))
	output, err := commandIn(home, "qdesk", "audit").CombinedOutput()
	if err != nil || bytes.Count(output, []byte("left out: 1")) != 1 {
		t.Errorf("%v: %s", err, output)
	}
}
