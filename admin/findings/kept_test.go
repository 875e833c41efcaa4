package findings

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"qdesk/backend"
)

// checkAt is one process, which finds a queue as it was.
func checkAt(kept Kept, at time.Time) (string, error) {
	tracker := kept.Tracker()
	found := tracker.Find(stateAt(at, counted(4, 0)), Thresholds{}, nil)
	return rulesOf(found), kept.Keep(tracker)
}

func TestAKeptReadingOutlastsConcurrentChecks(t *testing.T) {
	kept := KeptIn(t.TempDir(), "prod")
	var checks sync.WaitGroup
	for range 8 {
		checks.Go(func() {
			if found, err := checkAt(kept, firstReading); found != "" || err != nil {
				t.Errorf("found %q: %v", found, err)
			}
		})
	}
	checks.Wait()
	if found, _ := checkAt(kept, firstReading.Add(time.Hour)); found != "warning queue-stalled" {
		t.Errorf("an hour later: %q", found)
	}
	if found, _ := checkAt(kept, firstReading.Add(24*time.Hour)); found != "" {
		t.Errorf("after a day with no reading: %q", found)
	}
}

func TestAKeptReadingThatCannotBeUsedIsHarmless(t *testing.T) {
	const newer = `{"version":2}`
	for _, content := range []string{"", `{"version":1,"at":`, `[]`, `{"version":1,"at":"2026-01-02T03:00:00Z","queues":{"q":{}}}`, newer} {
		kept := KeptIn(t.TempDir(), "prod")
		if err := os.WriteFile(kept.path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		found, err := checkAt(kept, firstReading)
		after, _ := os.ReadFile(kept.path)
		if found != "" || (err != nil) != (content == newer) || (string(after) == content) != (content == newer) {
			t.Errorf("%s gives %q and %v, and becomes %s", content, found, err, after)
		}
	}
}

func TestOldKeptReadingsAreRemoved(t *testing.T) {
	dir, old := t.TempDir(), time.Now().Add(-2*rememberFor)
	gone := KeptIn(dir, "gone")
	if _, err := checkAt(gone, firstReading); err != nil || os.Chtimes(gone.path, old, old) != nil {
		t.Fatal(err)
	}
	_, err := checkAt(KeptIn(dir, "prod"), firstReading)
	if files, _ := filepath.Glob(filepath.Join(dir, "*")); err != nil || len(files) != 1 || files[0] == gone.path {
		t.Errorf("%v are left: %v", files, err)
	}
}

func TestAnOutageDoesNotRestartAFinding(t *testing.T) {
	var tracker Tracker
	tracker.Find(stateAt(firstReading, managed(3, 0)), Thresholds{}, nil)
	outage := stateAt(firstReading.Add(time.Minute))
	outage.Err = backend.Errorf(backend.Unreachable, "away")
	tracker.Find(outage, Thresholds{}, nil)
	found := tracker.Find(stateAt(firstReading.Add(2*time.Minute), managed(2, 0)), Thresholds{}, nil)
	if len(found) != 1 || !found[0].Since.Equal(firstReading) {
		t.Errorf("found %+v", found)
	}
}
