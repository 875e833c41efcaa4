package e2e

import (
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
