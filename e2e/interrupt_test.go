package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

func numberedDump(n int) []byte {
	var dump bytes.Buffer
	for i := range n {
		fmt.Fprintf(&dump, "{\"body\":\"m%d\"}\n", i+1)
	}
	return dump.Bytes()
}

// signalAt runs a command, signals it at its nth request of a kind, and returns its exit code.
func (a account) signalAt(op string, nth int, signal os.Signal, args ...string) int {
	a.tb.Helper()
	cmd := a.command("qdesk", args...)
	var mu sync.Mutex
	a.Inject(func(request awstest.Request) awstest.Fault {
		mu.Lock()
		defer mu.Unlock()
		if request.Op == op {
			if nth--; nth == 0 {
				_ = cmd.Process.Signal(signal)
			}
		}
		return awstest.Fault{}
	})
	defer a.Heal()
	mu.Lock()
	err := cmd.Start()
	mu.Unlock()
	must(a.tb, err)
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func (a account) expect(code int, args ...string) string {
	a.tb.Helper()
	cmd := a.command("qdesk", args...)
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		a.tb.Fatalf("%q: exit %d, want %d\n%s", args, got, code, output)
	}
	return string(output)
}

// expectEachOnce allows for so many repeats.
func (a account) expectEachOnce(queue string, n, repeats int) {
	a.tb.Helper()
	bodies := a.Bodies(queue)
	all := len(bodies)
	slices.Sort(bodies)
	if len(slices.Compact(bodies)) != n || all > n+repeats {
		a.tb.Errorf("%s has %d messages, want %d different ones and at most %d repeats", queue, all, n, repeats)
	}
}

func TestOnlyAWholeDumpHasItsName(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		a := newAccount(t, "q")
		a.Seed("q", 1300)
		file := filepath.Join(a.home, "q.jsonl")
		a.signalAt("ReceiveMessage", 20, signal, "queue", "dump", "q", file, "--rate", "200")
		parts, _ := filepath.Glob(file + ".*.partial")
		if _, err := os.Stat(file); err == nil || len(parts) != 1 {
			t.Errorf("after %v: the name exists: %t; partial files: %q", signal, err == nil, parts)
		}
	}
}

func TestALoadThatWasCutShortIsResumed(t *testing.T) {
	t.Parallel()
	for signal, repeats := range map[os.Signal]int{os.Interrupt: 0, os.Kill: 100} {
		a := newAccount(t, "q")
		file := filepath.Join(a.home, "q.jsonl")
		must(t, os.WriteFile(file, numberedDump(500), 0o600))
		if code := a.signalAt("SendMessageBatch", 15, signal, "queue", "load", "q", file); code == 0 {
			t.Fatalf("%v did not stop the load", signal)
		}
		if plan := a.expect(0, "queue", "load", "q", file, "--dry-run"); !strings.Contains(plan, "load the remaining") {
			t.Errorf("the plan is\n%s", plan)
		}
		if result := a.expect(0, "queue", "load", "q", file, "-o", "jsonl"); strings.Contains(result, `"repeated"`) != (repeats > 0) {
			t.Errorf("after %v the result is\n%s", signal, result)
		}
		a.expectEachOnce("q", 500, repeats)

		before := len(a.Bodies("q"))
		a.expect(0, "queue", "load", "q", file)
		if len(a.Bodies("q")) != before+500 {
			t.Errorf("a load after a finished one sent %d", len(a.Bodies("q"))-before)
		}
	}
}

func TestALoadStartsAgainAfterAPurgeOrWhenToldTo(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "q")
	file := filepath.Join(a.home, "q.jsonl")
	must(t, os.WriteFile(file, numberedDump(500), 0o600))
	a.signalAt("SendMessageBatch", 15, os.Interrupt, "queue", "load", "q", file)
	if result := a.expect(0, "queue", "load", "q", file, "--from-start", "-o", "jsonl"); !strings.Contains(result, `"sent":500`) {
		t.Errorf("--from-start gave %s", result)
	}
	a.signalAt("SendMessageBatch", 15, os.Interrupt, "queue", "load", "q", file)
	a.expect(0, "queue", "purge", "q", "--drain", "--yes")
	a.expect(0, "queue", "load", "q", file)
	a.expectEachOnce("q", 500, 0)
}

func TestARestoreIsResumedAndNeverDoubled(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "q")
	a.Seed("q", 500)
	output := a.expect(0, "queue", "purge", "q", "--drain", "--yes")
	_, id, _ := strings.Cut(output, "qdesk trash restore ")
	id = strings.Fields(id)[0]
	a.signalAt("SendMessageBatch", 15, os.Interrupt, "trash", "restore", id)

	var rivals sync.WaitGroup
	codes := make([]int, 3)
	for i := range codes {
		rivals.Go(func() {
			cmd := a.command("qdesk", "trash", "restore", id)
			_ = cmd.Run()
			codes[i] = cmd.ProcessState.ExitCode()
		})
	}
	rivals.Wait()
	if !slices.Equal(slices.Sorted(slices.Values(codes)), []int{0, 4, 4}) {
		t.Errorf("three restores at once ended with %v", codes)
	}
	a.expect(4, "trash", "restore", id)
	a.expectEachOnce("q", 500, 0)
	a.expect(0, "trash", "restore", id, "--yes")
	if len(a.Bodies("q")) != 1000 {
		t.Errorf("a second restore with consent leaves %d", len(a.Bodies("q")))
	}
}

// An interrupt ends the program that writes the pipe too, so qdesk finds the end of its input.
func TestNothingIsSentAfterAnInterruptWhileReading(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"queue", "load", "q", "-"}, {"queue", "put", "q", "-"}} {
		for _, pipeEnds := range []bool{true, false} {
			a := newAccount(t, "q")
			cmd := a.command("qdesk", args...)
			input := startWithInput(t, cmd)
			// More than a pipe holds, so that qdesk is reading by now.
			_, err := input.Write(numberedDump(12_000))
			must(t, err, cmd.Process.Signal(os.Interrupt))
			if pipeEnds {
				must(t, input.Close())
			}
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			backendtest.Eventually(t, "the command to end", func() bool { return len(ended) > 0 })
			<-ended
			if sent := len(a.Bodies("q")); sent > 0 || cmd.ProcessState.ExitCode() == 0 {
				t.Errorf("%q sent %d, and ended with %d", args, sent, cmd.ProcessState.ExitCode())
			}
		}
	}
}

func startWithInput(t *testing.T, cmd *exec.Cmd) io.WriteCloser {
	input, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return input
}
