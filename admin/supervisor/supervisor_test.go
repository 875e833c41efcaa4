package supervisor

import (
	"testing"
	"time"
)

func TestDelayDoublesUntilANodeHasRunForAWhile(t *testing.T) {
	failures := 0
	for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
		failures = countFailure(failures, time.Second)
		if delay := restartBackOff.After(failures); delay != seconds*time.Second {
			t.Fatalf("the delay is %s, want %s", delay, seconds*time.Second)
		}
	}
	if delay := restartBackOff.After(countFailure(failures, time.Hour)); delay != time.Second {
		t.Errorf("after a long run the delay is %s", delay)
	}
}
