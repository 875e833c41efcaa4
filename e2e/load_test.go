package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestThePlanOfALoadDoesNotCountOnALapsedBookmark(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "q")
	file := filepath.Join(a.home, "q.jsonl")
	must(t, os.WriteFile(file, numberedDump(500), 0o600))
	a.signalAt("SendMessageBatch", 15, os.Interrupt, "queue", "load", "q", file)
	aged, longAgo := 0, time.Now().AddDate(0, 0, -31)
	must(t, filepath.WalkDir(a.home, func(path string, _ os.DirEntry, err error) error {
		if err == nil && filepath.Base(filepath.Dir(filepath.Dir(path))) == "loads" {
			aged, err = aged+1, os.Chtimes(path, longAgo, longAgo)
		}
		return err
	}))
	if aged == 0 {
		t.Fatal("the load left no bookmark")
	}

	if plan := a.expect(0, "queue", "load", "q", file, "--dry-run"); !strings.Contains(plan, "load 500 messages") {
		t.Errorf("the plan is\n%s", plan)
	}
	if result := a.expect(0, "queue", "load", "q", file, "-o", "jsonl"); !strings.Contains(result, `"sent":500`) {
		t.Errorf("the result is\n%s", result)
	}
}

func TestAKilledLoadLeavesNoCopyOfItsPipe(t *testing.T) {
	t.Parallel()
	a, temporary := newAccount(t, "q"), t.TempDir()
	cmd := a.command("qdesk", "queue", "load", "q", "-")
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
	pipe, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	_, err = pipe.Write(numberedDump(200_000)) // more than a pipe holds, so the copy has begun
	must(t, errors.Join(err, cmd.Process.Kill()))
	_ = cmd.Wait()
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("it left %v, %v", left, err)
	}
}
