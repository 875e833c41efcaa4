package backendtest

import (
	"testing"
	"time"
)

// patience is long because it is only used up when a test fails, or on a very busy machine.
const patience = 30 * time.Second

// Eventually waits until condition holds, and fails the test, naming what, if it never does.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !Within(patience, condition) {
		t.Fatalf("waited %s for %s", patience, what)
	}
}

// Within reports whether condition comes to hold in time. It is for callers that word their own failure.
func Within(limit time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
