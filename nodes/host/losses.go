package host

import (
	"fmt"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/nodes/node"
)

// losses is what a node has missed, or could not deliver and keep.
type losses struct {
	// overflowed went to the trash for want of room, and lost did not even get there.
	overflowed, lost atomic.Int64
	last             atomic.Pointer[time.Time]
}

func (l *losses) noteNow() { l.last.Store(new(time.Now().UTC())) }

// watchLoss logs what a worker that listens misses, until stop is called.
func (n *Node) watchLoss() (stop func()) {
	listener, listens := n.worker.(backend.LossCounter)
	if !listens {
		return func() {}
	}
	stopWatching := backend.WatchLoss(listener, func(fresh, _ backend.Loss) {
		n.losses.noteNow()
		if fresh.Dropped > 0 {
			n.announce(backend.ClassError, "CLIENT.SLOWCONSUMER",
				"uncertified messages came faster than they could be delivered or put in the trash, and were dropped",
				backend.Fields{{Name: "dropped", Value: backend.Int(fresh.Dropped)}})
		}
		if fresh.Gaps.Count > 0 {
			n.announce(backend.ClassError, "DATALOSS.GAP",
				fmt.Sprintf("%s, number unknown: uncertified messages published meanwhile were missed", fresh.Gaps.Cause),
				backend.Fields{{Name: "gaps", Value: backend.Int(fresh.Gaps.Count)}})
		}
	})
	return func() { stopWatching() }
}

func (n *Node) reportLosses(status *node.Status) {
	add := func(counter string, count int64) {
		if count > 0 {
			status.Counters.Add(counter, backend.Int(count))
		}
	}
	if listener, listens := n.worker.(backend.LossCounter); listens {
		add(node.CounterGaps, listener.Gaps().Count)
	}
	add(node.CounterOverflowed, n.losses.overflowed.Load())
	add(node.CounterLost, n.losses.lost.Load())
	if last := n.losses.last.Load(); last != nil {
		status.LastLoss = *last
	}
}
