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
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
		time.Sleep(pause)
	}
}
