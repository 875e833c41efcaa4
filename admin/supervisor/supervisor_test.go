package supervisor

import (
	"testing"
	"time"
)

func TestDelayDoublesUntilANodeHasRunForAWhile(t *testing.T) {
	var delay time.Duration
	for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
		if delay = nextDelay(delay, time.Second); delay != seconds*time.Second {
			t.Fatalf("the delay is %s, want %s", delay, seconds*time.Second)
		}
	}
	if delay = nextDelay(delay, time.Hour); delay != time.Second {
		t.Errorf("after a long run the delay is %s", delay)
	}
}
