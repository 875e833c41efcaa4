package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

// account is a strict AWS server, and the real program set up to use it.
type account struct {
	*awstest.Server
	tb   testing.TB
	home string
}

func newAccount(tb testing.TB, queues ...string) account {
	a := account{awstest.Start(tb), tb, tb.TempDir()}
	a.SetMaxWait(20 * time.Millisecond)
	for _, queue := range queues {
		a.CreateQueue(queue, nil)
	}
	// With no retries, every fault reaches the code under test.
	settings := "contexts:\n  aws: " + a.SettingsYAML("retries: 0")
	if err := os.WriteFile(filepath.Join(a.home, "config.yaml"), []byte(settings), 0o600); err != nil {
		tb.Fatal(err)
	}
	return a
}

func (a account) command(program string, args ...string) *exec.Cmd {
	cmd := commandIn(a.home, program, args...)
	cmd.Env = append(cmd.Env, "QDESK_CONTEXT=aws")
	return cmd
}

func (a account) move(from, to string) {
	a.tb.Helper()
	if output, err := a.command("qdesk", "queue", "move", from, to).CombinedOutput(); err != nil {
		a.tb.Fatalf("move %s %s: %v\n%s", from, to, err, output)
	}
}

func (a account) seedGroups(queue string, n int) []awstest.Message {
	a.SeedFunc(queue, n, func(i int) awstest.Message {
		return awstest.Message{Body: fmt.Sprint("m", i), GroupID: fmt.Sprint("g", i%3)}
	})
	return a.Messages(queue)
}

// byGroup lists each group's bodies in order of first arrival.
func byGroup(messages []awstest.Message, ordered bool) string {
	groups := map[string][]string{}
	for _, message := range messages {
		if !slices.Contains(groups[message.GroupID], message.Body) {
			groups[message.GroupID] = append(groups[message.GroupID], message.Body)
		}
		if !ordered {
			slices.Sort(groups[message.GroupID])
		}
	}
	return fmt.Sprint(groups)
}

func (a account) expectMoved(from, to string, want []awstest.Message) {
	a.tb.Helper()
	ordered := filepath.Ext(to) == ".fifo"
	if got, want := byGroup(a.Messages(to), ordered), byGroup(want, ordered); got != want || len(a.Messages(from)) > 0 {
		a.tb.Errorf("%s keeps %v, and %s has\n%s, want\n%s", from, a.Bodies(from), to, got, want)
	}
}

func TestFIFOMovesThereAndBackWithinTheDeduplicationWindow(t *testing.T) {
	a := newAccount(t, "a.fifo", "b.fifo")
	seeded := a.seedGroups("a.fifo", 100)
	for range 2 {
		a.move("a.fifo", "b.fifo")
		a.move("b.fifo", "a.fifo")
	}
	a.expectMoved("b.fifo", "a.fifo", seeded)
	if n := len(a.Messages("a.fifo")); n != len(seeded) {
		t.Errorf("%d messages, want %d", n, len(seeded))
	}
}

// Each request of a move in turn fails, loses its reply, or is the last that the process makes.
// The last polls of a scan start early, and must be as many as ever: here all but one come back empty though a message is there.
func TestAMoveEndsOnlyAfterThreeEmptyPolls(t *testing.T) {
	t.Parallel()
	for _, depth := range []int{5, 200} {
		a := newAccount(t, "a", "b")
		a.Seed("a", depth)
		var late sync.Once
		var polls atomic.Int64
		a.Inject(func(r awstest.Request) awstest.Fault {
			if r.Op != "ReceiveMessage" || len(a.Messages("a")) > 0 && polls.Load() == 0 {
				return awstest.Fault{}
			}
			if polls.Add(1) < 3 {
				return awstest.EmptyReceive()
			}
			late.Do(func() { a.Put("a", awstest.Message{Body: "uncounted"}) })
			return awstest.Fault{}
		})
		a.move("a", "b")
		if left, moved := a.Bodies("a"), a.Bodies("b"); len(left) > 0 || len(moved) != depth+1 {
			t.Errorf("of %d and one more, %d moved, and %q stayed", depth, len(moved), left)
		}
	}
}

func TestNoFaultLosesAMessage(t *testing.T) {
	for _, suffix := range []string{"", ".fifo"} {
		for _, fault := range []string{"fails", "loses its reply", "is killed"} {
			t.Run(fault+suffix, func(t *testing.T) {
				t.Parallel()
				for nth := 1; faultyMove(t, "a"+suffix, "b"+suffix, fault, nth); nth++ {
					if t.Failed() {
						t.Fatalf("at request %d", nth)
					}
				}
			})
		}
	}
}

// faultyMove reports whether the move made as many as nth requests.
func faultyMove(t *testing.T, from, to, fault string, nth int) (happened bool) {
	a := newAccount(t, from, to)
	seeded := a.seedGroups(from, 15)
	first := a.command("qdesk", "queue", "move", from, to, "--hold", "1s")
	var mu sync.Mutex
	requests := 0
	a.Inject(func(awstest.Request) awstest.Fault {
		mu.Lock()
		defer mu.Unlock()
		if requests++; requests != nth {
			return awstest.Fault{}
		}
		happened = true
		if fault == "fails" {
			return awstest.Fail(500, "InternalError")
		}
		if fault == "is killed" {
			_ = first.Process.Kill()
		}
		return awstest.LoseReply()
	})
	mu.Lock()
	err := first.Start()
	mu.Unlock()
	if err != nil {
		t.Fatal(err)
	}
	if first.Wait() == nil {
		a.expectMoved(from, to, seeded)
	}
	a.Heal()
	a.Advance(time.Minute)
	if output, err := a.command("qdesk", "queue", "move", from, to, "--hold", "1s").CombinedOutput(); err != nil {
		t.Errorf("the second run: %v\n%s", err, output)
	}
	a.expectMoved(from, to, seeded)
	mu.Lock()
	defer mu.Unlock()
	return happened
}

func TestASlowLookExtendsItsHoldsAndAnInterruptReleasesThem(t *testing.T) {
	a := newAccount(t, "a", "b")
	a.Seed("a", 500)
	var output bytes.Buffer
	copying := a.command("qdesk", "queue", "copy", "a", "b", "--rate", "10", "--hold", "6s")
	copying.Stdout, copying.Stderr = &output, &output
	if err := copying.Start(); err != nil {
		t.Fatal(err)
	}
	backendtest.Eventually(t, "an extension", func() bool { return a.Requests("ChangeMessageVisibilityBatch") > 0 })
	_ = copying.Process.Signal(os.Interrupt)
	_ = copying.Wait()
	if counts := a.Counts("a"); counts.Visible != 500 || copying.ProcessState.ExitCode() != 7 {
		t.Errorf("%+v, exit %d\n%s", counts, copying.ProcessState.ExitCode(), &output)
	}
}
