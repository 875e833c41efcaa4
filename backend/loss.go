package backend

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

// ConnectionLost is the usual cause of a gap.
const ConnectionLost = "connection lost"

// lossCheck is how soon a watcher hears of a loss, and how often at most.
const lossCheck = 250 * time.Millisecond

// LossCounter is a listener that knows what it missed. Any goroutine may ask, and the answer is immediate.
type LossCounter interface {
	// Dropped counts the messages that came faster than they were taken.
	Dropped() int64
	Gaps() Gaps
}

// Gaps are the times that a listener missed whatever was published, with no way to count it.
type Gaps struct {
	Count int64
	// Cause is that of the latest.
	Cause string
}

// GapCounter gives a [LossCounter] its Gaps. The zero value is ready.
type GapCounter struct {
	mu   sync.Mutex
	gaps Gaps
}

// CountGap is called as a gap begins, or is found.
func (g *GapCounter) CountGap(cause string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.gaps = Gaps{g.gaps.Count + 1, cause}
}

// Gaps implements [LossCounter].
func (g *GapCounter) Gaps() Gaps {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.gaps
}

// Loss is what a listener missed over some time. The zero value is nothing.
type Loss struct {
	Dropped int64
	Gaps    Gaps
}

// LossOf is all that a listener has missed so far.
func LossOf(counter LossCounter) Loss { return Loss{counter.Dropped(), counter.Gaps()} }

// Since is what was missed after an earlier reading.
func (l Loss) Since(earlier Loss) Loss {
	l.Dropped -= earlier.Dropped
	if l.Gaps.Count -= earlier.Gaps.Count; l.Gaps.Count == 0 {
		l.Gaps = Gaps{}
	}
	return l
}

func (l Loss) String() string {
	var parts []string
	if l.Dropped > 0 {
		parts = append(parts, fmt.Sprintf("%d dropped", l.Dropped))
	}
	if l.Gaps.Count > 0 {
		gaps := "1 gap"
		if l.Gaps.Count > 1 {
			gaps = fmt.Sprintf("%d gaps", l.Gaps.Count)
		}
		parts = append(parts, fmt.Sprintf("%s (%s, number unknown)", gaps, l.Gaps.Cause))
	}
	return strings.Join(parts, " and ")
}

// WatchLoss reports each new loss from a goroutine of its own, since the reader may be stuck, or wait for a message
// that never comes. stop reports what is left, and returns the total.
func WatchLoss(counter LossCounter, report func(fresh, total Loss)) (stop func() Loss) {
	var total Loss
	look := func() {
		if now := LossOf(counter); now != total {
			report(now.Since(total), now)
			total = now
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for Pause(ctx, lossCheck) == nil {
			look()
		}
	})
	return func() Loss {
		cancel()
		watching.Wait()
		look()
		return total
	}
}
